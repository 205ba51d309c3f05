"""What the benchmarks share: timing, running h5prism's programs, and the table."""

import contextlib
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import time
from pathlib import Path

import numpy as np

BIN = Path(os.environ.get("H5PRISM_BUILD", Path(__file__).resolve().parents[2] / "build")) / "bin"
CORES = len(os.sched_getaffinity(0))


def program(name):
    """A program from the build folder, or else from PATH."""
    return shutil.which(name, path=f"{BIN}{os.pathsep}{os.environ['PATH']}") or str(BIN / name)


def devices():
    """The CPU, then each GPU."""
    command = [program("h5prism-cli"), "devices", "--json"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["devices"]


def first_cores(count):
    """Takes a second thread of a physical core only when there are no others."""

    def is_second_thread(number):
        siblings = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
        return siblings.exists() and int(re.split("[,-]", siblings.read_text())[0]) != number

    return sorted(sorted(os.sched_getaffinity(0)), key=is_second_thread)[:count]


def time_calls(call, repeats=5, warm_up=True):
    """Seconds for each of several calls."""
    if warm_up:
        call()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return seconds


def time_on_gpu(queue, synchronise, repeats=5, calls=10):
    """Seconds a call, with several calls to a synchronisation, which hides their dispatch."""

    def batch():
        for _ in range(calls):
            result = queue()
        synchronise(result)

    return [seconds / calls for seconds in time_calls(batch, repeats)]


def time_program(name, *arguments):
    """Runs a program built on timing.hpp, and gives the seconds of each thing that it timed."""
    command = [program(name), *map(str, arguments)]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    timed = {}
    for label, numbers in (line.split("\t") for line in lines):
        timed.setdefault(label, []).extend(map(float, numbers.split()))
    return timed


def check_cells(expression, shapes, dtype, low, cells):
    """Recomputes in float64 the cells that pattern.hpp printed of an einsum over its tensors."""
    dtype, period = np.dtype(dtype), 1_000_003
    part = dtype.type(0).real.dtype

    def pattern(index):
        value = low + 100 * ((index % period) ** 2 * 7919 % period) / period
        return (value if part.kind == "f" else np.rint(value)).astype(part).astype("f8")

    def operand(modes, shape):
        index = np.ravel_multi_index([at[mode] for mode in modes], shape)
        return pattern(2 * index) + 1j * pattern(2 * index + 1) if dtype.kind == "c" else pattern(index)

    operands, result = expression.split("->")
    extents = dict(zip(operands.replace(",", ""), (n for shape in shapes for n in shape), strict=True))
    summed = [mode for mode in extents if mode not in result]
    tolerance = 2e-6 if "," in operands and part == "f4" else 1e-12  # Plain sums are always in float64.
    for index, real, imag in np.reshape(cells, (-1, 3)):
        at = dict(zip(summed, np.indices([extents[mode] for mode in summed], sparse=True), strict=True))
        at |= zip(result, np.unravel_index(int(index), [extents[mode] for mode in result]), strict=True)
        terms = math.prod(map(operand, operands.split(","), shapes))
        if not abs(complex(real, imag) - terms.sum()) <= tolerance * np.abs(terms).sum():
            raise ValueError(f"wrong result: cell {index:.0f} is {complex(real, imag)}, not {terms.sum()}")


class Table:
    """Prints each case's median beside its best peer's as it comes, and keeps the ratios."""

    def __init__(self, title):
        self.ratios, self.failures = [], 0
        print(f"\n{title}")
        print(f"{'case':<44}{'ms':>10}{'noise':>7}{'GB/s':>8}{'ratio':>8}  peers (ms), best first")

    def add(self, case, seconds, peers, moved_bytes=0):
        """`seconds` is a list of samples, and `peers` maps a name to one."""
        ours = statistics.median(seconds)
        noise = (max(seconds) - min(seconds)) / 2 / ours
        others = sorted((statistics.median(samples), name) for name, samples in peers.items())
        ratio = others[0][0] / ours if others else float("nan")
        self.ratios.append(ratio)
        listed = ", ".join(f"{name} {median * 1e3:.3f}" for median, name in others)
        rate = moved_bytes / ours / 1e9
        print(f"{case:<44}{ours * 1e3:>10.3f}{noise:>7.0%}{rate:>8.1f}{ratio:>7.2f}x  {listed}", flush=True)

    @contextlib.contextmanager
    def guard(self, case):
        """A fault in a case is printed, and the next case runs."""
        try:
            yield
        except Exception as error:
            self.failures += 1
            print(f"{case:<44}FAILED: {error!r}", flush=True)

    def summarise(self):
        if self.ratios:
            mean = statistics.geometric_mean(self.ratios)
            print(f"geometric mean {mean:.2f}x over {len(self.ratios)} cases, worst {min(self.ratios):.2f}x")

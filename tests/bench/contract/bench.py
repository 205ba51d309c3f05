"""Contractions in memory, each to a row-major result, beside NumPy or PyTorch, CuPy and JAX."""

import argparse
import itertools
import math
import os
import random
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import harness
import numpy as np

# On the CPU the long modes shrink until a case is within these.
CPU_ELEMENTS = 2e7
CPU_TERMS = 2e9


@dataclass
class Case:
    set: str
    expression: str
    extents: dict

    def shapes(self):
        """The operands', then the result's."""
        return [tuple(map(self.extents.get, term)) for term in self.expression.replace("->", ",").split(",")]

    def elements(self):
        return sum(map(math.prod, self.shapes()))

    def terms(self):
        return math.prod(self.extents.values())


def read_cases(options, dtype, rng):
    for line in options.table.read_text().splitlines():
        if "->" not in line or line.startswith("#"):
            continue
        name, expression, *columns = line.split("\t")
        if options.sets and name not in options.sets:
            continue
        modes = sorted(set(filter(str.isalpha, expression)))
        extents = map(int, columns[0 if dtype == "float32" else -1].split())
        case = Case(name, expression, dict(zip(modes, extents, strict=True)))
        while options.device == "cpu" and (case.elements() > CPU_ELEMENTS or case.terms() > CPU_TERMS):
            longest = max(case.extents.values())
            case.extents = {
                mode: max(4, extent * 7 // 32 * 4) if extent > longest / 3 else extent
                for mode, extent in case.extents.items()
            }
        if options.shuffle:
            terms = [
                "".join(rng.sample(term, len(term))) for term in expression.replace("->", ",").split(",")
            ]
            case.expression = ",".join(terms[:-1]) + "->" + terms[-1]
        if options.odd:
            case.extents = {mode: (n + rng.choice((-1, 1))) | 1 for mode, n in case.extents.items()}
        yield case


def time_numpy(case, dtype):
    rng = np.random.default_rng(1)
    operands = [rng.random(shape, np.float32).astype(dtype) for shape in case.shapes()[:-1]]
    call = lambda: np.ascontiguousarray(np.einsum(case.expression, *operands, optimize=True))  # noqa: E731
    return {"NumPy": harness.time_calls(call)}


def time_gpu_peers(case, dtype):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import cupy
    import jax
    import torch

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    torch.backends.cuda.matmul.allow_tf32 = False
    tensors = [torch.randn(shape, dtype=getattr(torch, dtype), device="cuda") for shape in case.shapes()[:-1]]
    torch.cuda.synchronize()
    for_cupy = list(map(cupy.from_dlpack, tensors))
    for_jax = list(map(jax.dlpack.from_dlpack, tensors))
    compiled = jax.jit(lambda *operands: jax.numpy.einsum(case.expression, *operands))
    peers = {
        "PyTorch": (
            lambda: torch.einsum(case.expression, *tensors).contiguous(),
            lambda _: torch.cuda.synchronize(),
        ),
        "CuPy": (
            lambda: cupy.ascontiguousarray(cupy.einsum(case.expression, *for_cupy, optimize=True)),
            lambda _: cupy.cuda.Device().synchronize(),
        ),
        "JAX": (lambda: compiled(*for_jax), jax.block_until_ready),
    }
    seconds = {}
    for name, (queue, synchronise) in peers.items():
        seconds[name] = harness.time_on_gpu(queue, synchronise, repeats=1, calls=1)
        if seconds[name][0] < 5e-3:
            seconds[name] = harness.time_on_gpu(queue, synchronise, repeats=3)
    return seconds


def compare(options, dtype, cases):
    """Prints the table of one set, and gives its number of failures."""
    words = [
        " ".join([dtype, case.expression, *(",".join(map(str, shape)) for shape in case.shapes()[:-1])])
        for case in cases
    ]
    ours = harness.time_program("bench_contract", options.device, options.algorithm, *words)
    table = harness.Table(
        f"Contractions of the set {cases[0].set} in {dtype} on the {options.device.upper()}"
    )
    ratios = {}
    for case, word in zip(cases, words, strict=True):
        with table.guard(case.expression):
            harness.check_cells(case.expression, case.shapes()[:-1], dtype, -50, ours[f"cells {word}"])
            (label,) = (label for label in ours if label.startswith(f"{word} "))
            peers = (time_numpy if options.device == "cpu" else time_gpu_peers)(case, dtype)
            moved_bytes = case.elements() * np.dtype(dtype).itemsize
            table.add(f"{case.expression} {label.split()[-1]}", ours[label], peers, moved_bytes)
            for name, samples in peers.items():
                ratios.setdefault(name, []).append(
                    statistics.median(samples) / statistics.median(ours[label])
                )
    table.summarise()
    print(", ".join(f"{statistics.geometric_mean(each):.2f}x {name}" for name, each in ratios.items()))
    return table.failures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).with_name("cases.tsv")
    parser.add_argument("table", nargs="?", type=Path, default=default, help="cases laid out like cases.tsv")
    parser.add_argument("--sets", nargs="+", help="only these sets of the table, such as unseen or tccg")
    parser.add_argument("--device", choices=("cpu", "gpu"))
    parser.add_argument("--types", default="float32,float64,complex64")
    parser.add_argument("--algorithm", default="")
    parser.add_argument("--shuffle", action="store_true", help="put each tensor's modes in a random order")
    parser.add_argument("--odd", action="store_true", help="make every extent odd")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    options.device = options.device or ("gpu" if len(harness.devices()) > 1 else "cpu")
    failures = 0
    for dtype in options.types.split(","):
        cases = read_cases(options, dtype, random.Random(options.seed))
        for _, of_set in itertools.groupby(cases, lambda case: case.set):
            failures += compare(options, dtype, list(of_set))
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()

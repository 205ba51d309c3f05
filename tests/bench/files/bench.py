"""Times every job from file to result beside its peers: by the library, the command line and the window."""

import argparse
import contextlib
import hashlib
import json
import os
import re
import shutil
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import h5py
import hdf5plugin
import numpy as np
import report
from cases import GROUPS, Cases
from harness import BIN, CORES, devices, first_cores
from row import Cores, Row, time_limit
from tiles import MEMORY

WAYS = "peers", "library", "command", "window", "devices", "budget"


def write_input(data, path):
    """A folder gets its name only when it is complete. Gives what went wrong, if anything did."""
    unfinished = path.parent.with_suffix(".unfinished")
    try:
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(parents=True)
        data.write(unfinished / path.name)
        unfinished.rename(path.parent)
    except Exception as error:
        return repr(error)


class Inputs:
    """Each input is written once, beside those of the next rows, and removed after its last row."""

    def __init__(self, folder, is_kept):
        self.folder, self.is_kept, self.problems = folder, is_kept, {}

    def path(self, data):
        return self.folder / hashlib.sha256(repr(data).encode()).hexdigest()[:12] / "data.h5"

    def provide(self, case, later, workers):
        paths = [self.path(data) for data in case.inputs]
        if not all(path.exists() or path in self.problems for path in paths):
            batch = {}
            for each in [case, *later]:
                wanted = {self.path(data): data for data in each.inputs}
                more = batch | {path: data for path, data in wanted.items() if not path.exists()}
                # More than this would be written back to the disk during the timings.
                if batch and (
                    len(batch) >= workers.count or sum(d.bytes for d in more.values()) > MEMORY / 12
                ):
                    break
                batch = more
            problems = workers.map(write_input, [(data, path) for path, data in batch.items()])
            self.problems |= {path: problem for path, problem in zip(batch, problems, strict=True) if problem}
        for path in self.problems.keys() & paths:
            raise RuntimeError(f"an input could not be written: {self.problems[path]}")
        return paths

    def release(self, case, later):
        needed = {self.path(data) for each in later for data in each.inputs}
        for path in set() if self.is_kept else set(map(self.path, case.inputs)) - needed:
            shutil.rmtree(path.parent, ignore_errors=True)


def measure(cases, inputs, core_sets, options):
    """Yields a record for each row on each set of cores. A fault ends only its own row."""
    for number, case in enumerate(cases):
        row, later = None, cases[number + 1 :]
        for cores in core_sets if case.has_gpu_filters else core_sets[:1]:
            start = time.perf_counter()
            record = {"peers": {}, "ways": {}, "faults": {}}
            try:
                if row is None:
                    core_sets[0].use()
                    with time_limit(5 * options.timeout):
                        row = Row(case, inputs.provide(case, later, core_sets[0].pool), options)
                cores.use()
                record = row.measure(cores, is_first=cores is core_sets[0])
            except Exception as error:
                traceback.print_exc()
                record["faults"]["benchmark"] = repr(error)
                cores.drop_pool()
            facts = {key: getattr(case, key) for key in ("name", "kind", "group", "bytes", "has_gpu_filters")}
            yield {**facts, "cores": len(cores.numbers), **record, "took": time.perf_counter() - start}
        inputs.release(case, later)


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "pattern", nargs="?", default="", help="only the rows whose name matches; a name starts with its kind"
    )
    add("--skip", default="^$", metavar="PATTERN", help="leave out the rows whose name matches")
    add("--groups", nargs="+", choices=GROUPS, default=GROUPS[:-1], help="default: all but huge")
    add("--list", action="store_true", help="print the rows, and time nothing")
    add("--ways", nargs="+", choices=WAYS, default=WAYS[:-1], help="default: all but budget")
    add("--cores", nargs="+", type=int, help="default: all, and with a GPU also 4 for the filters it decodes")
    add(
        "--baseline",
        type=Path,
        metavar="FOLDER",
        help="the bin folder of another build, to time beside this one",
    )
    add("--seed", type=int, default=1, help="draws the extents")
    add("--scale", type=float, default=1, help="multiplies the size of the inputs")
    add("--repeats", type=int, default=5, help="the most runs of a way")
    add(
        "--patience",
        type=float,
        default=0.25,
        metavar="SECONDS",
        help="a way runs again until it has used these",
    )
    add("--timeout", type=int, default=120, metavar="SECONDS", help="a run that takes longer is a fault")
    add("--save", type=Path, metavar="FILE", help="add a line of JSON for each row as it ends, for report.py")
    add("--keep", type=Path, metavar="FOLDER", help="keep the inputs there for the next run")
    options = parser.parse_args()
    if not all(0 < count <= CORES for count in options.cores or []):
        parser.error(f"--cores takes numbers from 1 to {CORES}")
    options.programs, options.baseline = BIN.resolve(), options.baseline and options.baseline.resolve()
    for folder in filter(None, (options.programs, options.baseline)):
        for name in "h5prism-cli", "bench_files", *["bench_window"] * ("window" in options.ways):
            if not (folder / name).exists():
                parser.error(f"{folder / name} is missing: build the target bench_files there, or see --ways")
    return options


def main():
    options = parse_options()
    cpu, *gpus = devices()
    options.has_gpu = bool(gpus)
    everything = list(Cases(options.scale, options.seed).all())
    cases = [
        case
        for group in GROUPS
        for case in everything
        if case.group == group in options.groups
        and re.search(options.pattern, case.name)
        and not re.search(options.skip, case.name)
    ]
    if not cases:
        sys.exit("No row matches. --list prints the names.")
    if options.list:
        return print("\n".join(f"{c.group:<10}{c.bytes / 1e6:>10,.0f} MB  {c.name}" for c in cases))
    setting = {
        "machine": " with ".join([f"{CORES} cores of {cpu['name']}", *(gpu["name"] for gpu in gpus[:1])]),
        "versions": f"h5py {h5py.__version__}, hdf5plugin {hdf5plugin.version} and NumPy {np.__version__}",
        "seed": options.seed,
    }
    counts = options.cores or [CORES, *[4] * (options.has_gpu and CORES > 4)]
    order, records = [case.name for case in everything], []
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("The run was cut off."))
    with contextlib.ExitStack() as stack:
        stack.callback(lambda: print("\n" + report.summaries(records), flush=True))
        folder = options.keep or stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp"))
        options.scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        os.environ["XDG_CACHE_HOME"] = str(options.scratch)
        os.environ["QT_LOGGING_RULES"] = "default.warning=false"  # The offscreen platform's chatter.
        core_sets = [stack.enter_context(Cores(first_cores(count))) for count in counts]
        saved = stack.enter_context(open(options.save or os.devnull, "a"))
        for record in measure(cases, Inputs(Path(folder).resolve(), bool(options.keep)), core_sets, options):
            records.append(setting | record | {"order": order.index(record["name"])})
            print(json.dumps(records[-1]), file=saved, flush=True)
            print(report.progress(records[-1]), flush=True)
    sys.exit(any(record["faults"] for record in records))


if __name__ == "__main__":
    main()

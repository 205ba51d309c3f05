"""Times h5prism-mpi on single-threaded ranks of this machine, and prints the model of docs/mpi.md."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from harness import CORES, first_cores, program

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from local_mpi import accounted, keep_to_loopback, launch, read_account

# The machine of the model. These are assumptions.
INPUT_BYTES, NODES, NODE_CORES = 100e12, 256, 64
FILE_SYSTEM_RATE, LAUNCH_SECONDS, LETTER_SECONDS = 1e12, 5, 100e-6
RESULT_BYTES = 2048 * 2048 * 8
# A rank reads this much for each thread between two exchanges, which take two letters from each rank.
ROUND_BYTES = 256 * 2**20


@dataclass
class Case:
    name: str
    words: list
    stored_share: float = 1
    result_bytes: int = 0
    sends_partials: bool = False


@dataclass
class Run:
    wall: float
    job: float
    cpu: list
    reply: dict


def run(count, words, folder, repeats):
    """The run with the median time. Each rank is bound to one core."""
    cores, runs = first_cores(CORES), []
    records = [folder / f"account{rank}" for rank in range(count)]
    command = [program("h5prism-mpi"), *words, "--device", "cpu", "--json"]
    ranks = [
        accounted(["taskset", "-c", cores[rank % CORES], *command], records[rank]) for rank in range(count)
    ]
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(
            launch(program("mpirun"), ranks), cwd=folder, check=True, stdout=subprocess.PIPE
        )
        wall, reply = time.perf_counter() - start, json.loads(done.stdout)
        runs.append(Run(wall, reply.pop("seconds"), [read_account(record)[1] for record in records], reply))
    return sorted(runs, key=lambda each: each.wall)[len(runs) // 2]


def write_inputs(folder, size):
    """Each input is one file under many names, so that a long job needs little of the disk and its cache."""
    rng = np.random.default_rng(0)
    with h5py.File(folder / "in.h5", "w") as file:
        frames = rng.poisson(3, (32, 1024, 1024)).astype("u2")
        packed = file.create_dataset("gzip", data=frames, chunks=(1, 1024, 1024), compression=1, shuffle=True)
        stored_share = packed.id.get_storage_size() / frames.nbytes
        file.create_dataset("floats", data=rng.random((1024, 256, 256), "f4"), chunks=(1, 256, 256))
        file.create_dataset("wide", data=rng.integers(0, 9, (8, 2048, 2048), "u2"), chunks=(1, 2048, 2048))
        file["tiny"] = [1]

    def joined(dataset, copies):
        for number in range(copies * size):
            os.link(folder / "in.h5", folder / f"{dataset}{copies}-{number}.h5")
        return f"=concat({{{dataset}{copies}-*.h5::/{dataset}}})"

    some = joined("floats", 16)
    return [
        Case(
            "sum of gzip uint16 frames",
            ["sum", joined("gzip", 64), "--axis", "0"],
            stored_share,
            RESULT_BYTES,
        ),
        Case("sum of float32 frames", ["sum", joined("floats", 128), "--axis", "0"], 1, RESULT_BYTES, True),
        Case("stats of float32", ["stats", some]),
        Case("compare of float32", ["compare", some, some]),
        Case("contract of float32", ["contract", "nij,nij->i", some, some, "--memory", "64M"]),
    ]


def with_output(words):
    return [*words, "-o", "out.h5::/r", "--force"] if words[0] == "sum" else words


def print_model(rows, merge_rate, start_up):
    machine = f"{INPUT_BYTES / 1e12:.0f} TB on {NODES} nodes of {NODE_CORES} cores"
    print(f"\nA model, not a measurement: {machine}, in seconds")
    print(
        "| Job | GB/s a core | Compute | Read | Exchange | Last merge | Start | Total |\n|---"
        + "|--:" * 7
        + "|"
    )
    on_node = INPUT_BYTES / NODES
    for case, rate, exchange_per_byte in rows:
        compute = on_node / NODE_CORES / rate
        read = INPUT_BYTES * case.stored_share / FILE_SYSTEM_RATE
        letters = on_node / NODE_CORES / ROUND_BYTES * 2 * NODES * LETTER_SECONDS
        exchange = on_node * exchange_per_byte + letters
        merge, start = case.result_bytes / merge_rate, LAUNCH_SECONDS + start_up
        total = max(compute, read) + exchange + merge + start
        figures = " | ".join(f"{seconds:.1f}" for seconds in (compute, read, exchange, merge, start))
        print(f"| {case.name} | {rate / 1e9:.2f} | {figures} | {total:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--ranks", type=int, default=8, help="the most ranks; 1, 2, 4 and so on up to this run"
    )
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--size", type=int, default=1, help="multiplies the inputs, which have 4 to 32 GiB")
    options = parser.parse_args()
    if not keep_to_loopback():
        sys.exit("This system allows no network namespace, so the launcher would listen on every address.")
    counts = sorted({2, options.ranks, *(2**power for power in range(options.ranks.bit_length()))})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = write_inputs(folder, options.size)
        idle = {count: run(count, ["sum", "in.h5::/tiny"], folder, 3) for count in counts}
        print(
            f"Start-up on {CORES} cores: "
            + ", ".join(f"{n} ranks {each.wall:.2f} s" for n, each in idle.items())
        )

        def busy(done):
            """Each rank's CPU seconds beyond starting."""
            return [seconds - statistics.median(idle[len(done.cpu)].cpu) for seconds in done.cpu]

        one, two = (run(n, with_output(["sum", "in.h5::/wide", "--axis", "0"]), folder, 3) for n in (1, 2))
        # With many ranks, each sends and receives twice as much as with two.
        merge_rate = RESULT_BYTES / (sum(busy(two)) - sum(busy(one)))
        print(f"The last merge: {merge_rate / 1e9:.2f} GB of result a second")

        print("\nThe speed-up is that of the job, without start-up. It needs a core for each rank.")
        print("The bound is one rank's CPU time over the busiest rank's, and leaves out all waiting.")
        print("case                         ranks   job s  speed-up  rank 0 CPU  most CPU   bound")
        rows = []
        for case in cases:
            runs = {count: run(count, with_output(case.words), folder, options.repeats) for count in counts}
            (alone,) = busy(runs[1])
            for count, done in runs.items():
                if done.reply != runs[1].reply:
                    raise ValueError(f"{count} ranks give another result for the {case.name}")
                speed_up = f"{runs[1].job / done.job:.2f}x" if count <= CORES else "-"
                first, most = busy(done)[0], max(busy(done))
                figures = f"{done.job:>8.2f}{speed_up:>10}{first:>12.2f}{most:>10.2f}{alone / most:>7.2f}x"
                print(f"{case.name:<28}{count:>6}{figures}", flush=True)
            # Two ranks keep half of their partial results, and many keep next to none.
            extra = max(0, 2 * (sum(busy(runs[2])) - alone))
            size = runs[1].reply["bytes"]
            rows.append((case, size / alone, extra / size if case.sends_partials else 0))
        print_model(rows, merge_rate, idle[1].wall)


if __name__ == "__main__":
    main()

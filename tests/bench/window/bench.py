"""Times the window from an input event to the finished paint."""

import argparse
import collections
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from harness import program, time_calls, time_program
from inputs import EVENT, Data, Many

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from sshd import SshServer, reason_to_skip

SCENARIOS = "launch", "expand", "search", "table", "stack", "flat-field", "volume", "signal", "region", "turn"
SCENARIOS += () if reason_to_skip() else ("ssh",)


def write_files(folder, scenarios):
    if "ssh" in scenarios:
        Data((32, 1024, 1024), "u2").write(folder / "frames.h5", "frames")
    if list(scenarios) == ["ssh"]:
        return
    if not (folder / "demo.h5").exists():
        subprocess.run([program("h5prism-cli"), "demo", folder / "demo.h5"], check=True, capture_output=True)
    if "turn-large" in scenarios and not (folder / "cube.h5").exists():
        Data((1024,) * 3, "u2").write(folder / "cube.h5", "cube")
    if (folder / "signal.h5").exists() or set(scenarios) <= {"turn", "turn-large"}:
        return
    gzip = {"shuffle": True, "compression": "gzip", "compression_opts": 1}
    Many(100_000).write(folder / "many.h5", "runs")
    Data((512, 1024, 1024), "u2", (32, 128, 128), gzip).write(folder / "stack.h5", "stack")
    Data((512, 512, 512)).write(folder / "volume.h5", "volume")
    Data((10_000_000,), EVENT, (16384,)).write(folder / "table.h5", "events")
    Data((200_000_000,)).write(folder / "signal.h5", "signal")
    with h5py.File(folder / "table.h5", "a") as table, h5py.File(folder / "signal.h5", "a") as signal:
        table["events"][-1, "id"] = np.uint64(9_999_999)
        signal["signal"][123_456_789] = 500  # A glitch that the plot must not lose.


def time_launch(repeats, *sources):
    """The whole process, which also encodes a PNG and exits."""
    with tempfile.NamedTemporaryFile(suffix=".png") as picture:
        command = [program("h5prism"), *sources, "--screenshot", picture.name]
        return time_calls(lambda: subprocess.run(command, check=True), repeats)


def time_over_ssh(folder, repeats):
    """The goal is the round trip plus 40 ms. A second round trip would show on the slowest link."""
    samples = collections.defaultdict(list)
    with SshServer(program("h5prism-cli")) as server, mock.patch.dict(os.environ, server.environment):
        for milliseconds in [0, 50, 250] * repeats:
            server.relay.delay = milliseconds / 2000
            for name, values in time_program("bench_window", "ssh", folder.resolve()).items():
                samples[f"{milliseconds} ms round trip: {name}"] += values
    return samples


def measure(scenario, folder, repeats):
    if scenario == "ssh":
        return time_over_ssh(folder, repeats)
    if scenario == "launch":
        return {
            "launch, paint and exit": time_launch(repeats),
            "the same with 100,000 datasets listed": time_launch(repeats, folder / "many.h5"),
        }
    samples = collections.defaultdict(list)
    for _ in range(repeats):
        for name, values in time_program("bench_window", scenario, folder).items():
            samples[name] += values
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "scenarios", nargs="*", default=SCENARIOS, help=", ".join(SCENARIOS) + ", or turn-large"
    )
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the inputs there for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        folder = options.keep or Path(temporary)
        write_files(folder, options.scenarios)
        print(f"{'':<64}{'median':>9}{'worst':>9}")
        for scenario in options.scenarios:
            for name, values in measure(scenario, folder, options.repeats).items():
                scale, unit = (1e-6, "MB") if "memory" in name else (1e3, "ms")
                print(
                    f"{name:<64}{scale * statistics.median(values):>9.1f}{scale * max(values):>9.1f} {unit}"
                )


if __name__ == "__main__":
    main()

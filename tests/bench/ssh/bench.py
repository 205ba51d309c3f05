"""Times the next slice of a stack through a real sshd, on a link whose round trip takes 50 ms.

H5PRISM_SERVERS names the folder with bin/sshd, as it does for the tests.
"""

import statistics
import sys
import time
from pathlib import Path

import h5py
import numpy as np
from harness import program

sys.path.append(str(Path(__file__).parents[2] / "support"))

from engine_client import EngineClient, frame_request
from sshd import SshServer

ROUND_TRIP_SECONDS = 0.05
FRAMES = 21


def milliseconds_a_slice(engine, file, side):
    times = []
    for index in range(FRAMES):
        start = time.perf_counter()
        engine.run("pictures", frame_request(file, f"/stack{side}", index, side, side))
        times.append(1000 * (time.perf_counter() - start))
    times = times[1:]  # The first logs in, and opens the file.
    return f"{statistics.median(times):.1f} ({min(times):.1f} to {max(times):.1f})"


def main():
    cli = program("h5prism-cli")
    with SshServer(cli) as server:
        server.relay.delay = ROUND_TRIP_SECONDS / 2
        path = server.home / "stacks.h5"
        engine = EngineClient(cli, server.environment)
        sides = 256, 512, 1024
        with h5py.File(path, "w") as file:
            for side in sides:
                file[f"stack{side}"] = (
                    np.random.default_rng(1).poisson(100, (FRAMES, side, side)).astype("u2")
                )
        print("| Slice of uint16 | Local, ms | Over ssh, ms | Sent for each slice |\n|---|---|---|---|")
        for side in sides:
            here = milliseconds_a_slice(engine, str(path), side)
            before = server.relay.bytes_down
            there = milliseconds_a_slice(engine, f"ssh://far{path}", side)
            sent = (server.relay.bytes_down - before) / FRAMES / 1024
            print(f"| {side} x {side} | {here} | {there} | {sent:.0f} KiB |")
        engine.close()


if __name__ == "__main__":
    main()

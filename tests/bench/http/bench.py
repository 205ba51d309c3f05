"""The first picture and the sum of 1 GB files, from nginx over a link of our own with 50 ms a round trip.

It needs H5PRISM_SERVERS. The client, the link and the server share this machine's cores. h5prism's time is
that of the whole command, and a peer's starts when its processes are running.
"""

import argparse
import contextlib
import json
import math
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

import fsspec
import h5py
import numpy as np
from harness import Table, program, time_calls, time_program
from inputs import values

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "support"))
import web_servers  # noqa: E402

FRAME = (512, 1024)
ROUND_TRIP = 0.05
MIB = 1 << 20
#: The number of processes, and fsspec's cache and block size. Without a cache it is ros3.
PEERS = [
    (1, "background", 64 * MIB),
    (8, "readahead", 16 * MIB),
    (4, "background", 16 * MIB),
    (16, "readahead", 4 * MIB),
    (32, None, 0),
]


def write(path, chunk_rows, is_compressed, size):
    """Writes frames until the file has this size. Returns the first, their number and their sum."""
    frames = values((8, *FRAME), "<u2")
    chunks = [frame.reshape(-1, chunk_rows * FRAME[1]) for frame in frames]
    if is_compressed:
        chunks = [
            [zlib.compress(chunk.view("u1").reshape(-1, 2).T.tobytes(), 4) for chunk in each]
            for each in chunks
        ]
    count = math.ceil(size / sum(len(bytes(chunk)) for chunk in chunks[0]))
    filters = {"compression": "gzip", "shuffle": True} if is_compressed else {}
    with h5py.File(path, "w") as file:
        data = file.create_dataset("x", (count, *FRAME), "<u2", chunks=(1, chunk_rows, FRAME[1]), **filters)
        for index in range(count):
            for number, chunk in enumerate(chunks[index % len(frames)]):
                data.id.write_direct_chunk((index, number * chunk_rows, 0), bytes(chunk))
    sums = frames.sum((1, 2), dtype="u8")
    return frames[0], count, sum(int(sums[index % len(frames)]) for index in range(count))


def sum_of_share(url, cache, block, first, end):
    if cache is None:
        keys = {"aws_region": b"eu-west-2", "secret_id": b"unused", "secret_key": b"unused"}
        file = h5py.File(url, driver="ros3", **keys)
    else:
        file = h5py.File(fsspec.open(url, cache_type=cache, block_size=block).open())
    data = file["x"]
    return sum(int(data[index].sum(dtype="u8")) for index in range(first, end))


def time_peer(url, count, total, peer, limit):
    """Seconds for the sum, or None if it takes longer than the limit."""
    processes, cache, block = peer
    edges = np.linspace(0, count, processes + 1).astype(int)
    shares = [(url, cache, block, *edges[index : index + 2]) for index in range(processes)]
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        start = time.perf_counter()
        try:
            result = sum(pool.starmap_async(sum_of_share, shares, 1).get(limit))
        except multiprocessing.TimeoutError:
            return None
        seconds = time.perf_counter() - start
    if result != total:
        raise ValueError(f"the peer {peer} gave {result}, not {total}")
    return seconds


def sum_with_h5prism(source, total):
    done = subprocess.run(
        [program("h5prism-cli"), "sum", source, "--device", "cpu", "--json"], check=True, capture_output=True
    )
    if (result := json.loads(done.stdout)["results"][0]["values"]) != [total]:
        raise ValueError(f"h5prism gave {result}, not {total}")


@contextlib.contextmanager
def slow_link(port):
    """Gives its URL, and a function that tells how many bytes the server has sent."""
    command = [sys.executable, HERE / "link.py", str(port), str(ROUND_TRIP)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as link:

        def bytes_sent():
            print(file=link.stdin, flush=True)
            return int(link.stdout.readline())

        yield f"http://{web_servers.LOOPBACK}:{link.stdout.readline().strip()}", bytes_sent


def measure(table, name, path, port, written, limit):
    frame, count, total = written
    size = path.stat().st_size
    with slow_link(port) as (server, bytes_sent):
        url = f"{server}/{path.name}"
        picture = time_program("bench_http", f"{url}::/x")
        if picture["sum of bytes"] != [frame.view("u1").sum()]:
            raise ValueError("the picture is wrong")
        share = bytes_sent() / size
        print(f"  {name}: the first picture takes {picture['seconds'][0]:.2f} s and {share:.2%} of the file")
        seconds = time_calls(lambda: sum_with_h5prism(f"{url}::/x", total), repeats=3, warm_up=False)
        peers = {}
        for peer in PEERS:
            label = f"{peer[0]} x " + (f"fsspec {peer[1]} {peer[2] // MIB}M" if peer[1] else "ros3")
            taken = time_peer(url, count, total, peer, limit)
            peers[label if taken else f"{label} more than"] = [taken or limit]
    table.add(f"sum, {name}", seconds, peers, size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1e9, help="the bytes of each file")
    parser.add_argument("--limit", type=float, default=13, help="the seconds after which a peer is stopped")
    options = parser.parse_args()
    table = Table(f"Over HTTP with {ROUND_TRIP * 1e3:.0f} ms a round trip")
    with tempfile.TemporaryDirectory() as folder, web_servers.Nginx(folder) as web:
        os.environ.update(web_servers.isolated_environment(folder))
        path = Path(folder, "frames.h5")
        for name, rows, is_compressed in (
            ("plain chunks of 1 MiB", 512, False),
            ("gzip chunks of 256 KiB", 128, True),
        ):
            with table.guard(name):
                measure(
                    table, name, path, web.port, write(path, rows, is_compressed, options.size), options.limit
                )
    table.summarise()
    return table.failures


if __name__ == "__main__":
    sys.exit(main())

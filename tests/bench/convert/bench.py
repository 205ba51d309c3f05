"""Conversion from file to file beside h5py and NumPy, and on the GPU beside a plain copy."""

import argparse
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from harness import CORES, Table, has_gpu, time_program

SLAB = 16  # Planes at a time: h5py and NumPy are quickest when their arrays are small.

FILES = [
    ("float32", "float16", "none", ()),
    ("float64", "float32", "none", ()),
    ("uint16", "float32", "none", ()),
    ("float32", "float16", "gzip", ()),
    ("uint16", "uint16", "gzip", ()),
    ("float32", "float32", "none", (2, 1, 0)),
]
CONVERSIONS = [
    *(
        f"float32 {to} 268435456"
        for to in ("float16", "bfloat16", "float8_e4m3", "int16", "uint8", "float64", "bit")
    ),
    *(f"float64 {to} 268435456" for to in ("float32", "float16", "int32")),
    *(f"{source} float32 268435456" for source in ("uint8", "int16", "float16", "int32", "int64")),
    "float32 float16 1001,523,997",
    "float16 bfloat16 536870912",
    "float16 float8_e4m3 536870912",
    "uint16 uint8 536870912",
    "int64 int32 268435456",
    "complex64 complex32 4096,14,3276",
    "cint16 complex64 4096,14,3276",
    "complex64 float32 4096,14,3276",
]
PERMUTATIONS = [
    *(f"float32 float32 512,1024,1024 {order}" for order in ("2,1,0", "2,0,1", "0,2,1", "1,0,2")),
    *(f"{dtype} {dtype} 512,512,1024 2,1,0" for dtype in ("uint8", "float16", "float64", "complex128")),
    "float32 float32 1001,523,997 2,0,1",
    "int16 int16 1001,523,997 2,0,1",
    "float32 float32 8192,8192,3 2,0,1",
    "float32 float32 3,8192,8192 1,2,0",
    "float32 float32 1001,523,997 2,1,0",
    "uint8 uint8 16384,8192,3 2,0,1",
    "complex64 complex64 4096,14,3276 2,1,0",
    "float32 float32 24,20,16,20,24,28 5,3,1,4,0,2",
    "float32 float64 84,84,96,96 3,1,0,2",
    "float64 float32 84,84,96,96 1,3,2,0",
    "float32 float16 512,1024,1024 2,1,0",
]


def write_source(path, dtype, side):
    """Smooth, with noise, as measurements are."""
    random = np.random.default_rng(1)
    ramp = np.sin(np.arange(side) / 40)
    planes = (1000 + 500 * np.outer(ramp, ramp) + random.normal(0, 20, (SLAB, side, side))).astype(dtype)
    with h5py.File(path, "w") as file:
        dataset = file.create_dataset("x", (side, side, side), dtype)
        for first in range(0, side, SLAB):
            dataset[first : first + SLAB] = planes


def convert_with_numpy(source, out, to, compression, order):
    """It checks no range and reports no loss."""
    with h5py.File(source) as reading, h5py.File(out, "w") as writing:
        x = reading["x"]
        if order:
            writing["y"] = np.ascontiguousarray(x[...].astype(to).transpose(order))
            return
        gzip = (
            {"compression": "gzip", "shuffle": True, "chunks": (SLAB, 128, 128)}
            if compression == "gzip"
            else {}
        )
        y = writing.create_dataset("y", x.shape, to, **gzip)
        for first in range(0, len(x), SLAB):
            y[first : first + SLAB] = x[first : first + SLAB].astype(to)


def time_files(folder, side, repeats):
    table = Table(
        f"File to file, {side}^3 (gzip and permuted: {side // 2}^3), {CORES} cores, in {folder.parent}"
    )
    source, out = folder / "in.h5", folder / "out.h5"
    for dtype, to, compression, order in FILES:
        write_source(source, dtype, side if compression == "none" and not order else side // 2)
        peer = []
        for _ in range(repeats):
            out.unlink(missing_ok=True)
            start = time.perf_counter()
            convert_with_numpy(source, out, to, compression, order)
            peer.append(time.perf_counter() - start)
        their_size = out.stat().st_size
        ours = time_program(
            "bench_convert", "file", f"{source}::/x", f"{out}::/y", to, compression, repeats, *order
        )
        case = f"{dtype} to {to}" + (f", axes {order}" if order else "")
        if compression != "none":
            case += f", gzip, size {out.stat().st_size / their_size:.2f}x"
        table.add(case, ours["convert"], {"h5py+NumPy": peer}, source.stat().st_size + out.stat().st_size)


def time_gpu():
    for title, cases in (("Conversion with its report", CONVERSIONS), ("Permutation", PERMUTATIONS)):
        table = Table(f"{title} on the GPU; the ratio is the share of measured copy bandwidth")
        seconds = time_program("bench_convert", "memory", "gpu", *cases)
        for case in cases:
            table.add(case, seconds[case], {"copy": seconds[f"copy {case}"]}, seconds[f"bytes {case}"][0])
        table.summarise()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=1024 if CORES >= 8 else 512, help="a multiple of 256")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=("files", "gpu"))
    arguments = parser.parse_args()
    if arguments.only != "gpu":
        with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
            time_files(Path(folder), arguments.side, arguments.repeats)
    if arguments.only != "files" and has_gpu():
        time_gpu()


if __name__ == "__main__":
    main()

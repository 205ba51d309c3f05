"""`stats` and `compare` from file to answer, beside h5py and NumPy: bench.py [MILLIONS [CASE...]]."""

import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from harness import Table, has_gpu, time_calls, time_command, time_program

BLOCK = 1 << 17


def gzip(*chunks):
    return {"chunks": chunks, "shuffle": True, "compression": "gzip", "compression_opts": 1}


# A case: the data's type and storage, then the reference's.
CASES = {
    "float32": ("f4", {}, "f4", {}),
    "float64 with NaN": ("f8", {}, "f8", {}),
    "int64": ("i8", {}, "i8", {}),
    "uint8": ("u1", {}, "u1", {}),
    "complex64": ("c8", {}, "c8", {}),
    "float16 against float32": ("f2", {}, "f4", {}),
    "uint16 gzip": ("u2", gzip(16, 128, 128), "u2", gzip(16, 128, 128)),
    "uint16 gzip, other chunks": ("u2", gzip(1, 500, 1000), "u2", gzip(16, 100, 100)),
}


def make(path, name, planes):
    a_type, a_storage, b_type, b_storage = CASES[name]
    rng = np.random.default_rng(0)
    b = rng.standard_normal((planes, 1000, 1000), "f4") * 10 + 100
    if a_type == "c8":
        b = b + 1j * b[::-1]
    if "NaN" in name:
        b[:, :300, :] = np.nan
    a = b.copy()
    a.flat[::1001] += 3
    with h5py.File(path, "w") as file:
        file.create_dataset("a", data=a.astype(a_type), **a_storage)
        file.create_dataset("b", data=b.astype(b_type), **b_storage)


def blocks(path, name, size):
    """The dataset, flat: whole, or in pieces that stay in the cache while NumPy works on them."""
    with h5py.File(path, "r") as file:
        dataset = file[name]
        step = (dataset.chunks[0] if dataset.chunks else 1) if size else len(dataset)
        for start in range(0, len(dataset), step):
            values = dataset[start : start + step].ravel()
            yield from np.array_split(values, values.size // size if size else 1)


def numpy_stats(path, size):
    """Leaves out the histogram, which would take a second pass and longer than all the rest."""
    parts = []
    for x in blocks(path, "a", size):
        x = np.abs(x) if x.dtype.kind == "c" else x.astype("f4") if x.dtype == "f2" else x
        nan = inf = 0
        if x.dtype.kind == "f" and not (finite := np.isfinite(x)).all():
            nan, inf = np.count_nonzero(np.isnan(x)), np.count_nonzero(np.isinf(x))
            x = x[finite]
        if x.size:
            wide = x.astype("f8")
            mean = wide.mean()
            wide -= mean
            parts.append((x.argmin(), x.argmax(), mean, wide @ wide, np.count_nonzero(x == 0), nan, inf))
    return parts


def numpy_compare(path, size):
    parts = []
    b_blocks = blocks(path, "b", size)
    rest = np.empty(0)
    for a in blocks(path, "a", size):
        while rest.size < a.size:
            rest = np.concatenate([rest, next(b_blocks)]) if rest.size else next(b_blocks)
        b, rest = rest[: a.size].astype("c16" if a.dtype.kind == "c" else "f8"), rest[a.size :]
        if a.dtype.kind == "f" and (nan := np.isnan(a)).any():
            keep = ~(nan & np.isnan(b))
            a, b = a[keep], b[keep]
        if a.size:
            error = np.abs(a - b)
            parts.append((np.count_nonzero(error != 0), error.argmax(), error @ error, np.vdot(b, b)))
    return parts


def main():
    planes = int(sys.argv[1]) if len(sys.argv) > 1 else 64
    names = sys.argv[2:] or CASES
    devices = ["cpu", "gpu"] if has_gpu() else ["cpu"]
    table = Table(f"{planes} million elements, file in the page cache, both sides running")
    extras = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.h5"
        for name in names:
            make(path, name, planes)
            sizes = [planes * 10**6 * np.dtype(dtype).itemsize for dtype in CASES[name][::2]]
            for command, peer, count in ("stats", numpy_stats, 1), ("compare", numpy_compare, 2):
                sources = [f"{path}::/a", f"{path}::/b"][:count]
                peers = {
                    label: time_calls(lambda peer=peer, size=size: peer(path, size), 2, warm_up=False)
                    for label, size in (("NumPy whole", 0), ("NumPy in blocks", BLOCK))
                }
                moved = sum(sizes[:count])
                timed = {device: time_program("bench_measure", device, *sources) for device in devices}
                table.add(f"{command} {name}", timed["cpu"]["file"], peers, moved)
                for label, seconds in timed.get("gpu", {}).items():
                    extras.append((f"{command} {name}, GPU {label}", seconds, peers, moved))
                tolerant = ["--atol", "100"] if command == "compare" else []
                process = time_command(command, *sources, *tolerant, repeats=3)
                extras.append((f"{command} {name}, process", process, peers, moved))
    table.summarise()
    others = Table("The command line as a whole process, and the GPU, against the same peers")
    for row in extras:
        others.add(*row)


if __name__ == "__main__":
    main()

"""The sums along each axis of a cube: from a file, and of a tensor that is on the GPU."""

import argparse
import math
import multiprocessing
import os
import tempfile
import zlib
from pathlib import Path

import h5py
import numpy as np
from harness import CORES, Table, has_gpu, time_calls, time_command, time_on_gpu, time_program

CHUNK = 64
TENSORS = [
    ("float32", (1024, 1024, 1024)),
    ("float32", (1001, 1023, 997)),
    ("float32", (8192, 8192, 3)),
    ("float32", (3, 8192, 8192)),
    ("float32", (100, 2048, 2048)),
    ("float32", (50000, 64, 64)),
    ("float32", (384, 384, 384)),
    ("float64", (640, 700, 800)),
    ("float16", (1024, 1024, 1024)),
    ("complex64", (4096, 14, 3276)),
    ("complex128", (300, 500, 700)),
    ("int16", (1024, 1024, 1024)),
    ("int32", (777, 555, 999)),
    ("uint8", (1500, 1080, 1920)),
]


def compressed_chunk(seed):
    """Shot noise on a bright background, shuffled and deflated as libhdf5 would."""
    counts = np.random.default_rng(seed).poisson(200 + 25 * seed, (CHUNK,) * 3).astype("<u2")
    return zlib.compress(counts.view("u1").reshape(-1, 2).T.tobytes(), 4)


def make_files(folder, side, pool):
    contiguous, gzip = folder / f"contiguous-{side}.h5", folder / f"gzip-{side}.h5"
    if not contiguous.exists():
        with h5py.File(contiguous, "w") as file:
            data = file.create_dataset("x", (side,) * 3, "<f4")
            slab = np.random.default_rng(0).random((CHUNK, side, side), "f4")
            for start in range(0, side, CHUNK):
                data[start : start + CHUNK] = slab
    if not gzip.exists():
        chunks = pool.map(compressed_chunk, range(61))
        with h5py.File(gzip, "w") as file:
            data = file.create_dataset(
                "x", (side,) * 3, "<u2", chunks=(CHUNK,) * 3, shuffle=True, compression="gzip"
            )
            for number, cell in enumerate(np.ndindex(*(side // CHUNK,) * 3)):
                data.id.write_direct_chunk(tuple(CHUNK * i for i in cell), chunks[number % len(chunks)])
    os.sync()
    return {"float32 contiguous": contiguous, "uint16 shuffle+gzip": gzip}


def sums_of_planes(task, module=np, allocate=np.empty):
    """Slab by slab through one buffer, in NumPy's own result types, which is its quickest way."""
    path, first, end = task
    with h5py.File(path) as file:
        data = file["x"]
        depth = data.chunks[0] if data.chunks else 4 if module is np else CHUNK
        buffer = allocate((depth, *data.shape[1:]), data.dtype)
        down, across, along = 0, [], []
        for start in range(first, end, depth):
            data.read_direct(buffer, np.s_[start : start + depth])
            slab = module.asarray(buffer)
            down += slab.sum(0)
            across.append(slab.sum(1))
            along.append(slab.sum(2))
            if module is not np:
                module.cuda.Device().synchronize()
    return down, module.concatenate(across), module.concatenate(along)


def sums_of_share(task):
    """As most people write it: read, then sum."""
    path, first, end = task
    with h5py.File(path) as file:
        share = file["x"][first:end]
    return share.sum(0), share.sum(1), share.sum(2)


def sums_in_pool(pool, path, side, work=sums_of_planes):
    edges = [CHUNK * (side // CHUNK * i // CORES) for i in range(CORES + 1)]
    tasks = [(path, first, end) for first, end in zip(edges, edges[1:], strict=False) if first < end]
    down, across, along = zip(*pool.map(work, tasks), strict=True)
    return sum(down), np.concatenate(across), np.concatenate(along)


def check_result(path, expected):
    with h5py.File(path) as file:
        for axis, wanted in enumerate(expected):
            np.testing.assert_allclose(file[f"sums/axis{axis}"][...], wanted, rtol=1e-4)


def from_files(arguments, folder, gpu, pool):
    side = arguments.side or (1024 if gpu else 640)
    table = Table(f"From file to three sums, {side}^3, {CORES} cores, page cache warm")
    for name, path in make_files(folder, side, pool).items():
        size = side**3 * (4 if "float32" in name else 2)
        peers = {
            "process pool": time_calls(lambda path=path: sums_in_pool(pool, path, side, sums_of_share), 2),
            "tuned pool": time_calls(lambda path=path: sums_in_pool(pool, path, side), 2),
        }
        whole = (path, 0, side)
        if not arguments.pools_only:
            peers["h5py+NumPy"] = time_calls(lambda whole=whole: sums_of_planes(whole), 1, warm_up=False)
        if gpu and not arguments.pools_only:
            import cupy
            import cupyx

            def on_gpu(task):
                return [part.get() for part in sums_of_planes(task, cupy, cupyx.empty_pinned)]

            on_gpu((path, 0, CHUNK))
            peers["h5py+CuPy"] = time_calls(lambda whole=whole: on_gpu(whole), 1, warm_up=False)

        source = f"{path}::/x"
        for device, seconds in time_program("bench_sum", "file", source, "auto", *["gpu"] * gpu).items():
            table.add(f"{name}, {device}", seconds, peers, size)
        result = folder / "sums.h5"
        table.add(
            f"{name}, command line",
            time_command("sum", source, "--each-axis", "-o", f"{result}::/sums", "--force"),
            peers,
            size,
        )
        check_result(result, sums_in_pool(pool, path, side))
        result.unlink()


def on_the_gpu():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    words = [word for dtype, shape in TENSORS for word in (dtype, *shape, "+")]
    ours = time_program("bench_sum", "gpu", *words)

    import cupy
    import jax
    import torch

    def three(array):
        return [array.sum(axis) for axis in range(3)]

    def wait(_):
        cupy.cuda.Device().synchronize()

    table = Table(f"Three sums of a tensor on the GPU ({torch.cuda.get_device_name()})")
    fused = jax.jit(three)
    for (dtype, shape), (name, seconds) in zip(TENSORS, ours.items(), strict=True):
        jax.config.update("jax_enable_x64", dtype in ("float64", "complex128"))
        tensor = torch.rand(shape, device="cuda").mul_(100).to(getattr(torch, dtype))
        as_cupy, as_jax = cupy.from_dlpack(tensor), jax.dlpack.from_dlpack(tensor)
        peers = {
            "PyTorch": time_on_gpu(lambda x=tensor: three(x), wait, 3),
            "CuPy": time_on_gpu(lambda x=as_cupy: three(x), wait, 1, 3),
            "JAX": time_on_gpu(lambda x=as_jax: fused(x), jax.block_until_ready, 3),
        }
        table.add(name, seconds, peers, math.prod(shape) * tensor.element_size())
        del tensor, as_cupy, as_jax
        torch.cuda.empty_cache()
        cupy.get_default_memory_pool().free_all_blocks()
    table.summarise()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--side", type=int, help=f"a multiple of {CHUNK} (default: 1024 with a GPU, else 640)"
    )
    parser.add_argument("--folder", type=Path, help="keep the files here (default: a temporary folder)")
    parser.add_argument("--only", choices=["files", "gpu"])
    parser.add_argument("--pools-only", action="store_true", help="leave out the slow single-process peers")
    arguments = parser.parse_args()
    gpu = has_gpu()
    if arguments.only != "gpu":
        with tempfile.TemporaryDirectory() as temporary, multiprocessing.Pool(CORES) as pool:
            from_files(arguments, arguments.folder or Path(temporary), gpu, pool)
    if gpu and arguments.only != "files":
        on_the_gpu()


if __name__ == "__main__":
    main()

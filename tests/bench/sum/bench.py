"""The sums along each axis of a tensor that is on the GPU, beside PyTorch, CuPy and JAX."""

import math
import os
import sys

import numpy as np
from harness import Table, check_cells, time_on_gpu, time_program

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


def main():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    names = [f"{dtype} {','.join(map(str, shape))}" for dtype, shape in TENSORS]
    ours = time_program("bench_sum", "gpu", *names)

    import cupy
    import jax
    import torch

    def three(array):
        return [array.sum(axis) for axis in range(3)]

    def wait(_):
        cupy.cuda.Device().synchronize()

    table = Table(f"Three sums of a tensor on the GPU ({torch.cuda.get_device_name()})")
    fused = jax.jit(three)

    def time_peers(dtype, shape):
        jax.config.update("jax_enable_x64", dtype in ("float64", "complex128"))
        tensor = torch.rand(shape, device="cuda").mul_(100).to(getattr(torch, dtype))
        as_cupy, as_jax = cupy.from_dlpack(tensor), jax.dlpack.from_dlpack(tensor)
        return {
            "PyTorch": time_on_gpu(lambda: three(tensor), wait, 3),
            "CuPy": time_on_gpu(lambda: three(as_cupy), wait, 1, 3),
            "JAX": time_on_gpu(lambda: fused(as_jax), jax.block_until_ready, 3),
        }

    for (dtype, shape), name in zip(TENSORS, names, strict=True):
        with table.guard(name):
            for axis, expression in enumerate(("ijk->jk", "ijk->ik", "ijk->ij")):
                check_cells(expression, [shape], dtype, 0, ours[f"cells {name} {axis}"])
            table.add(name, ours[name], time_peers(dtype, shape), math.prod(shape) * np.dtype(dtype).itemsize)
        torch.cuda.empty_cache()
        cupy.get_default_memory_pool().free_all_blocks()
    table.summarise()
    sys.exit(table.failures > 0)


if __name__ == "__main__":
    main()

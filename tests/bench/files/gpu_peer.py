"""What the CuPy forms share. h5py decodes only on the CPU, so a pool reads the values for them."""

import functools
import math

import numpy as np
from tiles import Reader, shared_arrays, slices

BATCH_VALUES = 1 << 26


def read_share(source, share, path, layout, first):
    with Reader(source) as reader:
        target = shared_arrays(path, [layout])[0][first:]
        reader.dataset.read_direct(target, slices(share), slices(share))


@functools.cache
def pin(address, size):
    """Copies from pinned memory are several times as fast. The mapping stays, so it is pinned once."""
    import cupy

    cupy.cuda.runtime.hostRegister(address, size, 0)


def on_gpu(sources, output, workers):
    """The values of the sources, one after another along the first axis."""
    import cupy

    tasks, length = [], 0
    for source in sources:
        with Reader(source) as reader:
            tasks += [
                (source, share, length) for share in reader.shares(-(-workers.count // len(sources)), 0)
            ]
            length += reader.shape[0]
            layout = (length, *reader.shape[1:]), reader.dtype
    path = f"{output}-values-{'x'.join(map(str, layout[0]))}"
    workers.map(read_share, [(source, share, path, layout, first) for source, share, first in tasks])
    values = shared_arrays(path, [layout])[0]
    pin(values.ctypes.data, values.nbytes)
    sent = cupy.empty(values.shape, values.dtype)
    sent.set(values)
    cupy.cuda.get_current_stream().synchronize()  # The next call may fill the same mapping.
    return sent


@functools.cache
def summing(inputs, term):
    """Sums a term in C in one kernel, with no temporary array."""
    import cupy

    return cupy.ReductionKernel(inputs, "float64 y", term, "a + b", "y = a", "0")


def batches(values):
    """Parts along the first axis, which keep CuPy's temporary arrays small."""
    step = max(BATCH_VALUES // math.prod(values.shape[1:]), 1)
    return (values[first : first + step] for first in np.arange(0, len(values), step))

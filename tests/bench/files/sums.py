"""Sums, means and maxima with h5py and NumPy. peers.py says what a job provides."""

import concurrent.futures
import dataclasses
import functools
import math

import numpy as np
from peers import Job
from tiles import Reader, shared_arrays

PLAIN_SHARE_BYTES = 256 << 20


class Meaning:
    """What a file declares about its numbers, in the two conventions that the inputs use."""

    def __init__(self, dataset):
        self.fill = dataset.attrs.get("_FillValue")
        self.scale, self.offset = dataset.attrs.get("scale_factor", 1), dataset.attrs.get("add_offset", 0)
        self.detector = dataset.parent
        self.limit = int(self.detector["saturation_value"][()]) if "pixel_mask" in self.detector else None

    def bad_pixels(self):
        return self.detector["pixel_mask"][...] & 0xFFFF != 0


@functools.cache
def ones(count, dtype):
    return np.ones(count, dtype)


def reduce_axis(x, axis, op):
    """NumPy's quickest way. Its `sum` is slow on floats, on short rows, and over several axes at once."""
    if x.shape[axis] == 1:
        return x
    if op == "max":
        return x.max(axis, keepdims=True)
    shape = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    x = x.reshape(math.prod(x.shape[:axis]), x.shape[axis], -1)
    _, count, inner = x.shape
    if x.dtype.kind in "fc" and inner == 1:
        return (x[..., 0] @ ones(count, x.dtype)).reshape(shape)
    if x.dtype.kind in "fc" and count * inner > 128:
        return (ones(count, x.dtype) @ x).reshape(shape)
    is_short = (inner if inner > 1 else count) < 32
    return (np.einsum("ijk->ik", x) if is_short else x.sum(1, dtype=x.dtype)).reshape(shape)


def without(axes, items, filler):
    return tuple(filler if axis in axes else item for axis, item in enumerate(items))


@dataclasses.dataclass(frozen=True)
class Sum(Job):
    axes: object = "each"  # "each", "all" or a tuple
    op: str = "sum"

    def words(self):
        named = {"each": ["--each-axis"], "all": []}
        axes = named.get(self.axes, [f"--axis={','.join(map(str, self.axes))}"])
        return ["sum", *self.sources, *axes, f"--op={self.op}", f"--output={self.output}.h5::/y"]

    def tolerance(self, expected):
        return 0 if expected.dtype.kind in "iu" else 1e-12

    def forms(self):
        return ["plain pool", "pool", *["plain", "tiles"] * self.is_small]

    def axis_sets(self, reader):
        """By the name of their result."""
        if self.axes == "each":
            return {f"y/axis{number}": (axis,) for number, axis in enumerate(reader.axes)}
        return {"y": tuple(reader.axes if self.axes == "all" else (reader.axes[n] for n in self.axes))}

    @property
    def join(self):
        return np.maximum if self.op == "max" else np.add

    def run(self, form, workers):
        with Reader(self.sources[0]) as reader:
            meaning = Meaning(reader.dataset)
            results = (self.run_plainly if "plain" in form else self.run_in_tiles)(reader, meaning, workers)
            finished = {}
            for name, (total, count) in zip(self.axis_sets(reader), results, strict=True):
                if self.op == "mean":
                    total = total / np.maximum(count, 1) * meaning.scale + meaning.offset
                finished[name] = total if count is None else np.ma.array(total, mask=count == 0)
            return finished

    # The plain form reads a share whole and adds it in 64 bits, as most people would. It is the reference.

    def run_plainly(self, reader, _meaning, workers):
        shares = reader.shares(max(workers.count, reader.dataset.nbytes // PLAIN_SHARE_BYTES))
        parts = workers.map(self.reduce_share_plainly, [(share,) for share in shares])
        for axes, *of_shares in zip(self.axis_sets(reader).values(), *parts, strict=True):
            if reader.split in axes:
                merge = functools.partial(functools.reduce, self.join)
            else:
                merge = functools.partial(np.concatenate, axis=reader.split)
            totals, counts = zip(*of_shares, strict=True)
            yield merge(totals), None if counts[0] is None else merge(counts)

    def reduce_share_plainly(self, share):
        with Reader(self.sources[0]) as reader:
            x, meaning, valid = reader.read(share), Meaning(reader.dataset), None
            if meaning.fill is not None:
                valid = x != meaning.fill
            if meaning.limit:
                valid = (x <= meaning.limit) & ~meaning.bad_pixels()
            x = x if valid is None else np.where(valid, x, 0)
            wide = {"f": "f8", "c": "c16", "u": "u8"}.get(x.dtype.kind, "i8")
            return [
                (
                    x.max(axes, keepdims=True) if self.op == "max" else x.sum(axes, wide, keepdims=True),
                    None if valid is None else valid.sum(axes, "u4", keepdims=True),
                )
                for axes in self.axis_sets(reader).values()
            ]

    # The tuned form works on tiles in the cache, in the narrowest type that is safe, into shared memory.

    def working_type(self, reader, meaning):
        dtype = reader.dtype
        if self.op == "max" or dtype.kind in "fc":
            return np.promote_types(dtype, "f4") if dtype == "f2" else dtype
        largest = meaning.limit or (1 if dtype.kind == "b" else np.iinfo(dtype).max + 1)
        terms = max(math.prod(reader.shape[a] for a in axes) for axes in self.axis_sets(reader).values())
        return np.dtype(("i" if dtype.kind == "i" else "u") + ("4" if largest * terms < 2**31 else "8"))

    def shared_results(self, reader, meaning, shares):
        """Each result's totals, and a mean's counts. Shares that add to the same cells get a layer each."""
        dtypes = [self.working_type(reader, meaning), *["f4"] * (self.op == "mean")]
        layouts = [
            ((shares if reader.split in axes else 1, *without(axes, reader.shape, 1)), dtype)
            for axes in self.axis_sets(reader).values()
            for dtype in dtypes
        ]
        arrays = shared_arrays(f"{self.output}-shared", layouts)
        return [arrays[first : first + len(dtypes)] for first in range(0, len(arrays), len(dtypes))]

    def run_in_tiles(self, reader, meaning, workers):
        shares = reader.shares(workers.count)
        workers.map(self.reduce_share, [(share, number, len(shares)) for number, share in enumerate(shares)])
        for arrays in self.shared_results(reader, meaning, len(shares)):
            yield self.merge_layers(arrays[0]), self.merge_layers(arrays[1]) if self.op == "mean" else None

    def merge_layers(self, layers):
        flat = layers.reshape(len(layers), -1)

        def merge_strip(strip):
            for layer in flat[1:, strip]:
                self.join(flat[0, strip], layer, out=flat[0, strip])

        if len(layers) == 1 or layers.size < 1 << 22:
            merge_strip(slice(None))
        else:
            with concurrent.futures.ThreadPoolExecutor(len(layers)) as threads:
                list(threads.map(merge_strip, [np.s_[n : n + 2**17] for n in range(0, flat.shape[1], 2**17)]))
        return layers[0]

    def reduce_share(self, share, number, shares):
        with Reader(self.sources[0]) as reader:
            meaning = Meaning(reader.dataset)
            dtype, outputs = self.working_type(reader, meaning), []
            lowest = (np.finfo if dtype.kind == "f" else np.iinfo)(dtype).min if self.op == "max" else 0
            results = self.shared_results(reader, meaning, shares)
            for axes, arrays in zip(self.axis_sets(reader).values(), results, strict=True):
                outputs.append((axes, [layers[number % len(layers)] for layers in arrays]))
                for array in outputs[-1][1]:
                    array[without(axes, reader.place(share), slice(None))] = lowest
            if meaning.limit:
                kept_bits = meaning.bad_pixels().astype(reader.dtype) - 1
            for place, x in reader.tiles(share):
                valid = []
                if meaning.limit:
                    x &= kept_bits[place[1:]]
                    if x.max() > meaning.limit:
                        np.copyto(x, 0, where=x > meaning.limit)
                if meaning.fill is not None:
                    is_valid = x != meaning.fill
                    x *= is_valid
                    valid = [is_valid.astype("f4")]
                operands = [np.ascontiguousarray(x, dtype), *valid]
                for axes, arrays in outputs:
                    for array, operand in zip(arrays, operands, strict=True):
                        cells = array[without(axes, place, slice(None))]
                        part = functools.reduce(lambda y, axis: reduce_axis(y, axis, self.op), axes, operand)
                        self.join(cells, part, out=cells)

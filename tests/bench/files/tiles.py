"""What the peers are built from: a dataset read in tiles that fit the cache, and a pool of processes."""

import dataclasses
import functools
import itertools
import math
import mmap
import multiprocessing
import os

import h5py
import hdf5plugin  # noqa: F401 (It registers the filters.)
import numpy as np

TILE_VALUES = 1 << 18
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")


@dataclasses.dataclass(frozen=True)
class Source:
    file: str
    name: str = "x"
    field: str = ""
    index: str = ""  # What stands between a slice's brackets, with an entry for each axis.
    chunks: tuple | None = None  # Of the stored data, which a virtual dataset does not tell.

    def __str__(self):
        field, index = self.field and f"/{self.field}", self.index and f"[{self.index}]"
        return f"{self.file}::/{self.name}{field}{index}"


def cut(box, units, values):
    """Cuts a box, which is a range for each axis, into tiles of about `values` that end where units end."""
    spans = [-(-(taken[-1] + 1) // unit) - taken[0] // unit for taken, unit in zip(box, units, strict=True)]
    room, pieces = max(values // math.prod(units), 1), []
    for taken, unit, span in reversed(list(zip(box, units, spans, strict=True))):
        size = unit * min(room, span)
        room = max(room // span, 1)
        edges = [
            len(range(taken.start, edge, taken.step))
            for edge in range(taken[0] // unit * unit, taken[-1] + 1 + size, size)
        ]
        pieces.insert(0, [taken[a:b] for a, b in itertools.pairwise(edges) if a < b])
    return itertools.product(*pieces)


def slices(box):
    return tuple(slice(taken.start, taken.stop, taken.step) for taken in box)


class Reader:
    """An open source. An axis that its slice drops stays, with one element; `axes` lists the others."""

    def __init__(self, source):
        self.field = source.field
        self.file = h5py.File(source.file, locking=False)
        self.dataset = self.file[source.name]
        self.units = source.chunks or (1,) * self.dataset.ndim
        self.is_chunked = bool(source.chunks)
        entries = source.index.split(",") if source.index else [":"] * self.dataset.ndim
        self.box = []
        for extent, entry in zip(self.dataset.shape, entries, strict=True):
            numbers = [int(word) if word else None for word in entry.split(":")]
            self.box.append(
                range(extent)[slice(*numbers)] if ":" in entry else range(*numbers, int(entry) + 1)
            )
        sample = self.numbers(np.zeros(1, self.dataset.dtype))
        self.dtype, self.item_shape = sample.dtype.newbyteorder("="), sample.shape[1:]
        self.shape = (*map(len, self.box), *self.item_shape)
        self.axes = [
            axis for axis, entry in enumerate(entries + [":"] * len(self.item_shape)) if ":" in entry
        ]
        # The workers share out the first axis that is long enough.
        self.split = next(
            axis for axis, taken in enumerate(self.box) if len(taken) > 3 or axis == len(self.box) - 1
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()

    def numbers(self, stored):
        if stored.dtype.names == ("re", "im"):
            return np.ascontiguousarray(stored).view(stored.dtype["re"]).astype("f4").view("c8")
        return stored[self.field] if self.field else stored

    def shares(self, count, axis=None):
        """Up to so many boxes of whole chunks."""
        axis = self.split if axis is None else axis
        pieces = -(-(self.box[axis][-1] + 1) // self.units[axis])
        edges = [
            len(range(self.box[axis].start, self.units[axis] * (pieces * n // count), self.box[axis].step))
            for n in range(count + 1)
        ]
        return [
            (*self.box[:axis], self.box[axis][a:b], *self.box[axis + 1 :])
            for a, b in itertools.pairwise(edges)
            if a < b
        ]

    def place(self, box):
        """Where a box lies in the sliced array."""
        firsts = [whole.index(taken[0]) for whole, taken in zip(self.box, box, strict=True)]
        inside = [slice(first, first + len(taken)) for first, taken in zip(firsts, box, strict=True)]
        return (*inside, *(slice(0, extent) for extent in self.item_shape))

    def read(self, box=None):
        return self.numbers(self.dataset[slices(box or self.box)])

    def slabs(self, share, units=None, values=TILE_VALUES):
        """Yields each box of whole chunks with its values, through one buffer."""
        space, stored = self.dataset.id.get_space(), h5py.h5t.py_create(self.dataset.dtype)
        buffer = np.empty(0, self.dataset.dtype)
        # NumPy skips elements within a row or a chunk far quicker than libhdf5 does.
        by_hdf5 = [not self.is_chunked and axis < len(share) - 1 for axis in range(len(share))]
        steps = tuple(taken.step if skips else 1 for taken, skips in zip(share, by_hdf5, strict=True))
        rest = tuple(slice(None, None, taken.step // step) for taken, step in zip(share, steps, strict=True))
        for box in cut(share, units or self.units, values * math.prod(steps)):
            counts = tuple((taken[-1] - taken[0]) // step + 1 for taken, step in zip(box, steps, strict=True))
            if buffer.size < math.prod(counts):
                buffer = np.empty(math.prod(counts), buffer.dtype)
            slab = buffer[: math.prod(counts)].reshape(counts)
            space.select_hyperslab(tuple(taken[0] for taken in box), counts, steps)
            self.dataset.id.read(h5py.h5s.create_simple(counts), space, slab, stored)
            yield box, self.numbers(slab[rest])

    def tiles(self, share):
        """Yields the place and the values of each tile. A large chunk, such as a frame, gives several."""
        for box, slab in self.slabs(share):
            place = self.place(box)
            if slab.size <= 2 * TILE_VALUES:
                yield place, slab
                continue
            for tile in cut([range(extent) for extent in slab.shape], (1,) * slab.ndim, TILE_VALUES):
                moved = [slice(a.start + b.start, a.start + b.stop) for a, b in zip(place, tile, strict=True)]
                yield tuple(moved), slab[slices(tile)]


@functools.cache
def mapped(path):
    with open(path, "a+b") as file:
        file.truncate(MEMORY)  # It takes memory only where it is used.
        return mmap.mmap(file.fileno(), 0)


def shared_arrays(path, layouts):
    """Arrays that are the same in each process, so that no result is sent. A layout is a shape and a type."""
    arrays, offset = [], 0
    for shape, dtype in layouts:
        arrays.append(np.ndarray(shape, dtype, mapped(path), offset))
        offset += -(-arrays[-1].nbytes // 64) * 64
    return arrays


class Workers:
    """A running pool of so many processes, or without a number this process alone."""

    def __init__(self, count=0):
        self.count, self.pool = max(count, 1), None
        if count:
            # Each worker has one core, and keeps the memory that it frees instead of faulting it in again.
            settings = {
                "OPENBLAS_NUM_THREADS": "1",
                "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
                "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
            }
            before = os.environ.copy()
            os.environ.update(settings)
            # They leave the process group, or else Ctrl-C would end one that holds the pool's lock.
            self.pool = multiprocessing.get_context("spawn").Pool(count, os.setpgrp)
            os.environ.clear()
            os.environ.update(before)
            started = set()
            while len(started) < count:
                started.update(self.map(os.getpid, [()] * 4 * count))

    def map(self, function, tasks):
        return (
            self.pool.starmap(function, tasks, 1) if self.pool else list(itertools.starmap(function, tasks))
        )

    def close(self):
        if self.pool:
            self.pool.terminate()

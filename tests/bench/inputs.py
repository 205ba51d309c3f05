"""Writes the benchmarks' files: smooth values under noise, as measurements are."""

import dataclasses
import io
import math
import shutil

import h5py
import numpy as np

PERIOD = 1_000_003  # Values repeat after this many, which no cache or codec notices.
EVENT = np.dtype([("id", "<u8"), ("time", "<f8"), ("energy", "<f4"), ("channel", "<u2"), ("tag", "S7")])


def values(shape, dtype, seed=0):
    dtype = np.dtype(dtype)
    if dtype.names:
        rows = np.zeros(shape, dtype)
        for number, name in enumerate(dtype.names):
            field = dtype[name]
            rows[name] = (
                b"event" if field.kind == "S" else values(rows[name].shape, field.base, seed + number)
            )
        return rows
    if dtype.kind == "c":
        return (values(shape, "f4", seed) + 1j * values(shape, "f4", seed + 1)).astype(dtype)
    count = min(math.prod(shape), PERIOD)
    mean = 60 + 30 * np.sin(np.arange(count, dtype="f4") / 97 + seed)
    noisy = mean + 4 * np.random.default_rng(seed).standard_normal(count, "f4")
    return np.resize((noisy > 60 if dtype.kind == "b" else noisy).astype(dtype), shape).astype(
        dtype, copy=False
    )


@dataclasses.dataclass(frozen=True)
class Data:
    """One dataset. `filters` are h5py's keywords."""

    shape: tuple
    dtype: object = "<f4"
    chunks: tuple | None = None
    filters: dict = dataclasses.field(default_factory=dict)
    attributes: dict = dataclasses.field(default_factory=dict)
    bits: int = 0  # Of each number, if the nbit filter is to keep only these.
    seed: int = 0
    inner_path = "x"  # Where `write` puts the values by default.

    def values(self, shape):
        return values(shape, self.dtype, self.seed)

    @property
    def bytes(self):
        return math.prod(self.shape) * np.dtype(self.dtype).itemsize

    def create(self, file, name, shape):
        stored = h5py.h5t.py_create(np.dtype(self.dtype), logical=True).copy()
        creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        if self.bits:
            stored.set_precision(self.bits)
            creation.set_filter(h5py.h5z.FILTER_NBIT)
        return file.create_dataset(
            name, shape, h5py.Datatype(stored), chunks=self.chunks, dcpl=creation, **self.filters
        )

    def write(self, path, name="x", stored=None):
        with h5py.File(path, "a") as file:
            dataset = self.create(file, name, self.shape)
            dataset.attrs.update(self.attributes)
            if not self.filters and not self.bits:
                return self.write_slabs(dataset)
            stored = stored or self.stored_chunks()
            for number, cell in enumerate(np.ndindex(*self.grid())):
                mask, chunk = stored[number % len(stored)]
                dataset.id.write_direct_chunk(np.multiply(cell, self.chunks).tolist(), chunk, mask)

    def grid(self):
        return [-(-extent // chunk) for extent, chunk in zip(self.shape, self.chunks, strict=True)]

    def write_slabs(self, dataset):
        step = self.chunks[0] if self.chunks else 1
        step *= max((4 << 20) * self.shape[0] // self.bytes // step, 1)
        slab = self.values((min(step, self.shape[0]), *self.shape[1:]))
        for first in range(0, self.shape[0], step):
            dataset[first : first + step] = slab[: self.shape[0] - first]

    def stored_chunks(self):
        """A few chunks go through the filters, and are then written many times."""
        chunk_bytes = math.prod(self.chunks) * np.dtype(self.dtype).itemsize
        # An odd number of them, so that neighbours differ along each axis of a grid of 2^n chunks.
        count = max((8 << 20) // chunk_bytes | 1, 5 if chunk_bytes < 32 << 20 else 1)
        count = min(count, 499, math.prod(self.grid()))
        with h5py.File(io.BytesIO(), "w") as file:
            dataset = self.create(file, "x", (count * self.chunks[0], *self.chunks[1:]))
            dataset[...] = self.values(dataset.shape)
            file.flush()
            origins = [(number * self.chunks[0], *[0] * len(self.chunks[1:])) for number in range(count)]
            return [dataset.id.read_direct_chunk(origin) for origin in origins]


@dataclasses.dataclass(frozen=True)
class Frames(Data):
    """A detector's frames of Poisson counts, whose mean sets how well they compress."""

    mean: float = 1

    def values(self, shape):
        counts = np.random.default_rng(self.seed).poisson(self.mean, PERIOD).astype(self.dtype)
        return np.resize(counts, shape)


class MaskedFrames(Frames):
    """Of a NeXus detector with gaps between its modules, hot pixels, and a few saturated ones."""

    inner_path = "x/data"
    SATURATION = 30_000
    GAP, HOT, NOT_BAD = 1, 16, 1 << 31  # Only the low 16 bits of a mask make a pixel missing.

    def mask(self):
        mask, draw = np.zeros(self.shape[1:], "u4"), np.random.default_rng(1)
        mask[np.arange(mask.shape[0]) % 550 >= 512] = self.GAP
        mask[:, np.arange(mask.shape[1]) % 1040 >= 1028] = self.GAP
        for bit in self.HOT, self.NOT_BAD:
            mask.flat[draw.integers(mask.size, size=300)] |= bit
        return mask

    def values(self, shape):
        frames, mask, top = super().values(shape), self.mask(), np.iinfo(self.dtype).max
        frames.flat[np.random.default_rng(2).integers(frames.size, size=3 * len(frames))] = top - 1
        frames[:, mask & self.HOT != 0] = 9000
        frames[:, mask & self.GAP != 0] = top
        return frames

    def write(self, path, name="x"):
        super().write(path, f"{name}/data")
        with h5py.File(path, "a") as file:
            file[name].attrs["NX_class"] = "NXdetector"
            file[name].update({"pixel_mask": self.mask(), "saturation_value": self.SATURATION})


class Fields(Data):
    """Daily temperatures of the sea, with the `_FillValue` on land, and packed as `attributes` say."""

    def values(self, shape):
        y, x = np.ogrid[: shape[1], : shape[2]]
        noise = np.random.default_rng(self.seed).standard_normal(shape, "f4")
        kelvin = 272 + 30 * np.sin(np.pi * y / shape[1]) + np.cos(x / 90) + 0.3 * noise
        stored = (kelvin - self.attributes.get("add_offset", 0)) / self.attributes.get("scale_factor", 1)
        is_land = np.sin(y / 40) + np.cos(x / 70) > 0.6
        return np.where(is_land, self.attributes["_FillValue"], stored).astype(self.dtype)


class Months(Fields):
    """Twelve netCDF files of such fields, beside `path`. The shape is that of the first month."""

    @property
    def bytes(self):
        return 12 * super().bytes

    def write(self, path, name="x"):
        import netCDF4

        path.touch()
        months = [path.with_name(f"month-{month + 1:02}.h5") for month in range(12)]
        with netCDF4.Dataset(months[0], "w") as file:
            for dimension, extent in zip(("time", "lat", "lon"), self.shape, strict=True):
                file.createDimension(dimension, extent)
                file.createVariable(dimension, "f8", dimension)[:] = np.arange(extent)
            storage = {"zlib": bool(self.filters), "chunksizes": self.chunks}
            fill = self.attributes["_FillValue"]
            fields = file.createVariable(name, self.dtype, tuple(file.dimensions), fill_value=fill, **storage)
            fields[:] = self.values(self.shape)
        for month in months[1:]:
            shutil.copy(months[0], month)
        for number, month in enumerate(months):
            with netCDF4.Dataset(month, "a") as file:
                file["time"].units = f"days since 2023-{number + 1:02}-01"


@dataclasses.dataclass(frozen=True)
class Virtual:
    """Frames from many files: one file after another, or dealt out in turn as parallel writers do."""

    part: Data
    files: int
    interleaved: bool = False
    inner_path = "x"

    @property
    def chunks(self):
        return self.part.chunks

    @property
    def filters(self):
        return self.part.filters

    @property
    def shape(self):
        return (self.files * self.part.shape[0], *self.part.shape[1:])

    @property
    def bytes(self):
        return self.files * self.part.bytes

    def write(self, path, name="x"):
        layout = h5py.VirtualLayout(self.shape, self.part.dtype)
        stored = self.part.filters and self.part.stored_chunks()
        frames = self.part.shape[0]
        for number in range(self.files):
            source = path.with_name(f"part-{number}.h5")
            self.part.write(source, name, stored)
            place = (
                np.s_[number :: self.files]
                if self.interleaved
                else np.s_[number * frames : (number + 1) * frames]
            )
            layout[place] = h5py.VirtualSource(source.name, name, self.part.shape)
        with h5py.File(path, "a") as file:
            file.create_virtual_dataset(name, layout)


@dataclasses.dataclass(frozen=True)
class Many:
    """A group of small datasets. The seed changes the values of the last."""

    count: int
    seed: int = 0
    inner_path, chunks, filters = "x", None, {}

    @property
    def bytes(self):
        return 64 * self.count

    def write(self, path, name="x"):
        row, space = values((16,), "f4"), h5py.h5s.create_simple((16,))
        with h5py.File(path, "a") as file:
            group = file.create_group(name)
            for number in range(self.count):
                dataset = h5py.h5d.create(group.id, b"run_%06d" % number, h5py.h5t.IEEE_F32LE, space)
                dataset.write(space, space, row + self.seed if number == self.count - 1 else row)

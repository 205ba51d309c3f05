"""The jobs other than sums, as a skilled user of h5py and NumPy would write them.

They do less than h5prism: they check no range, report no loss, make no histogram and write no file safely.
"""

import contextlib
import dataclasses
import functools
import io
import math
import os
import zlib
from pathlib import Path

import h5py
import numpy as np
from tiles import Reader, Source, cut, shared_arrays, slices


@dataclasses.dataclass(frozen=True)
class Job:
    """A job gives the `words` of h5prism's command, and can `run` each of its peer's `forms` on workers.

    A form with "pool" in its name gets a pool, and any other this process. The first is the reference. A
    result maps names to arrays, and `found` reads h5prism's from its reply or from the output file.
    """

    sources: tuple
    output: str  # The path of the output file, without a suffix.
    is_small: bool  # One process may beat a pool.
    has_gpu: bool

    def forms(self):
        return ["pool", *["tiles"] * self.is_small]

    def tolerance(self, _expected):
        """The error that h5prism may make, relative to each value."""
        return 0

    def found(self, _reply, names, _workers):
        with h5py.File(f"{self.output}.h5") as file:
            return {name: self.with_missing(file[name]) for name in names}

    @staticmethod
    def with_missing(dataset):
        values, mark = dataset[...], dataset.attrs.get("_FillValue")
        return values if mark is None else np.ma.array(values, mask=(values == mark) | np.isnan(values))

    def over_shares(self, function, workers, axis=None):
        with Reader(self.sources[0]) as reader:
            shares = reader.shares(workers.count, axis)
        return workers.map(function, [(share,) for share in shares])


class Stats(Job):
    def words(self):
        return ["stats", *self.sources]

    def tolerance(self, expected):
        with Reader(self.sources[0]) as reader:
            # NumPy rounds the magnitude of a complex64 to float32.
            return 0 if expected.dtype.kind in "iu" else 5e-7 if reader.dtype == "c8" else 1e-11

    def found(self, reply, names, _workers):
        return {name: reply["stats"][name] for name in names}

    def measure_share(self, share):
        rows = []
        with Reader(self.sources[0]) as reader:
            for _, tile in reader.tiles(share):
                x = np.abs(tile).ravel() if tile.dtype.kind == "c" else tile.ravel()
                wide = x.astype("f8")
                rows.append(
                    (x.size, np.count_nonzero(x == 0), x.min(), x.max(), np.einsum("i->", wide), wide @ wide)
                )
        return np.array(rows, "f8")

    def run(self, _form, workers):
        counts, zeros, lows, highs, totals, squares = np.vstack(
            self.over_shares(self.measure_share, workers)
        ).T
        count = int(counts.sum())
        mean = totals.sum() / count
        extremes = {"min": lows.min(), "max": highs.max()}
        moments = {"mean": mean, "std": math.sqrt(squares.sum() / count - mean**2)}
        return {"count": count, "zeros": int(zeros.sum()), **extremes, **moments}


class Compare(Job):
    def words(self):
        return ["compare", *self.sources]

    def tolerance(self, expected):
        return 0 if expected.dtype.kind in "iu" else 1e-11

    def found(self, reply, names, _workers):
        return {name: reply["comparison"][name] for name in names}

    def compare_share(self, share):
        rows = []
        with Reader(self.sources[0]) as first, Reader(self.sources[1]) as second:
            for (_, a), (_, b) in zip(first.tiles(share), second.tiles(share), strict=True):
                a = a.astype("f4") if a.dtype == "f2" else a
                mismatches, largest, squares = np.count_nonzero(a != b), 0, 0
                if mismatches:
                    error = np.subtract(a, b, dtype="f8").ravel()
                    largest, squares = max(error.max(), -error.min()), error @ error
                rows.append((a.size, mismatches, largest, squares))
        return np.array(rows, "f8")

    def run(self, _form, workers):
        counts, mismatches, largest, squares = np.vstack(self.over_shares(self.compare_share, workers)).T
        rms = math.sqrt(squares.sum() / counts.sum())
        return {"mismatches": int(mismatches.sum()), "max_abs_error": largest.max(), "rms_error": rms}


def checksum(source, box):
    if source.file.endswith(".npy"):
        return zlib.crc32(np.ascontiguousarray(np.load(source.file, mmap_mode="r")[slices(box)]))
    with Reader(source) as reader:
        return zlib.crc32(reader.read(box))


@dataclasses.dataclass(frozen=True)
class Convert(Job):
    """Workers write straight into the output's bytes. They return no result, so `found` reads theirs too."""

    to: str
    compress: str = "none"
    order: tuple = (0, 1, 2)
    suffix = "h5"

    def words(self):
        options = [f"--to={self.to}", f"--compress={self.compress}", f"--output={self.path}::/y"]
        permute = [f"--permute={','.join(map(str, self.order))}"] * self.permutes
        return ["convert", *self.sources, *options, *permute]

    @property
    def path(self):
        return f"{self.output}.{self.suffix}"

    @property
    def permutes(self):
        return list(self.order) != sorted(self.order)

    def forms(self):
        return ["pool"] if self.compress == "gzip" else ["mapping pool", *["pool"] * (not self.permutes)]

    def layout(self):
        with Reader(Source(self.path, "y")) as reader:
            return reader.shape, reader.dtype

    def found(self, _reply, _names, workers):
        shape, dtype = self.layout()
        boxes = cut([range(extent) for extent in shape], (1,) * len(shape), 1 << 22)
        sums = workers.map(checksum, [(Source(self.path, "y"), box) for box in boxes])
        return {"shape": shape, "type": dtype.str, "checksums": sums}

    def create(self, shape):
        """Gives the place of the first value in the new file."""
        early = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        early.set_alloc_time(h5py.h5d.ALLOC_TIME_EARLY)
        with h5py.File(self.path, "w") as file:
            return file.create_dataset("y", shape, self.to, dcpl=early, fill_time="never").id.get_offset()

    def run(self, form, workers):
        with Reader(self.sources[0]) as reader:
            shape = tuple(reader.shape[axis] for axis in self.order)
        if self.compress == "gzip":
            filters = {"compression": "gzip", "compression_opts": 1, "shuffle": True}
            with h5py.File(self.path, "w") as file:
                dataset = file.create_dataset("y", shape, self.to, chunks=(1, *shape[1:]), **filters)
                for chunks in self.over_shares(self.compress_share, workers, 0):
                    for plane, chunk in chunks:
                        dataset.id.write_direct_chunk((plane, 0, 0), chunk)
        else:
            write = self.map_share if form == "mapping pool" else self.write_share
            # The middle axis stays in place when the axes are reversed, so both sides have long rows.
            self.over_shares(functools.partial(write, shape, self.create(shape)), workers, int(self.permutes))

    def compress_share(self, share):
        with Reader(self.sources[0]) as reader:
            return [
                (box[0][0], zlib.compress(plane.astype(self.to).reshape(-1, 1).view("u1").T.copy(), 1))
                for box, plane in reader.slabs(share, (1, *reader.shape[1:]), 1)
            ]

    def map_share(self, shape, offset, share):
        output = np.memmap(self.path, self.to, "r+", offset, shape).view(np.ndarray)
        with Reader(self.sources[0]) as reader:
            units = (reader.shape[0], 1, reader.shape[2]) if self.permutes else None
            for box, slab in reader.slabs(share, units):
                output[tuple(slices(box)[axis] for axis in self.order)] = slab.transpose(self.order)

    def write_share(self, shape, offset, share):
        with Reader(self.sources[0]) as reader, open(self.path, "r+b", buffering=0) as file:
            for box, slab in reader.slabs(share, (reader.units[0], *shape[1:])):
                converted = slab.astype(self.to, copy=False)
                os.pwrite(file.fileno(), converted, offset + box[0][0] * converted[0].nbytes)


class ExportArray(Convert):
    suffix = "npy"

    def words(self):
        return ["export", *self.sources, f"--output={self.path}"]

    def layout(self):
        array = np.load(self.path, mmap_mode="r")
        return array.shape, array.dtype

    def create(self, shape):
        return np.lib.format.open_memmap(self.path, "w+", self.to, shape).offset


@functools.lru_cache(1)
def parse_csv(text, dtype):
    return np.loadtxt(io.BytesIO(text), dtype, delimiter=",", skiprows=1)


class ExportTable(Job):
    def words(self):
        return ["export", *self.sources, f"--output={self.output}.csv"]

    def found(self, _reply, _names, _workers):
        with Reader(self.sources[0]) as reader:
            rows = parse_csv(Path(f"{self.output}.csv").read_bytes(), reader.dataset.dtype)
        return {name: rows[name] for name in rows.dtype.names}

    def format_share(self, share):
        with Reader(self.sources[0]) as reader:
            line = (
                b",".join(b"%s" if reader.dtype[n].kind == "S" else b"%r" for n in reader.dtype.names) + b"\n"
            )
            return b"".join(line % row for _, tile in reader.tiles(share) for row in tile.tolist())

    def run(self, _form, workers):
        with Reader(self.sources[0]) as reader, open(f"{self.output}.csv", "wb") as file:
            file.write(",".join(reader.dtype.names).encode() + b"\n")
            file.writelines(self.over_shares(self.format_share, workers))


@dataclasses.dataclass(frozen=True)
class Contract(Job):
    """The pools share out the first mode of the result, which must be that of the first operand too."""

    expression: str

    def words(self):
        return ["contract", self.expression, *self.sources, f"--output={self.output}.h5::/y"]

    def forms(self):
        return ["float64 pool", "pool", "whole", *["CuPy"] * self.has_gpu]

    def tolerance(self, _expected):
        return 2e-5  # Thousands of positive terms are added in float32.

    def shared_result(self, form, readers):
        operands, result = self.expression.split("->")
        extents = dict(
            zip(operands.replace(",", ""), (n for each in readers for n in each.shape), strict=True)
        )
        dtype = np.promote_types(readers[0].dtype, "f8" if "float64" in form else "f4")
        return shared_arrays(f"{self.output}-shared", [(tuple(map(extents.get, result)), dtype)])[0]

    def contract_share(self, form, share):
        with Reader(self.sources[0]) as first, Reader(self.sources[1]) as second:
            result = self.shared_result(form, (first, second))
            is_batched = self.expression.split(",")[1][0] == self.expression[0]
            other = None if is_batched else second.read().astype(result.dtype, copy=False)
            for box, slab in first.slabs(share, (1, *first.shape[1:]), 1 << 19):
                b = second.read((box[0], *second.box[1:])) if is_batched else other
                operands = (each.astype(result.dtype, copy=False) for each in (slab, b))
                result[slices(box)[0]] = np.einsum(self.expression, *operands, optimize=True)

    def run(self, form, workers):
        with Reader(self.sources[0]) as first, Reader(self.sources[1]) as second:
            if "pool" in form:
                self.over_shares(functools.partial(self.contract_share, form), workers, 0)
                return {"y": self.shared_result(form, (first, second))}
            operands = first.read(), second.read()
        if form == "whole":
            return {"y": np.ascontiguousarray(np.einsum(self.expression, *operands, optimize=True))}
        import cupy

        return {"y": cupy.asnumpy(cupy.einsum(self.expression, *map(cupy.asarray, operands)), order="C")}


class OverGroups(Job):
    """Each worker opens a share of the datasets in each group, and describes them."""

    def forms(self):
        return ["pool"]

    def visit_share(self, names):
        with contextlib.ExitStack() as stack:
            groups = [stack.enter_context(h5py.File(s.file, locking=False))[s.name] for s in self.sources]
            return [self.describe(name, *(h5py.h5d.open(g.id, name) for g in groups)) for name in names]

    def visit(self, workers):
        names = []
        with h5py.File(self.sources[0].file, locking=False) as file:
            group = file[self.sources[0].name]
            group.id.links.iterate(names.append)
        size = -(-len(names) // workers.count)
        shares = [(names[first : first + size],) for first in range(0, len(names), size)]
        return [row for rows in workers.map(self.visit_share, shares) for row in rows]


class List(OverGroups):
    def words(self):
        return ["ls", *self.sources]

    def found(self, reply, _names, _workers):
        return {
            "paths": [o["path"] for o in reply["objects"]],
            "shapes": [o["shape"] for o in reply["objects"]],
        }

    def describe(self, name, dataset):
        return f"/{self.sources[0].name}/{name.decode()}", dataset.shape, dataset.dtype.name

    def run(self, _form, workers):
        paths, shapes, _ = zip(*self.visit(workers), strict=True)
        return {"paths": paths, "shapes": shapes}


class CompareGroups(OverGroups):
    words, found = Compare.words, Compare.found

    def describe(self, _name, *datasets):
        a, b = arrays = [np.empty(dataset.shape, dataset.dtype) for dataset in datasets]
        for dataset, array in zip(datasets, arrays, strict=True):
            dataset.read(h5py.h5s.ALL, h5py.h5s.ALL, array)
        return np.count_nonzero(a != b)

    def run(self, _form, workers):
        return {"mismatches": sum(self.visit(workers))}


class Show(Job):
    """Of a table of structs, whose first field is an integer."""

    def words(self):
        return ["show", *self.sources]

    def forms(self):
        return ["plain"]

    def found(self, reply, _names, _workers):
        return {"shape": reply["shape"], "first": [int(row[0]) for row in reply["preview"]["rows"][:5]]}

    def run(self, _form, _workers):
        with h5py.File(self.sources[0].file, locking=False) as file:
            dataset = file[self.sources[0].name]
            rows = dataset[:10].tolist()
            str((dataset.dtype, dataset.id.get_storage_size(), dict(dataset.attrs), rows))
            return {"shape": dataset.shape, "first": [row[0] for row in rows[:5]]}

"""The inputs and jobs of the table. A seed changes the extents, so that nothing is tuned to them."""

import dataclasses
import functools
import math
import random

import hdf5plugin
import numpy as np
from flat_field import FlatField
from harness import CORES
from hdf5_tools import Diff, Repack
from inputs import EVENT, Data, Fields, Frames, Many, MaskedFrames, Months, Virtual
from peers import Compare, CompareGroups, Contract, Convert, ExportArray, ExportTable, List, Show, Stats
from reductions import Deviation, MeanOfMonths, Spectrogram
from sums import Sum
from tiles import MEMORY, Source

# They run in this order. "filters" are the other rows whose filters a GPU decodes.
GROUPS = "headline", "filters", "others", "huge"
SMALL_BYTES = 32 << 20
GZIP = {"shuffle": True, "compression": "gzip", "compression_opts": 4}
BITSHUFFLE = dict(hdf5plugin.Bitshuffle())
FILTERS = {
    "gzip": ("u2", {"compression": "gzip"}),
    "fletcher32": ("f4", {"fletcher32": True}),
    "lzf": ("u2", {"shuffle": True, "compression": "lzf"}),
    "szip": ("u2", {"compression": "szip"}),
    "scale-offset": ("i4", {"scaleoffset": 0}),
    "zstd": ("u2", {"shuffle": True, **hdf5plugin.Zstd()}),
    "lz4": ("u2", {"shuffle": True, **hdf5plugin.LZ4()}),
    "bitshuffle-LZ4": ("u2", BITSHUFFLE),
    "bitshuffle-zstd": ("u4", dict(hdf5plugin.Bitshuffle(cname="zstd"))),
    "Blosc": ("f4", dict(hdf5plugin.Blosc())),
    "Blosc2": ("u2", dict(hdf5plugin.Blosc2())),
    "bzip2": ("u2", dict(hdf5plugin.BZip2())),
    "zfp": ("f4", dict(hdf5plugin.Zfp(accuracy=0.01))),
}
TYPES = {
    "bool": "?",
    "int8": "i1",
    "uint16": "u2",
    "int32": "i4",
    "int64": "i8",
    "float16": "f2",
    "float64": "f8",
    "complex64": "c8",
    "complex128": "c16",
    "cint16": [("re", "i2"), ("im", "i2")],
    "big-endian int16": ">i2",
    "big-endian float64": ">f8",
}


def gpu_decodes(filters):
    return filters.get("compression") == "gzip" or any(
        filters == FILTERS[name][1] for name in ("fletcher32", "lz4", "bitshuffle-LZ4", "Blosc")
    )


@dataclasses.dataclass(frozen=True)
class Case:
    kind: str  # The command.
    title: str
    inputs: list
    job: object  # A class of peers.Job, with any further fields bound.
    field: str = ""
    index: str = ""
    cold: bool = False
    memory: int = 0
    chosen_group: str = ""

    @property
    def name(self):
        return f"{self.kind}: {self.title}"

    @property
    def bytes(self):
        return sum(data.bytes for data in self.inputs)

    @property
    def has_gpu_filters(self):
        return all(gpu_decodes(data.filters) for data in self.inputs)

    @property
    def group(self):
        return self.chosen_group or ("filters" if self.has_gpu_filters else "others")

    def make_job(self, paths, output, has_gpu):
        sources = tuple(
            Source(str(path), data.inner_path, self.field, self.index, data.chunks)
            for path, data in zip(paths, self.inputs, strict=True)
        )
        takes_one_plane = self.index and not all(":" in entry for entry in self.index.split(","))
        return self.job(sources, output, bool(self.bytes <= SMALL_BYTES or takes_one_plane), has_gpu)


def prime_from(number):
    return next(n for n in range(number, 2 * number + 3) if all(n % d for d in range(2, math.isqrt(n) + 1)))


class Cases:
    """At a scale of 1, an ordinary input has 64 MiB for each core."""

    def __init__(self, scale, seed):
        self.scale, self.seed = scale, seed
        self.unit = int(scale * CORES * 2**26)

    def fewer(self, count):
        """For the inputs whose cost lies in their number of objects, which no scale makes larger."""
        return max(int(count * min(self.scale, 1)), 4)

    def near(self, *extents):
        """Primes within a fifth of them."""
        draw = random.Random(f"{self.seed} {extents}")
        return tuple(prime_from(int(extent * draw.uniform(0.8, 1.2))) for extent in extents)

    def data(self, rest=None, dtype="f4", units=1, chunks=None, filters=None, **more):
        """As many planes of `rest` as make up the size."""
        rest = self.near(250, 500) if rest is None else rest
        count = int(self.unit * units) // (math.prod(rest) * np.dtype(dtype).itemsize)
        return Data((max(count, chunks[0] if chunks else 1), *rest), dtype, chunks, filters or {}, **more)

    def frames(self, dtype, filters, units=1):
        return self.data(self.near(400, 500), dtype, units, (4, 128, 256), filters)

    def detector(self, kind=Frames, frame=(2048, 2048), dtype="u2", mean=0.14, share=1):
        count = max(int((512 if CORES >= 8 else 192) * self.scale * share), 4)
        return kind((count, *frame), dtype, (1, *frame), BITSHUFFLE, mean=mean)

    def cube(self, *more):
        return Data((int((1024 if CORES >= 8 else 640) * self.scale ** (1 / 3)),) * 3, *more)

    @staticmethod
    def sum(title, data, axes="each", op="sum", **more):
        return Case("sum", title, [data], functools.partial(Sum, axes=axes, op=op), **more)

    def headlines(self):
        eiger = 2162, 2068
        for title, data in {
            "uint16 frames, bitshuffle-LZ4 at 12:1": self.detector(),
            "uint16 frames, bitshuffle-LZ4 at 4:1": self.detector(mean=4.5),
            "masked uint16 frames, bitshuffle-LZ4": self.detector(MaskedFrames, eiger, mean=0.5, share=0.5),
            "masked uint32 frames, bitshuffle-LZ4": self.detector(MaskedFrames, eiger, "u4", 0.5, 0.5),
            "uint16 cube, shuffle and gzip": self.cube("u2", (64,) * 3, GZIP),
        }.items():
            yield self.sum(title, data, chosen_group="headline")

    def climate(self):
        grid = 721, 1440  # A quarter of a degree.
        packing = {"_FillValue": np.int16(-32767), "scale_factor": 0.001, "add_offset": 288.0}
        for title, dtype, attributes, axes in [
            ("mean over days of float32 fields, gzip", "f4", {"_FillValue": np.float32(-999)}, (0,)),
            ("mean of each day of packed fields, gzip", "i2", packing, (1, 2)),
        ]:
            days = max(self.data(grid, dtype).shape[0], 4)
            yield self.sum(title, Fields((days, *grid), dtype, (1, *grid), GZIP, attributes), axes, "mean")

    def reductions(self):
        yield Case("sum", "deviation of uint16 frames", [self.data((1024, 1024), "u2", 4)], Deviation)
        frames = self.detector(frame=(1024, 1024), mean=4.5)
        yield Case("sum", "deviation of uint16 frames, bitshuffle-LZ4", [frames], Deviation)
        grid = (721, 1440) if CORES >= 8 else (361, 720)
        month, fill = (self.fewer(28), *grid), {"_FillValue": np.float32(-999)}
        for title, filters in ("", {}), (", gzip", GZIP):
            months = Months(month, "f4", (1, *month[1:]), filters, fill)
            yield Case("sum", f"mean over twelve monthly files{title}", [months], MeanOfMonths)
        yield Case("sum", "spectrogram of complex64", [self.data((), "c8", 2)], Spectrogram)
        samples = self.data((), "c8", 1, (1 << 16,), GZIP)
        yield Case("sum", "spectrogram of complex64, gzip", [samples], Spectrogram)

    def sizes(self):
        yield self.sum("1 KB", Data((4, 8, 8)))
        yield self.sum("1 MB", Data(self.near(50, 60, 80)))
        yield self.sum("16 MB", Data(self.near(150, 160, 170)))
        yield self.sum("float32 cube", self.cube())
        yield self.sum("five times `--memory`, gzip", self.frames("u2", GZIP), memory=self.unit // 5)
        yield self.sum("cold page cache", self.data(), cold=True)
        yield self.sum("cold page cache, gzip", self.frames("u2", GZIP), cold=True)
        huge = self.data(self.near(1000, 1000), units=1.1 * MEMORY * min(self.scale, 1) / self.unit)
        yield self.sum("larger than memory", huge, cold=True, chosen_group="huge")

    def shapes(self):
        yield self.sum("rank 1", self.data(()), "all")
        yield self.sum("rank 2", self.data(self.near(5000)))
        yield self.sum("rank 3", self.data())
        yield self.sum("rank 4", self.data(self.near(50, 70, 90)))
        yield self.sum("rank 5, axes 1 and 3", self.data(self.near(20, 14, 30, 40)), (1, 3))
        yield self.sum("rank 6, axes 0, 2 and 4", self.data(self.near(10, 12, 14, 10, 16)), (0, 2, 4))
        yield self.sum("rank 7, axes 2, 5 and 6", self.data((7, 5, 11, 3, 13, 7)), (2, 5, 6))
        yield self.sum("rank 8, axes 1, 3, 5 and 7", self.data((5, 7, 3, 11, 1, 7, 5)), (1, 3, 5, 7))
        yield self.sum("n x 3, axis 0", self.data((3,)), (0,))
        yield self.sum("n x 3, axis 1", self.data((3,), units=0.25), (1,))
        yield self.sum("3 x n, axis 0", Data((3, prime_from(self.unit // 48))), (0,))
        yield self.sum("1 x n x 1, total", Data((1, prime_from(self.unit // 4), 1)), "all")
        yield self.sum("uint8 video, axes 1 and 2", self.data((*self.near(480, 640), 3), "u1"), (1, 2))

    def types(self):
        for name, dtype in TYPES.items():
            yield self.sum(name, self.data(dtype=dtype))
        packed = self.data(dtype="i2", attributes={"scale_factor": 0.1, "_FillValue": np.int16(60)})
        yield self.sum("mean of packed int16 with missing values", packed, op="mean")
        yield self.sum("max of float32", self.data(), op="max")
        yield self.sum("max of uint16, axis 0", self.data(dtype="u2"), (0,), op="max")

    def parts(self):
        track = np.dtype([("flag", "u1"), ("weights", "f4", (8,)), ("time", "f8")])
        yield self.sum("struct field", self.data((), EVENT), "all", field="energy")
        yield self.sum(
            "struct field, gzip", self.data((), EVENT, chunks=(16384,), filters=GZIP), "all", field="time"
        )
        yield self.sum("array field, axis 0", self.data((), track), (0,), field="weights")
        yield self.sum("slice `[::2, ::2, ::2]`", self.data(), index="::2,::2,::2")
        yield self.sum("slice `[:, :, 5]`", self.data(), index=":,:,5")
        yield self.sum("slice `[:, 100, :]`", self.data(), index=":,100,:")
        yield self.sum("slice `[1:, 3::5, 7::3]`, gzip", self.frames("u2", GZIP), index="1:,3::5,7::3")

    def chunks(self):
        yield self.sum("4 KiB chunks", self.data(chunks=(4, 16, 16)))
        yield self.sum(
            "4 KiB chunks, gzip", self.data(dtype="u2", units=0.5, chunks=(8, 16, 16), filters=GZIP)
        )
        yield self.sum("1 MiB chunks", self.data(chunks=(16, 128, 128)))
        yield self.sum("a chunk for each row", self.data((4001,), chunks=(1, 4001)))
        large = (4, self.fewer(4096), 8192)
        few = Data((4 * max(CORES // 2, 2), *large[1:]), "u2", large, {**GZIP, "compression_opts": 1})
        yield self.sum("a few very large chunks, gzip", few, (1, 2))
        yield self.sum("64-byte chunks", Data((self.fewer(4000), 4000), chunks=(4, 4)))
        for name, (dtype, filters) in FILTERS.items():
            yield self.sum(name, self.frames(dtype, filters, 1 / 8 if name == "bzip2" else 1))
        yield self.sum("nbit, 12 of 16 bits", dataclasses.replace(self.frames("u2", {}, 1 / 8), bits=12))

    def virtual(self):
        frame = self.near(514, 1030)
        detector = self.data(frame, "u2", 1 / 16, (1, *frame), BITSHUFFLE)
        yield self.sum("virtual, 16 files of bitshuffle-LZ4", Virtual(detector, 16))
        yield self.sum("virtual, interleaved bitshuffle-LZ4", Virtual(detector, 16, interleaved=True))
        files = self.fewer(500)
        small = self.data(self.near(100, 120), units=1 / files)
        yield self.sum("virtual, many contiguous files", Virtual(small, files))

    def measures(self):
        for title, data in {
            "float32": self.data(),
            "int64": self.data(dtype="i8"),
            "complex64": self.data(dtype="c8"),
            "uint16, gzip": self.frames("u2", GZIP),
            "uint16 frames, bitshuffle-LZ4": self.detector(share=0.25),
        }.items():
            yield Case("stats", title, [data], Stats)
        half, gzip, frames = self.data(units=0.5), self.frames("u2", GZIP, 0.5), self.detector(share=0.125)
        for title, pair in {
            "equal float32": [half, dataclasses.replace(half, attributes={"copy": 1})],
            "float16 with float32": [dataclasses.replace(half, dtype="f2"), half],
            "uint16, gzip": [gzip, dataclasses.replace(gzip, seed=1)],
            "uint16 frames, bitshuffle-LZ4": [frames, dataclasses.replace(frames, seed=1)],
        }.items():
            yield Case("compare", title, pair, Compare)
        count = self.fewer(5000)
        yield Case("compare", "groups of small datasets", [Many(count), Many(count, seed=1)], CompareGroups)

    def writes(self):
        for title, data, options in [
            ("float32 to float16", self.data(), {"to": "float16"}),
            ("float64 to float32", self.data(dtype="f8"), {"to": "float32"}),
            ("uint16 to float32", self.data(dtype="u2", units=0.5), {"to": "float32"}),
            ("gzip uint16 to float32", self.frames("u2", GZIP, 0.5), {"to": "float32"}),
            ("uint16 to gzip", self.data(dtype="u2", units=0.25), {"to": "uint16", "compress": "gzip"}),
            ("float32, axes reversed", self.data(units=0.5), {"to": "float32", "order": (2, 1, 0)}),
        ]:
            yield Case("convert", title, [data], functools.partial(Convert, **options))
        to_npy = functools.partial(ExportArray, to="uint16")
        yield Case("export", "gzip uint16 to .npy", [self.frames("u2", GZIP, 0.5)], to_npy)
        yield Case("export", "structs to .csv", [self.data((), EVENT, 1 / 32)], ExportTable)

    def whole_files(self):
        plain = self.data(self.near(400, 500), "u2", 0.5, (4, 128, 256))
        for title, data, level in [
            ("uint16 to gzip 4", plain, 4),
            ("float32 to gzip 1", self.frames("f4", {}, 0.5), 1),
            ("structs to gzip 4", self.data((), EVENT, 0.5, (16384,)), 4),
            ("gzip chunks as they are", self.frames("u2", GZIP), 0),
        ]:
            yield Case("repack", title, [data], functools.partial(Repack, level=level), chosen_group="others")
        many = [Many(self.fewer(20_000), seed) for seed in (0, 1)]
        yield Case("repack", "many small datasets", many[:1], functools.partial(Repack, level=0))
        counts, floats = self.frames("u2", GZIP), self.frames("f4", GZIP)
        for title, pair in {
            "files of equal uint16, gzip": [counts, dataclasses.replace(counts, attributes={"copy": 1})],
            "files of unequal float32, gzip": [floats, dataclasses.replace(floats, seed=1)],
            "files of many small datasets": many,
        }.items():
            yield Case("compare", title, pair, Diff, chosen_group="others")

    def contractions(self):
        side = int(1500 * (self.unit / 2**27) ** (1 / 3))
        for expression, dtype, extents in [
            ("ik,kj->ij", "f4", self.near(side, side, side)),
            ("ijk,k->ij", "f4", self.data().shape),
            ("ijk,jl->ilk", "f4", (*self.data(units=0.5).shape, 31)),
            ("bsa,bsc->bac", "c8", (*self.data((273, 8), "c8", 0.5).shape, 4)),
        ]:
            operands = expression.split("->")[0]
            extent = dict(zip(dict.fromkeys(operands.replace(",", "")), extents, strict=True))
            inputs = [
                Data(tuple(extent[mode] for mode in modes), dtype, seed=number)
                for number, modes in enumerate(operands.split(","))
            ]
            job = functools.partial(Contract, expression=expression)
            yield Case("contract", f"`{expression}`" + ", complex64" * (dtype == "c8"), inputs, job)

    def flat_fields(self):
        frame = 1024, 1024
        for title, storage in {"contiguous": (), "bitshuffle-LZ4": ((1, *frame), BITSHUFFLE)}.items():
            inputs = [
                Frames((self.fewer(count), *frame), "u2", *storage, mean=mean, seed=mean)
                for count, mean in ((128 * CORES, 900), (10, 100), (10, 2000))
            ]
            yield Case("sum", f"mean of a flat-fielded scan, {title}", inputs, FlatField)

    def browsing(self):
        yield Case("ls", "a group of many datasets", [Many(self.fewer(100_000))], List)
        yield Case("show", "a table of structs", [self.data((), EVENT, 1 / 8, chunks=(16384,))], Show)

    def all(self):
        sums = self.headlines, self.climate, self.sizes, self.shapes, self.types, self.parts, self.chunks
        for cases in (
            *sums,
            self.virtual,
            self.reductions,
            self.measures,
            self.writes,
            self.whole_files,
            self.contractions,
            self.browsing,
        ):
            yield from cases()
        yield from self.flat_fields()

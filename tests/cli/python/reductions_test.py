"""The standard deviation, the root mean square, the median and the count, against NumPy."""

import unittest
import warnings

import h5py
import numpy as np
from cli_case import CliCase, OnGpu, put

OPS = ["std", "rms", "median", "count"]


def expected(op, values, axes):
    """Of a masked array. A cell with no value left is NaN."""
    wide = values.astype(np.complex128 if values.dtype.kind == "c" else np.float64)
    gaps = np.ma.getmaskarray(values)
    if op == "count":
        return (~gaps).sum(axes)
    present = np.where(gaps, np.nan, wide.data)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if op == "rms":
            result = np.sqrt(np.nanmean(np.abs(present) ** 2, axes))
        else:
            result = (np.nanstd if op == "std" else np.nanmedian)(present, axes)
    return np.where((np.isnan(wide.data) & ~gaps).any(axes), np.nan, result)


class Reductions(CliCase):
    def reduced(self, op, axes, *options):
        words = ["--op", op, "--axis", ",".join(map(str, axes)), "-o", "out.h5::/r", "--force", *options]
        self.succeed("sum", "in.h5::/x", *words)
        with h5py.File("out.h5") as file:
            return file["r"][()]

    def check(self, op, values, axes, *options):
        np.testing.assert_allclose(
            self.reduced(op, axes, *options),
            expected(op, np.ma.asarray(values), tuple(axes)),
            rtol=0 if op in ("median", "count") else 1e-11,
            err_msg=f"{op} of {values.dtype}{values.shape} over {axes} {options}",
        )

    def test_random_arrays_agree_with_numpy(self):
        random = np.random.default_rng(17)
        types = ["u1", "i2", "u2", "i4", "i8", "f2", "f4", ">f8", "c8", "c16"]
        for trial in range(80):
            dtype, op = np.dtype(types[trial % 10]), OPS[trial // 10 % 4]
            if dtype.kind == "c" and op == "median":
                continue
            shape = random.choice([1, 2, 5, 18, 70], random.integers(1, 5))
            shape[0] = min(shape[0], 18) if len(shape) == 4 else shape[0] * random.choice([1, 9])
            values = random.uniform(1, 100, shape) + (
                1j * random.normal(size=shape) if dtype.kind == "c" else 0
            )
            values = values.astype(dtype)
            axes = list(random.permutation(len(shape))[: random.integers(1, len(shape) + 1)])
            options = ["--memory", "1M"] * int(random.integers(2))
            gaps = random.random(shape) < random.choice([0.02, 0.7])
            way = random.choice(["plain", "fill", "nan", "skip"])
            stored, attributes = values.copy(), {}
            if way == "fill" and dtype.kind != "c":
                stored[gaps] = 0
                values, attributes = np.ma.array(values, mask=gaps), {"_FillValue": dtype.type(0)}
            elif way != "plain" and dtype.kind in "fc":
                stored[gaps] = np.nan
                values = np.ma.array(stored, mask=gaps & (way == "skip"))
                options += ["--skip-nan"] * int(way == "skip")
            chunks = tuple(random.integers(shape // 3 + 1, shape + 1)) if trial % 3 else None
            with h5py.File("in.h5", "w") as file:
                file.create_dataset("x", data=stored, chunks=chunks).attrs.update(attributes)
            self.check(op, values, axes, *options)

    def test_a_small_spread_about_a_large_mean_keeps_its_digits(self):
        noise = np.random.default_rng(1).normal(size=(3000, 70)).round(3)
        with h5py.File("in.h5", "w") as file:
            values = put(file, "x", 1e9 + noise)[()]
        for axes in ([0], [1], [0, 1]):
            np.testing.assert_allclose(self.reduced("std", axes), (values - 1e9).std(tuple(axes)), rtol=1e-7)

    def test_16_bit_counts_near_one_another_and_far_apart(self):
        random = np.random.default_rng(5)
        for low, high in (60000, 60100), (0, 8191), (0, 8193), (0, 65535):
            values = random.choice([low, high], (131, 40)).astype("u2")
            values[0], values[:, 0] = low, [low] + [high] * 130
            with h5py.File("in.h5", "w") as file:
                put(file, "x", values)
            self.check("std", values, [0])
            self.check("rms", values, [0])

    def test_equal_values_have_no_deviation(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "x", np.full((300, 70), 0.1))
        self.assertEqual(self.sum("in.h5::/x", "--op", "std"), [0])

    def test_large_compressed_frames(self):
        values = np.random.default_rng(2).integers(0, 9, (21, 300, 500), dtype="u2")
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", data=values, chunks=(1, 300, 500), compression="lzf")
        for op, memory in [("std", "1G"), ("std", "4M"), ("median", "1G"), ("median", "4M")]:
            self.check(op, values, [0], "--memory", memory)
        self.succeed("sum", "in.h5::/x", "--op", "rms", "--each-axis", "-o", "each.h5::/r")
        with h5py.File("each.h5") as file:
            for axis in range(3):
                np.testing.assert_allclose(file[f"r/axis{axis}"], np.sqrt((values**2).mean(axis)))

    def test_a_median_of_more_values_than_the_memory_holds_is_exact(self):
        random = np.random.default_rng(3)
        for dtype, rows, memory in [("f8", 200_000, "1M"), ("f4", 200_001, "1M"), ("i2", 1_500_000, "1G")]:
            values = (random.normal(size=(rows, 3)) * 50).astype(dtype)
            values[: rows // 2, 0] = -3  # The two middle values then differ from their first bit on.
            values[rows // 2 :, 0] = 8
            values[::7, 1] = values[:, 2] = 999
            with h5py.File("in.h5", "w") as file:
                put(file, "x", values, _FillValue=values.dtype.type(999))
            for axes in ([0], [0, 1]):
                self.check("median", np.ma.masked_equal(values, 999), axes, "--memory", memory)

    def test_unwritten_storage_counts_as_its_fill_value(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", (10**6, 10**6), "f4", chunks=(10, 10), fillvalue=2)[0, 0] = 2 + 2**20
        self.assertAlmostEqual(self.sum("in.h5::/x", "--op", "std")[0], 2**20 / 10**6)
        self.assertEqual(self.sum("in.h5::/x", "--op", "count"), [10**12])
        self.assertEqual(self.sum("in.h5::/x"), [2 * 10**12 + 2**20])
        self.assertEqual(self.sum("=mask({in.h5::/x}, {in.h5::/x} == 2)", "--op", "mean"), [2 + 2**20])

    def test_no_values(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "x", np.zeros((0, 2)))
        for op in OPS:
            self.assertEqual(
                self.sum("in.h5::/x", "--op", op, "--axis", "0"), [0 if op == "count" else "nan"] * 2
            )

    def test_complex_values_have_a_median_only_of_a_part(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "x", [3 + 4j, 1, -12j])
        self.assertIn("no median", self.refuse("unsupported_datatype", "sum", "in.h5::/x", "--op", "median"))
        self.assertEqual(self.sum("in.h5::/x", "--op", "median", "--part", "abs"), [5])

    def test_a_unit_stays_only_where_it_holds(self):
        for units, kept in [("K", {"std", "rms", "median"}), ("days since 2000-01-01", {"median"})]:
            with h5py.File("in.h5", "w") as file:
                put(file, "x", [[1.0, 2], [4, 8]], units=units)
            for op in OPS:
                self.reduced(op, [0])
                with h5py.File("out.h5") as file:
                    self.assertEqual("units" in file["r"].attrs, op in kept, (units, op))


class ReductionsOnGpu(OnGpu, Reductions):
    pass


if __name__ == "__main__":
    unittest.main()

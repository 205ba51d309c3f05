"""Comparisons at the edges of types, of missing values, of structs and of results."""

import subprocess
import unittest

import h5py
import netCDF4
import numpy as np
from cli_case import CLI, CliCase, put

LONG = np.longdouble


def put_bits(group, name, datatype, patterns):
    """Stores 128-bit patterns, for types that NumPy lacks."""
    dataset = h5py.h5d.create(group.id, name.encode(), datatype, h5py.h5s.create_simple((len(patterns),)))
    raw = np.frombuffer(b"".join(pattern.to_bytes(16, "little") for pattern in patterns), "V16")
    dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, raw, mtype=datatype)


class CompareCase(CliCase):
    def compare(self, *words):
        return self.succeed("compare", *words)["comparison"]

    def arrays(self, a, b, *options):
        with h5py.File("x.h5", "w") as f:
            f["a"], f["b"] = a, b
        return self.compare("x.h5::/a", "x.h5::/b", *options)

    def files(self, fill, *options):
        """Compares the files that `fill(file, side)` makes for the sides 0 and 1."""
        for side, name in enumerate(["a.h5", "b.h5"]):
            with h5py.File(name, "w") as f:
                fill(f, side)
        return self.compare("a.h5", "b.h5", *options)


class EdgesOfTypes(CompareCase):
    def test_error_figures_hold_where_squares_would_not_fit(self):
        for scale in LONG("1e3000"), LONG("1e-3000"):
            found = self.arrays(np.array([3, 4.5], LONG) * scale, np.array([3, 4], LONG) * scale)
            self.assertAlmostEqual(found["evm"], 0.1, 12)
            self.assertAlmostEqual(found["snr_db"], 20, 10)

    def test_masked_integers_are_not_said_to_be_rounded(self):
        with h5py.File("x.h5", "w") as f:
            put(f, "a", [2**62 + 1, -9], "i8", _FillValue=np.int64(-9))
            put(f, "b", [2**62, 7], "u8", _FillValue=np.uint64(7))
        reply = self.succeed("compare", "x.h5::/a", "x.h5::/b")
        self.assertEqual((reply["comparison"]["mismatches"], reply["comparison"]["worst_error"]), (1, 1))
        self.assertNotIn("rounded", " ".join(reply["notes"]))

    def test_neighbours_differ_wherever_they_are_stored(self):
        for a, b in [
            (LONG("1e400"), LONG("2e400")),
            (LONG("1e-400"), np.float64(0)),
            (1 + LONG(2) ** -63, np.float32(1)),
            (np.clongdouble(1j) * (1 + LONG(2) ** -63), np.complex128(1j)),
            (np.int64(2**53 + 1), np.float64(2**53)),
            (np.uint64(2**63), np.int64(2**63 - 1)),
            (np.float64(5e-324), np.float32(0)),
            (np.float64(0.1), np.float32(0.1)),
        ]:

            def fill(f, side, pair=(a, b)):
                value = pair[side]
                f["array"] = np.array([1, value], value.dtype)
                f["rows"] = np.array([(1,), (value,)], [("x", value.dtype)])
                f.attrs["one"] = value

            found = [d for d in self.files(fill)["differences"] if d["aspect"] != "type"]
            self.assertEqual(
                [(d["path"], d["index"]) for d in found], [("array", [1]), ("rows/x", [1]), ("", None)]
            )
            self.assertTrue(all(d["value"] != d["reference"] for d in found), found)
            self.assertEqual(self.compare("a.h5::/array", "b.h5::/array")["worst_index"], [1])
            self.assertEqual(self.compare("a.h5", "a.h5")["mismatches"], 0)

    def test_128_bit_numbers_differ_in_their_last_bit(self):
        quad = h5py.h5t.IEEE_F64LE.copy()
        quad.set_size(16)
        quad.set_precision(128)
        quad.set_fields(127, 112, 15, 0, 112)
        quad.set_ebias(16383)
        integer = h5py.h5t.STD_I64LE.copy()
        integer.set_size(16)
        integer.set_precision(128)

        def fill(f, side):
            put_bits(f, "integer", integer, [7, 2**100 + 1 + side])
            put_bits(f, "quad", quad, [16383 << 112, (16383 << 112) + 1 + side])

        self.assertEqual([d["index"] for d in self.files(fill)["differences"]], [[1], [1]])
        self.assertEqual(self.compare("a.h5::/quad", "b.h5::/quad")["max_abs_error"], 2.0**-112)
        self.assertEqual(self.files(fill, "--atol", "1")["mismatches"], 0)

    def test_long_doubles_have_their_own_errors_and_difference(self):
        found = self.arrays([LONG("1.01e400"), LONG(1)], [LONG("1e400"), LONG(1)], "--rtol", "0.02")
        self.assertEqual(found["mismatches"], 0)
        self.assertAlmostEqual(found["snr_db"], 40, 9)
        self.arrays([1 + LONG(2) ** -60], [1.0], "-o", "out.h5::/d")
        with h5py.File("out.h5") as f:
            self.assertEqual(f["d"][0], 2.0**-60)

    def test_tolerances_hold_at_both_ends_of_the_range(self):
        for a, b, tight, loose in [
            (1.5e308, -1.5e308, "1.9", "2.1"),
            (1.5e308 + 1.4e308j, 1.5e308 + 1.5e308j, "0.04", "0.05"),
            (7 * 5e-324, 6 * 5e-324, "0.1", "0.17"),
        ]:
            self.assertEqual(self.arrays([a] * 99, [b] * 99, "--rtol", tight)["mismatches"], 99)
            self.assertEqual(self.arrays([a] * 99, [b] * 99, "--rtol", loose)["mismatches"], 0)
        found = self.arrays([1.5e308] + [0] * 99, [-1.5e308] + [0] * 99)
        self.assertAlmostEqual(found["rms_error"] / 3e307, 1, 12)
        self.assertAlmostEqual(found["evm"], 2, 12)

    def test_the_named_element_is_the_worst_that_fails(self):
        random = np.random.default_rng(5)
        b = 10 ** random.uniform(-3, 3, 50_000)
        a = b * (1 + np.where(b < 1, 0.01, 0.0009) * random.random(b.size))
        errors = np.where(np.isclose(a, b, rtol=1e-3, atol=0), 0, abs(a - b))
        found = self.arrays(a, b, "--rtol", "1e-3")
        self.assertEqual((found["worst_index"], found["worst_error"]), ([errors.argmax()], errors.max()))
        self.assertEqual(found["max_abs_error"], abs(a - b).max())
        (listed,) = self.files(lambda f, side: put(f, "v", (a, b)[side]), "--rtol", "1e-3")["differences"]
        self.assertEqual((listed["index"], float(listed["value"])), ([errors.argmax()], a[errors.argmax()]))


class Missing(CompareCase):
    def test_masked_values_compare_by_meaning_and_exactly(self):
        for types, first in (
            (("i8", "u8"), 2**60),
            (("i8", "i8"), 2**60),
            (("i2", "f8"), 9),
            (("f4", "f8"), 9),
        ):

            def fill(f, side, types=types, first=first):
                mark = np.array(1 + side, types[side])
                values = (first + np.arange(5000)).astype(types[side])
                values[::10] = mark
                values[[1501, 4001][side]] = [mark, first + 4002][side]
                put(f, "v", values, _FillValue=mark)

            self.files(fill)
            found = self.compare("a.h5::/v", "b.h5::/v", "-o", "out.h5::/d", "--force")
            self.assertEqual(
                [found[key] for key in ("mismatches", "missing", "first_mismatch", "last_mismatch")],
                [2, 501, [1501], [4001]],
            )
            expected = np.zeros(5000)
            expected[::10] = expected[1501] = np.nan
            expected[4001] = -1
            with h5py.File("out.h5") as f:
                np.testing.assert_array_equal(f["d"], expected)
            self.assertEqual(self.compare("a.h5", "b.h5")["differences"][0]["value"], "missing")


class Structs(CompareCase):
    def test_fields_agree_with_numpy_however_they_are_stored(self):
        random = np.random.default_rng(6)
        fields = [
            (f"f{i}", random.choice(["<f4", ">f8", "i1", ">u4", "i8"]), (2,) * (i % 3)) for i in range(40)
        ]
        a = np.zeros((30, 170), fields)
        b = np.zeros(a.shape, np.dtype(fields[::-1], align=True))
        expected = {}
        for name, _, _ in fields:
            a[name] = b[name] = random.integers(0, 50, a[name].shape)
            b[name] += (random.random(a[name].shape) < 3e-4) * random.integers(1, 9, a[name].shape).astype(
                "u1" if "u" in a[name].dtype.str else "i1"
            )
            errors = abs(a[name].astype("f8") - b[name])
            if (errors > 1).any():
                expected["rows/" + name] = (
                    (errors > 1).sum(),
                    list(np.unravel_index(errors.argmax(), errors.shape)),
                )
        for options in {}, dict(chunks=(7, 50), compression=1):

            def fill(f, side, options=options):
                f.create_dataset("rows", data=(a, b)[side], **(options if side else dict(chunks=(30, 3))))

            found = self.files(fill, "--atol", "1")["differences"]
            self.assertEqual({d["path"]: (d["mismatches"], d["index"]) for d in found}, expected)

    def test_slices_nested_fields_and_text_of_any_length(self):
        def fill(f, side):
            rows = np.zeros(9, [("name", h5py.string_dtype()), ("at", [("x", "f4"), ("y", "f4")], (2,))])
            rows["name"] = "long " * 100
            rows["name"][6] += "ab"[side]
            rows["at"]["y"][3, 1] = side
            f.create_dataset("rows", data=rows, chunks=(4,), compression=1)

        place, name = self.files(fill)["differences"]
        self.assertEqual((place["path"], place["index"], name["index"]), ("rows/at/y", [3, 1], [6]))
        self.assertTrue(name["value"].endswith('long a"') and name["reference"].endswith('long b"'), name)
        (place,) = self.compare("a.h5::/rows/at[::-1, 1]", "b.h5::/rows/at[::-1, 1]")["differences"]
        self.assertEqual((place["path"], place["index"]), ("y", [5]))

    def test_unwritten_rows_count_without_being_read(self):
        def fill(f, side):
            rows = f.create_dataset("rows", (2**50,), [("x", "i4"), ("y", "f8")], chunks=(64,))
            rows[2**40] = (0, side)

        (found,) = self.files(fill)["differences"]
        self.assertEqual((found["path"], found["mismatches"], found["index"]), ("rows/y", 1, [2**40]))


class Results(CompareCase):
    def test_a_difference_keeps_its_axes_a_shared_unit_and_what_is_missing(self):
        with netCDF4.Dataset("x.nc", "w") as f:
            f.createDimension("lat", 4)
            f.createVariable("lat", "f8", ("lat",))[:] = [10, 20, 30, 40]
            for name, units, values in (
                ("a", "K", [1, 5, -9, 7]),
                ("b", "K", [1, 2, 3, 3]),
                ("c", "mK", [0] * 4),
            ):
                variable = f.createVariable(name, "i2", ("lat",), fill_value=-9)
                variable.units = units
                variable[:] = values
        self.compare("x.nc::/a[1:]", "x.nc::/b[1:]", "-o", "out.nc::/same")
        self.compare("x.nc::/c[1:]", "x.nc::/b[1:]", "-o", "out.nc::/other")
        with netCDF4.Dataset("out.nc") as f:
            self.assertEqual((f["same"].dimensions, f["other"].dimensions), (("lat",), ("lat",)))
            self.assertEqual(f["lat"][:].tolist(), [20, 30, 40])
            self.assertEqual((f["same"][:].tolist(), f["same"].units), ([3, None, 4], "K"))
            self.assertNotIn("units", f["other"].ncattrs())
        self.assertEqual(self.succeed("stats", "out.nc::/same")["stats"]["missing"], 1)

    def test_a_lone_dataset_is_listed_by_its_path(self):
        self.arrays([1, 2], [1, 2, 3])
        text = subprocess.run([CLI, "compare", "x.h5::/a", "x.h5::/b"], capture_output=True, text=True).stdout
        self.assertRegex(text, r"shape +/a +2 against 3")

    def test_the_recorded_command_does_not_count(self):
        with h5py.File("x.h5", "w") as f:
            f["v"] = [[1, 2], [3, 4]]
            f["row"] = [10.0, 20]
            f["row"].make_scale("row")
            f["v"].dims[0].attach_scale(f["row"])
        self.succeed("sum", "x.h5::/v", "--axis", "1", "-o", "one.h5::/r")
        self.succeed("sum", "x.h5::/v", "--axis", "-1", "-o", "two.h5::/r")
        self.assertEqual(self.compare("one.h5", "two.h5")["mismatches"], 0)
        with h5py.File("two.h5", "a") as f:
            del f["r"].attrs["h5prism_command"]
            f["r"].attrs["note"] = "other"
        (found,) = self.compare("one.h5", "two.h5")["differences"]
        self.assertEqual((found["attribute"], found["value"], found["reference"]), ("note", None, "other"))


if __name__ == "__main__":
    unittest.main()

"""The rules of the expression language, and expressions as the source of each command."""

import os
import pty
import re
import select
import shlex
import signal
import subprocess
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from cli_case import CLI, CliCase, put


class ExpressionCase(CliCase):
    def store(self, **arrays):
        """Each array gets its name in later expressions."""
        with h5py.File("in.h5", "w") as file:
            file.update(arrays)
        self.names = "".join(f"let {name} = {{in.h5::/{name}}}; " for name in arrays)

    def source(self, text):
        return "=" + getattr(self, "names", "") + text

    def values(self, text, *options):
        self.succeed("export", self.source(text), "-o", "out.npy", "--force", *options)
        return np.load("out.npy")

    def assert_values(self, text, expected, dtype=None):
        found = self.values(text)
        np.testing.assert_array_equal(found, np.array(expected, dtype), text)
        if dtype:
            self.assertEqual(found.dtype, dtype, text)

    def refusal(self, status, text):
        return self.refuse(status, "export", self.source(text), "-o", "refused.npy")


class Language(ExpressionCase):
    def test_precedence_is_pythons(self):
        for text in (
            "-2 ** 2",
            "2 ** -1",
            "2 ** 3 ** 2",
            "7 - 2 - 1 + 3 * 4 // 5 % 3",
            "1 + 2 << 3 & 0xff | 4 ^ 5",
            "-7 // 2 + -7 % 2 * 10 + 7.5 % -2",
            "not 1 > 2 and 3 == 3 or False",
            "1 < 2 <= 2 != 3",
            "1_000 * .5e-1 + (1 + 2j) * 3j / (2 - 1j)",
            "~5",
        ):
            self.assert_values(text, eval(text))

    def test_integers_widen_and_never_wrap(self):
        self.store(
            a=np.array([0, 65535], "u2"), b=np.array([-128, 127], "i1"), w=np.array([2**64 - 1, 2**63], "u8")
        )
        self.assert_values("a - a[::-1]", [-65535, 65535], "i4")
        self.assert_values("a * a * a * a", [0, 65535**4], "u8")
        self.assert_values("abs(b)", [128, 127], "i2")
        self.assert_values("b // -1", [128, -127], "i2")
        self.assert_values("~a", [65535, 0], "u2")
        self.assert_values("(a > 0) + (a > 1)", [0, 2], "u1")
        self.assert_values("w - w[::-1]", [2**63 - 1, 1 - 2**63], "i8")
        self.assert_values("w > b", [1, 1])
        self.assert_values("w == 18446744073709551614", [0, 0])
        self.assertEqual(self.sum(self.source("mask(w, w > 2 ** 63) + 1")), [2**63 + 1])
        for text in "w + 1", "w * w", "-w", "a ** 5", "b ** b", "sum(w)", "2 ** 64", "astype(a, 'int16')":
            self.refusal("value_out_of_range", text)
        self.assertFalse(os.path.exists("refused.npy"))

    def test_a_long_shift_to_the_right_leaves_only_the_sign(self):
        self.store(
            b=np.array([-128, 127, 127], "i1"),
            w=np.full(3, 2**64 - 1, "u8"),
            n=np.array([200, 64, 1], "u1"),
        )
        self.assert_values("b >> 70", [-1, 0, 0], "i1")
        self.assert_values("b >> n", [-1, 0, 63], "i8")
        self.assert_values("w >> 63", [1, 1, 1], "u8")
        self.assert_values("w >> n", [0, 0, 2**63 - 1], "u8")

    def test_integers_round_to_tens_exactly(self):
        self.store(b=np.array([-128, -25, -15, 5, 26, 127], "i1"), w=np.array([2**62 + 11, -(2**62) - 1]))
        self.assert_values("round(b, -1)", [-130, -20, -20, 0, 30, 130], "i2")
        self.assert_values("round(w, -1)", [round(2**62 + 11, -1), round(-(2**62) - 1, -1)], "i8")
        self.assert_values("round(w, -400)", [0, 0], "i8")

    def test_a_floored_quotient_of_zero_has_numpys_sign(self):
        x = np.array([0.0, -0.0, 1.0, -1.0])
        self.store(x=x)
        for text in "x // 3", "x // -3":
            np.testing.assert_array_equal(np.signbit(self.values(text)), np.signbit(eval(text)), text)

    def test_what_numpy_gives_as_truth_values_is_negated_as_such(self):
        x, b = np.arange(6).reshape(2, 3), np.array([True, True, False])
        self.store(x=x, b=b)
        for text in "~(x > 3).max(axis=0)", "~(x > 0).min(axis=0)", "~(b * (x > 0))", "~b.min()":
            self.assert_values(text, eval(text, {"x": x, "b": b}), "u1")
        self.assert_values("~[True, False]", [0, 1])
        self.assert_values("~max(mask(x > 3, ~b), axis=0)", [1, 0, np.nan])

    def test_floats_are_float32_where_the_operands_fit_it(self):
        self.store(**{dtype: np.ones(2, dtype) for dtype in ("u2", "i4", "f2", "f4", "f8", "c8")})
        for dtype, texts in {
            "f4": [
                "u2 / u2",
                "sqrt(u2)",
                "f4 * 1e-3 + 2 ** 40",
                "f2 + f2",
                "u2 * 0.5",
                "abs(c8)",
                "f4 * hann(2)",
            ],
            "f8": ["i4 / 2", "f4 + i4", "f4 * f8", "1 / 3", "u2 - mean(u2)", "hann(2)"],
            "c8": ["f4 * 2j", "c8 / u2", "complex(u2, f2)"],
            "c16": ["c8 * f8"],
            "f2": ["astype(f8, 'float16')"],
        }.items():
            for text in texts:
                self.assertEqual(self.values(text).dtype, dtype, text)

    def test_real_functions_are_right_to_the_last_digits(self):
        draw = np.random.default_rng(0)
        for dtype in "f4", "f8":
            limits = np.finfo(dtype)
            # The first block holds only usual numbers, which have quicker rules.
            usual = np.concatenate([draw.uniform(0.5, 2, 2048), 10 ** draw.uniform(-20, 11, 2048)])
            odd = [
                0,
                -0.0,
                np.inf,
                -np.inf,
                np.nan,
                limits.max,
                limits.smallest_subnormal,
                88.7,
                709.7,
                -740,
                1e15,
            ]
            x = np.concatenate([usual, draw.uniform(-100, 100, 2000), odd]).astype(dtype)
            self.store(x=x)
            wide = x.astype(np.longdouble)
            for name in (
                "log",
                "log10",
                "exp",
                "sqrt",
                "sin",
                "cos",
                "tan",
                "floor",
                "ceil",
                "round",
                "radians",
            ):
                with self.subTest(name=name, dtype=dtype), np.errstate(all="ignore"):
                    expected = getattr(np, name)(wide).astype(dtype)
                    found = self.values(f"{name}(x)")
                    np.testing.assert_allclose(found, expected, 3 * limits.eps, limits.smallest_subnormal)
            for text in (
                "x // x[::-1]",
                "x % x[::-1]",
                "x ** x[::-1]",
                "arctan2(x, x[::-1])",
                "minimum(x, x[::-1])",
            ):
                with self.subTest(text=text, dtype=dtype), np.errstate(all="ignore"):
                    expected = eval(text, vars(np) | {"x": x})
                    np.testing.assert_allclose(self.values(text), expected, 4 * limits.eps, limits.tiny)
        self.assert_values("log10(10.0 ** arange(-22, 23))", range(-22, 23))

    def test_the_sign_for_a_matrix_product_points_to_einsum(self):
        self.assertIn("einsum", self.refusal("invalid_expression", "[1, 2] @ [3, 4]"))

    def test_arctan2_of_zeros_and_infinities_has_numpys_signs(self):
        for dtype in np.float32, np.float64:
            limits = np.finfo(dtype)
            sizes = np.array([0, limits.smallest_subnormal, 0.42, 1, 3, limits.max, np.inf], dtype)
            x = np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])
            self.store(x=x)
            found, expected = self.values("arctan2(x[:, None], x)"), np.arctan2(x[:, None], x)
            np.testing.assert_allclose(found, expected, 2 * limits.eps, limits.smallest_subnormal)
            np.testing.assert_array_equal(np.signbit(found[:-1, :-1]), np.signbit(expected[:-1, :-1]))

    def test_complex_functions_agree_with_numpy(self):
        draw = np.random.default_rng(0)
        z = np.concatenate([draw.normal(0, 2, 400).view("c16"), [-4, 4, 3j, -3j]])
        self.store(z=z)
        names = "sqrt", "exp", "log", "log10", "sin", "cos", "tan", "angle", "abs", "conj", "round"
        for text in *(f"{name}(z)" for name in names), "z ** 3", "z ** -2", "z ** z[::-1]", "2 / z", "z != 4":
            np.testing.assert_allclose(self.values(text), eval(text, vars(np) | {"z": z}), 1e-13, 1e-15, text)
        np.testing.assert_allclose(self.values("z * 1e200 / (z[::-1] * 1e200)"), z / z[::-1], 1e-14)
        np.testing.assert_allclose(self.values("abs(z * 1e-200)"), abs(z) * 1e-200, 1e-14)

    def test_sequences_and_contractions_agree_with_numpy(self):
        a, b = np.arange(12.0).reshape(3, 4), np.arange(20.0).reshape(4, 5)
        self.store(a=a, b=b)
        for text in (
            "arange(5)",
            "arange(10, -7, -3)",
            "arange(3, 1)",
            "arange(0, 1, 0.3)",
            "hann(1) + hann(8)",
            "einsum('ij,jk', a, b)[::-1, 1] + 1",
            "einsum('ij,ij', a, a)",
            "a.T * [1, 2.5, 3]",
            "arange(a.shape[-1]) * a.sum(axis=0)",
        ):
            expected = eval(text, vars(np) | {"a": a, "b": b, "hann": np.hanning})
            np.testing.assert_allclose(self.values(text), expected, 1e-14, err_msg=text)

    def test_missing_values_spread_and_are_left_out_of_reductions(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "x", [[1, -9, 3], [4, -9, 0]], "i2", _FillValue=np.int16(-9))
        self.names = "let x = {in.h5::/x}; "
        self.assert_values("mean(x ** 0, axis=0)", [1, np.nan, 1])
        self.assert_values("where(isnan(x), 7, x)", [[1, 7, 3], [4, 7, 0]], "i4")
        self.assert_values("12 // x[1]", [3, np.nan, np.nan])
        self.assert_values("mean(x * 1j, axis=1)", [2j, 2j])
        self.assert_values("count(mask(x, x > 3))", 3)
        np.testing.assert_array_equal(self.values("x[0] + 1", "--raw"), [2, -8, 4])
        reply = self.succeed("sum", self.source("mask(x, x == 1)"))
        self.assertEqual(reply["results"][0]["values"], [7])
        self.assertIn("3 values are missing (_FillValue, masked by the expression)", reply["notes"][0])

    def test_an_error_names_its_place_and_its_cause(self):
        self.store(x=np.ones((3, 4)), z=np.ones(5, "c8"), t=np.array([b"a"]))
        for status, text, cause, place in (
            ("tensor_mismatch", "1 + x * z", "The shapes 3 x 4 and 5 do not broadcast", "x * z"),
            ("unsupported_datatype", "z < 1", "not complex64", "z < 1"),
            ("unsupported_datatype", "t + 1", "not numbers", "t"),
            ("invalid_expression", "x > 1 & x < 2", "(a > b) & (c < d)", "1 & x"),
            ("invalid_expression", "sqr(x)", "the closest name is sqrt(x)", "sqr(x)"),
            ("invalid_expression", "sum(x, axes=0)", "has no parameter 'axes'", "0"),
            ("invalid_expression", "x + y", "Nothing is named 'y'", "y"),
            ("bad_coordinates", "x[1, 40]", "Index 40 is outside axis 1", "40"),
            ("not_supported", "x[x > 0]", "use mask or where", "x > 0"),
            ("no_such_name", "2 * {in.h5::/é}", "/é", "{in.h5::/é}"),
        ):
            message = self.refusal(status, text)
            self.assertIn(cause, message)
            self.assertIn(
                f"(at character {self.source(text).rindex(place) + 1} of the expression: {place})", message
            )

    def test_what_would_take_for_ever_is_refused(self):
        doubling = "let x = arange(4); " + "let x = {}; " * 60 + "x"
        for text in (
            "(" * 50_000 + "1",
            "-" * 50_000 + "1",
            "arange(2)" + " + 1" * 20_000,
            "let x = arange(2); " + "let x = x + 1; " * 5000 + "x",
            doubling.format(*["x + x[::-1]"] * 60),
            doubling.format(*["0 < x < 2"] * 60),
            doubling.replace("arange(4)", "[1, 2]").format(*["x + x"] * 60),
            doubling.replace("arange(4)", "mask(arange(4) * 1j, [0, 1, 0, 0])").format(*["sum(x)"] * 60),
        ):
            self.refusal("limit_exceeded", text)
        constants = "=let x = 1; " + "let x = x * x; " * 3000 + "arange(2) + x"
        self.assertEqual(self.succeed("show", constants)["preview"]["rows"], [[1], [2]])

    def test_a_reduction_that_is_too_large_to_keep_is_not_computed_for_each_frame(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", (1000, 1_500_000), "u1", chunks=(1, 50_000))[0] = 1
        self.names = "let total = sum({in.h5::/x}, axis=0); "
        source = self.source("arange(64)[:, None] * total")
        for command in ["stats", source], ["export", source, "-o", "refused.npy"]:
            message = self.refuse("limit_exceeded", *command, "--memory=1M")
            self.assertIn("sum({in.h5::/x}, axis=0) is computed over and over", message)
            # A refusal that waited for the limit would count 16 times, and not the 64 that are to come.
            self.assertAlmostEqual(int(re.search(r"about (\d+) times", message)[1]), 64, delta=16)
        self.assertFalse(os.path.exists("refused.npy"))
        self.assertEqual(self.sum(source), [1_500_000 * sum(range(64))])
        self.assertEqual(self.sum(self.source("[1, 2, 3][:, None] * total"), "--memory=1M"), [9_000_000])
        self.assertEqual(self.sum(f"=({source[1:]})[[1, 63]]", "--memory=1M"), [1_500_000 * 64])

    def test_a_reduction_within_an_expression_shows_its_progress(self):
        # The result is one value of 8 bytes, so a total in MiB can only be the reduction's.
        for text in "sum(sin(arange(4e10)))", "einsum('i,i', sin(arange(4e10)), arange(4e10))":
            for command in ["stats"], ["export", "-o", "out.npy"]:
                self.assertRegex(self.progress_bar(*command, "=" + text), r"GiB")

    def progress_bar(self, *words):
        """What a long command first shows on a terminal. It is then interrupted."""
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen([CLI, *words], stdout=subprocess.DEVNULL, stderr=terminal) as process:
            os.close(terminal)
            shown = os.read(screen, 999) if select.select([screen], [], [], 30)[0] else b""
            process.send_signal(signal.SIGINT)
        return shown.decode()

    def test_missing_complex_values_stay_missing_in_a_file(self):
        self.store(z=np.array([1 + 2j, 3 + 4j, 6 + 8j], "c8"))
        masked = self.source("mask(z, [0, 1, 0])")
        for file in "out.h5", "out.nc", "out.mat":
            self.succeed("convert", masked, "-o", f"{file}::/z")
            self.assertEqual(self.sum(f"=count({{{file}::/z}})"), [2], file)
        self.assert_values("sum({out.h5::/z}[::-1])", 7 + 10j)
        self.assert_values("count(stack({out.h5::/z}, {out.nc::/z}))", 4)
        self.assertEqual(self.sum("=count({out.h5::/z})", "--raw"), [3])
        with netCDF4.Dataset("out.nc") as file:
            self.assertEqual(file["z"][2].tolist(), (6, 8))

        self.succeed("convert", "out.h5::/z", "--to", "complex128", "-o", "wide.h5::/z")
        self.assert_values("sum({wide.h5::/z})", 7 + 10j)
        for name, source in ("direct", masked), ("stored", "out.h5::/z"):
            self.succeed("convert", source, "--part", "imag", "-o", f"{name}.h5::/y")
            self.assertEqual(self.sum(f"{name}.h5::/y"), [10], name)

    def test_a_complex_nan_that_nothing_declares_missing_spreads(self):
        self.store(z=np.array([1j, np.nan]))
        self.succeed("convert", self.source("z * 2"), "-o", "out.h5::/z")
        self.assert_values("count({out.h5::/z})", 2)
        self.assert_values("count(einsum('i,j->ij', mask(z, [1, 0]), z))", 4)

    def test_unwritten_storage_costs_nothing(self):
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", (10**7, 10**7), "u1", chunks=(100, 100), fillvalue=2)[0, 0] = 5
        self.assertEqual(self.sum("={in.h5::/x} * 3 - 1"), [5 * 10**14 + 9])

    def test_large_compressed_frames_are_summed_in_bands(self):
        x = np.random.default_rng(0).integers(1, 99, (4, 400, 400), "u2")[np.arange(64) % 4]
        with h5py.File("in.h5", "w") as file:
            file.create_dataset("x", data=x, chunks=(1, 400, 400), compression="lzf")
        found = self.values("let x = {in.h5::/x}; mean(log(x / mean(x[:3], axis=0)), axis=0)")
        np.testing.assert_allclose(found, np.log(x[:4] / x[:3].mean(0)).mean(0), 0, 1e-14)


class Commands(ExpressionCase):
    def setUp(self):
        super().setUp()
        self.t = np.arange(24.0).reshape(4, 3, 2) + 270
        with netCDF4.Dataset("t.nc", "w") as file:
            for name, values, units in (
                ("time", [0, 1, 2, 3], "days since 2020-01-01"),
                ("lat", [10, 20, 30], "degrees_north"),
                ("lon", [5, 6], "degrees_east"),
            ):
                file.createDimension(name, len(values))
                file.createVariable(name, "f8", name)[:] = values
                file[name].units = units
            file.createVariable("t", "f8", ("time", "lat", "lon"))[:] = self.t
            file["t"].units = "K"
        self.names = "let t = {t.nc::/t}; "

    def test_axes_are_sliced_and_permuted_with_the_values_and_written(self):
        text = "(t - mean(t, axis=0))[[3, 0], ::-2, None].T"
        shown = self.succeed("show", self.source(text))
        self.assertEqual([axis["label"] for axis in shown["axes"]], ["lon", "", "lat", "time"])
        self.assertEqual((shown["axes"][3]["first_date"], shown["units"]), ("2020-01-04", "K"))
        self.succeed("convert", self.source(text), "-o", "out.nc::/y")
        with netCDF4.Dataset("out.nc") as file:
            self.assertEqual(file["y"].dimensions, ("lon", "dim_1", "lat", "time"))
            self.assertEqual((file["time"][:].tolist(), file["lat"][:].tolist()), ([3, 0], [30, 10]))
            self.assertEqual((file["y"].units, file["time"].units), ("K", "days since 2020-01-01"))
            np.testing.assert_array_equal(file["y"][:], (self.t - self.t.mean(0))[[3, 0], ::-2, None].T)

    def test_a_unit_stays_only_where_it_holds(self):
        for units, texts in {
            "K": ["abs(t - t[0])", "clip(t, 0, 280)", "where(t > 1, t, nan)", "mask(t, t > 1)", "max(t)"],
            "": [
                "t - 273.15",
                "t * 2",
                "t / t",
                "t > 0",
                "t + {t.nc::/lon}",
                "{t.nc::/time} - {t.nc::/time}[0]",
            ],
            "rad": ["angle(t)"],
        }.items():
            for text in texts:
                self.assertEqual(self.succeed("show", self.source(text))["units"], units, text)

    def test_frames_of_a_sampled_signal_have_times(self):
        self.succeed("sum", "=frames(sampled(arange(10), 4), 4, 3)", "--axis=1", "-o", "out.h5::/y")
        with h5py.File("out.h5") as file:
            time = file["y"].dims[0][0]
            self.assertEqual((file["y"][:].tolist(), time[:].tolist()), ([6, 18, 30], [0, 0.75, 1.5]))
            self.assertEqual(time.attrs["units"], "s")

    def test_every_command_takes_an_expression(self):
        source, x = self.source("t - 270"), self.t - 270
        self.assertEqual(self.succeed("ls", source)["objects"][0]["shape"], [4, 3, 2])
        self.assertEqual(self.succeed("show", source)["preview"]["rows"], x[0].tolist())
        self.assertEqual(self.succeed("stats", source)["stats"]["mean"], x.mean())
        self.assertEqual(
            self.succeed("compare", source, "=arange(24).reshape(4, 3, 2)")["comparison"]["mismatches"], 0
        )
        self.assertEqual(self.succeed("compare", "t.nc::/t", source)["comparison"]["mismatches"], 24)
        product = self.succeed("contract", "ijk,k->", source, "=[1, 2]")
        self.assertEqual(product["results"][0]["values"], [(x @ [1, 2]).sum()])
        self.succeed("export", self.source("mask(t[0], t[0] > 274)"), "-o", "out.csv")
        self.assertEqual(Path("out.csv").read_text().splitlines()[-2:], ["272,273", "274,"])

    def test_the_recorded_command_has_no_folders_and_runs_again(self):
        self.succeed("convert", f"=astype({{{os.getcwd()}/t.nc::/t}}, 'int16') // 2", "-o", "out.h5::/y")
        with h5py.File("out.h5") as file:
            words = shlex.split(file["y"].attrs["h5prism_command"])
        self.assertIn("=astype({t.nc::/t}, 'int16') // 2", words)
        os.remove("out.h5")
        subprocess.run([CLI, *words[1:]], check=True, capture_output=True)
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["y"], self.t // 2)

    def test_an_export_does_not_replace_one_of_its_inputs(self):
        os.rename("t.nc", "t.csv")
        self.refuse("invalid_argument", "export", "={t.csv::/t} + 1", "-o", "t.csv", "--force")


if __name__ == "__main__":
    unittest.main()

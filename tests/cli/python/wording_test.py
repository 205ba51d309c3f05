"""What the commands print for people: notes that agree with each other, and results that fit a line."""

import subprocess
import unittest

import h5py
import netCDF4
import numpy as np
from cli_case import CLI, CliCase, put


def printed(*words):
    return subprocess.run([CLI, *words], capture_output=True, encoding="utf-8").stdout


class Wording(CliCase):
    def store(self, name, values, dtype=None, file="f.h5", **attributes):
        with h5py.File(file, "a") as opened:
            put(opened, name, values, dtype, **attributes)
        return f"{file}::/{name}"

    def test_errors_name_what_the_user_gave(self):
        np.savez("z.npz", x=[1])
        self.assertIn("zip archive", self.refuse("not_hdf5", "show", "z.npz"))
        words = "convert", "=[0.5, 300]", "--to", "uint8", "-o", "b.h5::/x"
        self.assertIn("1 value of [0.5, 300] does not fit", self.refuse("value_out_of_range", *words))

    def test_notes_say_that_values_were_left_out_only_if_they_were(self):
        x = self.store("x", [1, -9, 3], "i2", _FillValue=np.int16(-9))
        self.assertEqual(
            self.succeed("sum", x)["notes"], ["1 value is missing (_FillValue) and was left out."]
        )
        self.assertEqual(self.succeed("sum", x + "[::2]")["notes"], [])
        self.assertEqual(self.succeed("compare", x, x)["notes"], ["Missing values are compared as NaN."])
        (note,) = self.succeed("contract", "i,i", x, x)["notes"]
        self.assertIn("cannot leave missing values out", note)

    def test_a_scaling_is_stated_without_its_neutral_terms(self):
        for formula, attributes in (
            ("stored * 0.5 (", {"scale_factor": 0.5}),
            ("stored + 3 (", {"add_offset": 3.0}),
            ("stored * 0.5 + 3 (", {"scale_factor": 0.5, "add_offset": 3.0}),
        ):
            source = self.store(f"x{len(formula)}", [1], "i2", **attributes)
            self.assertIn(formula, self.succeed("sum", source)["notes"][0])

    def test_a_matrix_is_rounded_only_to_keep_its_rows_on_one_line(self):
        values = np.random.default_rng(1).uniform(1, 9, (4, 8)).view("c16")
        source = self.store("z", values[None])
        heading, *rows = printed("sum", source, "--axis", "0").splitlines()
        self.assertEqual(heading, "complex128, 4 x 4, shown to 7 digits")
        shown = [[complex(cell) for cell in row.strip("[] ").split()] for row in rows]
        np.testing.assert_allclose(shown, values, rtol=5e-7)
        self.assertIn(repr(float(values[0, 0].real)), printed("sum", source + "[:, :, :2]", "--axis", "0"))

    def test_show_rounds_only_a_plane_that_is_too_wide(self):
        source = self.store("x", np.arange(1, 17).reshape(2, 8) / 7)
        self.assertRegex(printed("show", source), r"shown to 7 digits\n.*\n +0 +0.1428571 .* 1.142857\n")
        self.assertIn(repr(1 / 7), printed("show", source + "[:, :2]"))

    def test_compare_says_when_only_types_differ(self):
        self.store("x", [0.1], "f2", file="a.h5")
        self.store("x", [0.1], "f4", file="b.h5")
        self.assertRegex(
            printed("compare", "a.h5", "b.h5", "--rtol", "1e-3"), "type +/x .*\nOnly types differ"
        )
        self.assertNotIn("Only types", printed("compare", "a.h5", "b.h5"))

    def test_a_histogram_names_its_ends_and_its_scale(self):
        even = self.store("even", np.repeat(np.arange(64), 8), "u1")
        self.assertIn("█" * 64 + "\n           from 0 to 63\n", printed("stats", even))
        peaked = self.store("peaked", [*[0] * 9999, *np.repeat(np.arange(1, 64), 19)], "u1")
        self.assertRegex(printed("stats", peaked, "--range", "all"), "█▃{63}\n +from 0 to 63, .* log scale")

    def test_a_netcdf_dimension_without_coordinates_has_no_statistics(self):
        with netCDF4.Dataset("a.nc", "w") as file:
            file.createDimension("n", 3)
            file.createVariable("v", "f4", ["n"])[:] = 1, 2, 3
        rows = {row["path"]: row["stats"] for row in self.succeed("stats", "a.nc")["datasets"]}
        self.assertEqual((rows["/n"], rows["/v"]["mean"]), (None, 2))


if __name__ == "__main__":
    unittest.main()

"""CF coordinates, text and unlimited dimensions. The oracle is netCDF4-python, and cftime within it."""

import unittest

import h5py
import netCDF4
import numpy as np
from cli_case import CliCase, put

CALENDARS = [
    "standard",
    "gregorian",
    "proleptic_gregorian",
    "julian",
    "noleap",
    "365_day",
    "all_leap",
    "360_day",
]


def date_text(date):
    text = f"{'-' * (date.year < 0)}{abs(date.year):04}-{date.month:02}-{date.day:02}"
    seconds = date.second + date.microsecond / 1e6
    if date.hour or date.minute or seconds:
        text += f" {date.hour:02}:{date.minute:02}"
    return text + f":{seconds:09.6f}".rstrip("0").rstrip(".") if seconds else text


class Dates(CliCase):
    def dates(self, values, units, **attributes):
        with h5py.File("a.nc", "w") as f:
            put(f, "t", values, units=units, **attributes)
        return self.succeed("show", "a.nc::/t")["preview"].get("dates")

    def test_random_times_read_as_in_cftime(self):
        random = np.random.default_rng(1)
        for calendar in CALENDARS:
            for unit, reach in ("days", 900_000), ("hours", 10**6), ("seconds", 10**9):
                year, month, day, hour = random.integers([1, 1, 1, 0], [2100, 10, 29, 24])
                zone = random.choice(["", " UTC", " +05:30", " -08:00"])
                units = f"{unit} since {year}-{month}-{day} {hour}:15:00{zone}"
                values = random.integers(-reach, reach, (10, 8)) + random.choice([0, 0.5, 0.25], (10, 8))
                right = [
                    [date_text(date) for date in row] for row in netCDF4.num2date(values, units, calendar)
                ]
                self.assertEqual(self.dates(values, units, calendar=calendar), right, (units, calendar))

    def test_days_around_the_reform_and_leap_days(self):
        for calendar in CALENDARS:
            for start in "1582-09-30", "1900-02-25", "2000-02-25", "1500-02-25":
                days, units = np.arange(8)[None], f"days since {start}"
                right = [date_text(date) for date in netCDF4.num2date(days[0], units, calendar)]
                self.assertEqual(self.dates(days, units, calendar=calendar), [right], (units, calendar))

    def test_spellings_of_units(self):
        for units, value, right in [
            ("seconds since 1992-10-8 15:15:42.5 -6:00", 0, "1992-10-08 21:15:42.5"),
            ("Minutes since 2001-02-03T04:05:06Z", 1, "2001-02-03 04:06:06"),
            ("h since 2001-02-03 00:00 +0530", 0, "2001-02-02 18:30"),
            ("days since 1-1-1 0:0:0", 738_000 + 1 / 3, "2021-07-28 08:00"),
            ("nanoseconds since 1970-01-01", 1_700_000_000_000_000_123, "2023-11-14 22:13:20.000000123"),
            ("days since 2000-01-01", np.nan, None),
            ("days since 2000-01-01", 1e300, None),
        ]:
            self.assertEqual(self.dates([value], units), [[right]], units)
        self.assertEqual(self.dates([13], "months since 2000-01-01", calendar="360_day"), [["2001-02-01"]])

    def test_what_names_no_exact_date_stays_a_number(self):
        for units in (
            "months since 2000-1-1",
            "days since 2001-02-29",
            "days since 1582-10-10",
            "days since launch",
        ):
            self.assertIsNone(self.dates([1], units), units)
        self.assertIsNone(self.dates([1], "days since 2000-01-01", calendar="martian"))


class Variables(CliCase):
    def test_an_axis_gives_its_dates_bounds_and_direction(self):
        with netCDF4.Dataset("a.nc", "w") as f:
            for name, attributes in {
                "time": dict(units="days since 2000-02-01", calendar="noleap", bounds="cells"),
                "level": dict(units="hPa"),
                "depth": dict(units="m", positive="Down"),
                "odd": dict(units="Pa", positive="up"),
                "current": dict(units="pA"),
            }.items():
                f.createDimension(name, 3)
                f.createVariable(name, "f8", (name,)).setncatts(attributes)
                f[name][:] = [0, 14, 28]
            f.createDimension("two", 2)
            f.createVariable("cells", "f8", ("time", "two"))
            f.createVariable("v", "f4", ("time", "level", "depth", "odd", "current"))
        time, *others = self.succeed("show", "a.nc::/v[1:]")["axes"]
        self.assertEqual(
            [time[key] for key in ("first_date", "last_date", "calendar", "bounds")],
            ["2000-02-15", "2000-03-01", "noleap", "/cells"],
        )
        self.assertEqual([axis.get("positive") for axis in others], ["down", "down", None, None])

    def test_integer_times_keep_every_digit_beside_missing_ones(self):
        with netCDF4.Dataset("a.nc", "w") as f:
            f.createDimension("t", 3)
            f.createVariable("t", "i8", ("t",)).units = "nanoseconds since 1970-01-01"
            f["t"][:2] = [1_700_000_000_000_000_001, 1_700_000_000_000_000_002]
            f.createVariable("v", "f4", ("t",))
        (axis,) = self.succeed("show", "a.nc::/v")["axes"]
        self.assertEqual((axis["first_date"], axis.get("last_date")), ("2023-11-14 22:13:20.000000001", None))

    def test_characters_read_as_text(self):
        names = np.array(["Zürich".encode(), b"", b"Oslo", b"12345678"], "S8")
        with netCDF4.Dataset("a.nc", "w") as f:
            f.createDimension("station", 4)
            f.createDimension("length", 8)
            f.createVariable("name", "S1", ("station", "length"))[:] = names.view("S1").reshape(4, 8)
        self.assertEqual(self.succeed("show", "a.nc::/name")["text"], "Zürich\n\nOslo\n12345678")
        self.assertEqual(self.succeed("show", "a.nc::/name[2]")["text"], "Oslo")
        self.assertNotIn("text", self.succeed("show", "a.nc::/name", "--raw"))

    def test_a_short_variable_of_an_old_classic_file_has_the_length_of_its_dimension(self):
        with netCDF4.Dataset("a.nc", "w", format="NETCDF4_CLASSIC") as f:
            f.createDimension("t", None)
            f.createVariable("t", "f8", ("t",))[:5] = range(5)
            f.createVariable("v", "f4", ("t",))[:2] = [1, 2]
        with h5py.File("a.nc", "a") as f:
            self.assertEqual(f["v"].shape, (2,))
            for holder, name in (f, "_NCProperties"), (f["t"], "_Netcdf4Dimid"):
                holder.attrs.pop(name, None)
        with netCDF4.Dataset("a.nc") as f:
            self.assertEqual(self.succeed("show", "a.nc::/v")["shape"], list(f["v"].shape))

    def test_short_variables_have_the_length_of_their_dimensions(self):
        random = np.random.default_rng(2)
        kinds = [("f4", None), ("i2", None), (">f8", -9), ("u1", 200), ("i4", -9), ("f8", None)]
        with netCDF4.Dataset("a.nc", "w") as f:
            f.createDimension("t", None)
            f.createDimension("u", None)
            f.createVariable("t", "f8", ("t",), fill_value=-1)[:2] = [5, 6]
            f.createGroup("g").createVariable("longest", "i1", ("u", "t"))[:7, :9] = 1
            f.createVariable("words", str, ("t",))[0] = "first"
            for number, (dtype, fill) in enumerate(kinds):
                options = dict(
                    zlib=number % 2 == 0, chunksizes=(2, 3), endian="big" if ">" in dtype else "native"
                )
                v = f.createVariable(f"v{number}", dtype, ("t", "u"), fill_value=fill, **options)
                rows, columns = random.integers(1, 7, 2)
                if number < 5:
                    v[:rows, :columns] = random.integers(0, 99, (rows, columns))
        # netCDF misplaces the values of a variable that is short along two dimensions, so h5py reads them.
        with netCDF4.Dataset("a.nc") as f, h5py.File("a.nc") as stored:
            for name in (f"v{number}" for number in range(len(kinds))):
                right = np.full(f[name].shape, np.nan)
                right[tuple(map(slice, stored[name].shape))] = stored[name][...]
                for part in ":, :", "::-2, 5:0:-1", "1::3, ::2":
                    taken = right[
                        tuple(slice(*(int(n) if n else None for n in s.split(":"))) for s in part.split(", "))
                    ]
                    rows = self.succeed("show", f"a.nc::/{name}[{part}]")["preview"]["rows"]
                    np.testing.assert_array_equal(np.array(rows, float), taken, name + part)
                    self.succeed("export", f"a.nc::/{name}[{part}]", "-o", "v.npy", "--force")
                    np.testing.assert_array_equal(np.load("v.npy"), taken, name + part)
                self.assertEqual(
                    self.succeed("show", f"a.nc::/{name}", "--raw")["shape"], list(stored[name].shape)
                )
            self.assertEqual(
                [row[0] for row in self.succeed("show", "a.nc::/t")["preview"]["rows"]], f["t"][:].tolist()
            )
            words = self.succeed("show", "a.nc::/words")["preview"]["rows"]
            self.assertEqual(words, [["first"]] + [[""]] * 8)
        self.assertEqual([axis["scale"] for axis in self.succeed("show", "a.nc::/v0")["axes"]], ["/t", None])

    def test_plain_dimension_scales_lengthen_nothing(self):
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("t", data=np.arange(9), maxshape=(None,)).make_scale()
            f.create_dataset("v", data=[1, 2], maxshape=(None,)).dims[0].attach_scale(f["t"])
        self.assertEqual(self.succeed("show", "a.h5::/v")["shape"], [2])


if __name__ == "__main__":
    unittest.main()

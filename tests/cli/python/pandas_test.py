"""pandas' tables, in files that h5py writes in its layouts."""

import csv
import datetime
import os
import pickle
import unittest

import h5py
import numpy as np
from cli_case import CliCase
from pandas_layouts import Categories, pickled, write_fixed, write_fixed_series, write_table

CORPUS = os.environ.get("H5PRISM_CORPUS")
DAYS = np.array(["2000-01-01", "2000-01-02", "2000-01-04"], "M8[us]")
COLUMNS = {
    "a": np.array([1.5, np.nan, 3]),
    "größe cm": np.array([1, 2, 2**60 + 1]),
    "when": np.array(["1969-12-31T23:59:59.000000001", "NaT", "2021-02-03T04:05"], "M8[ns]"),
    "name": np.array(["x", None, "é, z"], object),
    "ok": np.array([True, False, True]),
    "took": np.array([90_061, 2, "NaT"], "m8[s]"),
    "table": np.array([4.0, 5, 6]),
}
ROWS = [
    ["2000-01-01 00:00:00", 1.5, 1, "1969-12-31 23:59:59.000000001", "x", "TRUE", "1 days 01:01:01", 4],
    ["2000-01-02 00:00:00", "nan", 2, None, None, "FALSE", "0 days 00:00:02", 5],
    ["2000-01-04 00:00:00", 3, 2**60 + 1, "2021-02-03 04:05:00", "é, z", "TRUE", None, 6],
]


class Touches:
    """Unpickling one makes a file."""

    def __reduce__(self):
        return open, ("touched", "w")


class Pandas(CliCase):
    def preview(self, source, *options):
        found = self.succeed("show", source, *options)["preview"]
        self.assertEqual(found["problems"], [])
        return found["columns"], found["rows"]

    def write_all_formats(self):
        with h5py.File("a.h5", "w") as f:
            write_fixed(f, "fixed", COLUMNS, DAYS, "day")
            write_table(f, "blocks", COLUMNS, DAYS, "day")
            write_table(f, "data_columns", COLUMNS, DAYS, "day", data_columns=True)
        return [f"a.h5::/{name}" for name in ("fixed", "blocks", "data_columns")]

    def test_a_table_shows_its_own_columns(self):
        for source in self.write_all_formats():
            self.assertEqual(self.preview(source), (["day", *COLUMNS], ROWS))
            self.assertEqual(self.preview(f"{source}[::-2]")[1], ROWS[::-2])
            self.succeed("export", source, "-o", "a.csv", "--force")
            with open("a.csv", encoding="utf-8") as file:
                texts = [["" if cell is None else str(cell) for cell in row] for row in ROWS]
                self.assertEqual(list(csv.reader(file)), [["day", *COLUMNS], *texts])

    def test_columns_are_sources(self):
        for source in self.write_all_formats():
            self.assertEqual(self.sum(f"{source}/größe cm"), [2**60 + 4])
            self.assertEqual(self.sum(f"{source}/table[1:]"), [11])
            self.assertEqual(self.sum(f"={{{source}/took}} * ~{{{source}/ok}}"), [2])
            self.assertEqual(self.succeed("stats", f"{source}/when")["stats"]["missing"], 1)
            self.succeed("export", f"{source}/when", "-o", "a.npy", "--force")
            np.testing.assert_array_equal(np.load("a.npy"), COLUMNS["when"])
            (axis,) = self.succeed("show", f"{source}/a[1:]")["axes"]
            self.assertEqual(
                (axis["label"], axis["first_date"], axis["last_date"]), ("day", "2000-01-02", "2000-01-04")
            )
            self.assertEqual(self.preview(f"{source}/took", "--raw")[1], [[90_061], [2], [-(2**63)]])
            self.refuse("unsupported_datatype", "sum", f"{source}/name")
            self.assertIn("größe cm, when", self.refuse("no_such_name", "sum", f"{source}/b"))
        self.assertEqual(self.succeed("show", "a.h5::/blocks/table", "--raw")["dtype"], "compound")
        self.assertEqual(self.succeed("show", "a.h5::/blocks", "--raw")["kind"], "group")

    def test_conditions_on_text_and_dates(self):
        for source in self.write_all_formats():
            for condition, kept in {
                "name == 'x'": [0],
                "name != 'x'": [2],
                "'2000-01-01 12:00' < day <= '2000-01-04'": [1, 2],
                "day == '2000-01-01 00:00:00.0000001' or when < '1970-01-01'": [0],
                "~ok | `größe cm` > 2": [1, 2],
                "isnan(when)": [1],
            }.items():
                found = self.succeed("show", f"{source}[where {condition}]")["preview"]
                self.assertEqual(
                    (found["indices"], found["rows"]), (kept, [ROWS[at] for at in kept]), condition
                )

    def test_categories(self):
        columns = {
            "size": Categories([2, -1, 0, 1], ["small", "medium", "large"]),
            "dose": Categories([1, 1, -1, 0], [10, 25]),
        }
        for data_columns in False, True:
            with h5py.File("a.h5", "w") as f:
                write_table(f, "t", columns, np.arange(4), data_columns=data_columns)
            rows = [[0, "large", 25], [1, None, 25], [2, "small", None], [3, "medium", 10]]
            self.assertEqual(self.preview("a.h5::/t"), (["index", "size", "dose"], rows))
            self.assertEqual(self.sum("a.h5::/t/dose"), [60])
            for query, kept in ("[sort size]", [2, 3, 0, 1]), ("[where size >= 'medium'][sort dose]", [3, 0]):
                self.assertEqual(self.preview(f"a.h5::/t{query}")[1], [rows[at] for at in kept])
            self.assertIn(
                "small, medium, large",
                self.refuse("invalid_argument", "show", "a.h5::/t[where size == 'big']"),
            )
        with h5py.File("a.h5", "w") as f:
            write_table(f, "t", {"size": Categories([5], ["small"])}, np.arange(1))
        self.assertIn("the code 5", self.refuse("damaged", "export", "a.h5::/t", "-o", "a.csv"))

    def test_categories_of_any_numbers(self):
        for labels in np.float64([1.5, -2]), np.float32([1.5, -2]), np.float16([1.5, -2]), np.int8([3, -2]):
            with h5py.File("a.h5", "w") as f:
                write_table(f, "t", {"x": Categories([1, -1, 0], labels)}, np.arange(3))
            self.assertEqual(self.preview("a.h5::/t/x")[1], [[labels[1]], [None], [labels[0]]])
            self.assertEqual(self.sum("a.h5::/t/x"), [labels.sum()])

    def test_categories_of_dates_in_a_time_zone(self):
        with h5py.File("a.h5", "w") as f:
            table = write_table(f, "t", {"x": Categories([2], DAYS)}, np.arange(1), data_columns=True)
            table["meta/x/meta"].attrs["info"] = pickled({"values": {"tz": "Europe/Paris"}})
        self.assertEqual(self.preview("a.h5::/t/x")[1], [["2000-01-04 00:00:00 UTC"]])

    def test_periods(self):
        for name, texts in {
            "YearEnd": ["1969", "2570"],
            "QuarterEnd": ["1969Q4", "2120Q1"],
            "MonthEnd": ["1969-12", "2020-01"],
            "Day": ["1969-12-31", "1971-08-24"],
            "Hour": ["1969-12-31 23:00:00", "1970-01-26 00:00:00"],
            "Week": [-1, 600],
        }.items():
            frequency = f"cpandas._libs.tslibs.offsets\n{name}\n(I1\nI00\ntR"
            with h5py.File("a.h5", "w") as f:
                index = write_fixed(f, "fixed", {"x": np.arange(2)}, np.array([-1, 600]))["axis1"]
                index.attrs.update(index_class="period", freq=np.bytes_(frequency + "."))
                table = write_table(f, "table", {"x": np.arange(2)}, np.array([-1, 600]))
                table.attrs["info"] = np.bytes_(f"(dVindex\n(dVfreq\n{frequency}ss.")
            for form in "fixed", "table":
                self.assertEqual(self.preview(f"a.h5::/{form}")[1], [[texts[0], 0], [texts[1], 1]])

    def test_odd_labels(self):
        stamp = "cpandas._libs.tslibs.timestamps\n_unpickle_timestamp\n(L{}L\nNNI{}\ntR".format
        with h5py.File("a.h5", "w") as f:
            write_fixed_series(f, "short", "Max.", np.array([datetime.date(2020, 3, 4)]), np.arange(1))
            for name, labels in {
                "twice": "Va\nVb\nVa\nVa_1\n",
                "dates": stamp(86_400, 7) + stamp(1500, 8) + stamp(-60 * 10**6, 9) + stamp(0, 10),
            }.items():
                group = write_table(f, name, {at: np.array([at]) for at in (3, 2, 1, 0)}, np.arange(1))
                group.attrs["non_index_axes"] = np.bytes_(f"((I1\n({labels}ltl.")
                group["table"].attrs["values_block_0_kind"] = np.bytes_(f"({labels}l.")
        self.assertEqual(self.preview("a.h5::/short"), (["index", "Max."], [[0, "2020-03-04"]]))
        self.assertEqual(self.preview("a.h5::/twice"), (["index", "a", "b", "a_2", "a_1"], [[0, 0, 1, 2, 3]]))
        self.assertEqual(
            self.preview("a.h5::/dates")[0],
            ["index", "1970-01-02", "1970-01-01 00:00:01.5", "1969-12-31 23:59", "1970-01-01"],
        )

    def test_series_and_indices(self):
        letters, numbers = np.array(["p", "q", "p"]), np.array([7, 7, 9])
        with h5py.File("a.h5", "w") as f:
            write_fixed_series(f, "named", "speed", numbers, letters)
            write_fixed_series(f, "plain", None, numbers, DAYS)
            write_table(f, "series", {"speed": numbers}, letters, data_columns=True, kind="series_table")
            write_fixed(f, "levels", {0: numbers * 2, 1: numbers / 2}, {"site": letters, "run": numbers})
            write_table(f, "pairs", {("power", "active"): numbers, "index": numbers / 2}, np.arange(3))
        for name in "named", "series":
            self.assertEqual(
                self.preview(f"a.h5::/{name}"), (["index", "speed"], [["p", 7], ["q", 7], ["p", 9]])
            )
        self.assertEqual(self.preview("a.h5::/plain/index")[1], [row[:1] for row in ROWS])
        names, rows = self.preview("a.h5::/levels[sort site]")
        self.assertEqual(
            (names, rows),
            (["site", "run", "0", "1"], [["p", 7, 14, 3.5], ["p", 9, 18, 4.5], ["q", 7, 14, 3.5]]),
        )
        self.assertEqual(self.preview("a.h5::/pairs")[0], ["index_1", "power/active", "index"])
        self.assertEqual(self.sum("a.h5::/pairs[where power.active > 8]/power/active"), [9])

    def test_no_pickle_is_run(self):
        with h5py.File("a.h5", "w") as f:
            write_fixed(f, "objects", {"x": np.array([Touches(), 2.5, -(2**40), True], object)}, np.arange(4))
            group = write_table(f, "names", {"x": np.arange(2.0)}, np.arange(2))
            group.attrs["info"] = group["table"].attrs["values_block_0_kind"] = pickled([Touches()])
        self.assertEqual(
            self.preview("a.h5::/objects/x")[1], [["<Python object>"], ["2.5"], [str(-(2**40))], ["True"]]
        )
        self.assertEqual(self.preview("a.h5::/names")[0], ["index", "column_1"])
        self.assertFalse(os.path.exists("touched"))

    def test_a_damaged_pickle_is_an_error(self):
        rng = np.random.default_rng(3)
        good = np.frombuffer(pickle.dumps(np.array([["ab"], [None], ["ab"]], object), 4), "u1")
        statuses = set()
        for _ in range(40):
            bad = good[: rng.choice([len(good), len(good), rng.integers(1, len(good))])].copy()
            bad[rng.integers(len(bad), size=2)] = rng.integers(256, size=2)
            with h5py.File("a.h5", "w") as f:
                write_fixed(f, "t", {"x": COLUMNS["name"]}, np.arange(3))["block0_values"][0] = bad
            statuses.add(
                self.reply("export", "a.h5::/t", "-o", "a.csv", "--force").get("error", {}).get("status")
            )
        self.assertEqual(statuses, {None, "damaged"})

    def test_a_malformed_table_stays_a_group(self):
        with h5py.File("a.h5", "w") as f:
            del write_fixed(f, "t", {"x": np.arange(3.0)}, np.arange(3))["axis0"]
            write_fixed(f, "u", {"x": np.arange(3.0)}, np.arange(2))
        for name in "tu":
            self.assertEqual(self.succeed("show", f"a.h5::/{name}")["kind"], "group")
            self.assertEqual(self.sum(f"a.h5::/{name}/block0_values"), [3])

    @unittest.skipUnless(CORPUS, "H5PRISM_CORPUS is not set")
    def test_a_file_of_python_2(self):
        name, path = f"{CORPUS}/pandas/energy_complex.h5", "/building1/elec/meter1"
        names, rows = self.preview(f"{name}::{path}")
        self.assertEqual(
            names[:3] + names[-1:], ["index", "power/active", "power/reactive", "energy/reactive"]
        )
        with h5py.File(name) as f:
            first = f[path]["table"][0]
        self.assertEqual(np.datetime64(rows[0][0]), np.datetime64(int(first["index"]), "ns"))
        self.assertEqual(rows[0][-2:], first["values_block_1"].tolist())


if __name__ == "__main__":
    unittest.main()

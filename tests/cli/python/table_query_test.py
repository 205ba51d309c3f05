"""Filtered and sorted rows, against NumPy."""

import csv
import os
import unittest

import h5py
import numpy as np
from cli_case import CliCase, put

KIND = h5py.enum_dtype({"PION": 0, "MUON": 1, "KAON": 7}, "u1")
ROW = [("id", "u4"), ("x", ">f8"), ("small", "f2"), ("wide", "i8"), ("tag", "S19"), ("kind", KIND)]
ROW += [("pos", [("y", "f4")]), ("w", "i2", (2,))]


def random_rows(rng, count):
    rows = np.zeros(count, ROW)
    rows["id"] = np.arange(count)
    rows["x"] = np.where(
        rng.random(count) < 0.1,
        rng.choice([np.nan, np.inf, -np.inf, 0.0, -0.0], count),
        rng.normal(size=count),
    )
    rows["small"] = rng.normal(size=count)
    rows["wide"] = rng.choice([-(2**63), 0, 2**63 - 100], count) + rng.integers(100, size=count)
    stems = rng.choice([b"", b"run", b"a long prefix ", b"a long prefix \xc3\xa9"], count)
    rows["tag"] = np.char.add(stems, rng.integers(300, size=count).astype("S3"))
    rows["kind"] = rng.choice([0, 1, 7], count)
    rows["pos"]["y"] = rng.random(count)
    rows["w"] = rng.integers(-5, 5, (count, 2))
    return rows


def stable_order(values, descending):
    """Equal values keep their order, and NaN comes last."""
    ranks = np.unique(values, return_inverse=True)[1].reshape(-1)
    return np.lexsort((-ranks if descending else ranks, values != values))


def columns_of(rows):
    plain = {name: rows[name] for name in ("x", "small", "wide", "tag", "kind")}
    return plain | {"`pos/y`": rows["pos"]["y"], "`w[1]`": rows["w"][:, 1]}


def conditions_on(rows):
    return {
        "": np.ones(len(rows), bool),
        "x > 0.5 & wide < 0": (rows["x"] > 0.5) & (rows["wide"] < 0),
        "kind == 'MUON' or not pos.y < 0.9": (rows["kind"] == 1) | ~(rows["pos"]["y"] < np.float32(0.9)),
        "'a long' < tag <= 'run2'": (rows["tag"] > b"a long") & (rows["tag"] <= b"run2"),
        'tag == "run7" | `w[0]` / 2 == -2': (rows["tag"] == b"run7") | (rows["w"][:, 0] == -4),
    }


class Queries(CliCase):
    def exported(self, source, *options):
        self.succeed("export", source, "-o", "out.npy", "--force", *options)
        return np.load("out.npy")

    def check_queries(self, rng, rows, *options):
        conditions = list(conditions_on(rows).items())
        for name, values in columns_of(rows).items():
            condition, kept = conditions[rng.integers(len(conditions))]
            for descending in False, True:
                query = (f"[where {condition}]" if condition else "") + f"[sort {'-' * descending}{name}]"
                wanted = np.flatnonzero(kept)[stable_order(values[kept], descending)]
                np.testing.assert_array_equal(self.exported(f"a.h5::/t{query}/id", *options), wanted, query)

    def test_rows_are_those_of_numpy(self):
        rng = np.random.default_rng(1)
        rows = random_rows(rng, 20_000)
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("t", data=rows, chunks=(1500,), compression="gzip")
        self.check_queries(rng, rows)
        for condition, kept in list(conditions_on(rows).items())[1:]:
            np.testing.assert_array_equal(
                self.exported(f"a.h5::/t[where {condition}]")["tag"], rows["tag"][kept]
            )
            self.assertEqual(self.sum(f"a.h5::/t[where {condition}]/w"), [rows["w"][kept].sum()])
        backwards = rows[:100:-3]
        order = stable_order(backwards["tag"], True)[50:5:-4]
        found = self.succeed("show", "a.h5::/t[:100:-3][sort -tag][50:5:-4]")["preview"]
        self.assertEqual(found["indices"], order[:10].tolist())
        self.assertEqual([row[0] for row in found["rows"]], backwards["id"][order[:10]].tolist())
        twice = self.exported("a.h5::/t[sort small][sort tag][where x > 0][sort kind]/id")
        order = np.lexsort((rows["small"], rows["tag"], rows["kind"]))
        np.testing.assert_array_equal(twice, order[rows["x"][order] > 0])

    def test_more_rows_than_the_memory_holds(self):
        rng = np.random.default_rng(2)
        rows = random_rows(rng, 300_000)
        with h5py.File("a.h5", "w") as f:
            f["t"] = rows
        self.check_queries(rng, rows, "--memory", "4M")
        order = stable_order(rows["x"], False)
        for options in (), ("--memory", "16M"):
            np.testing.assert_array_equal(
                self.exported("a.h5::/t[sort x]", *options)["tag"], rows["tag"][order]
            )
        words = "show", "a.h5::/t[sort x]", "--memory", "4M"
        self.assertIn(
            "temporary folder", self.refuse("write_failed", *words, TMPDIR=os.path.abspath("absent"))
        )

    def test_arrays_are_tables(self):
        rng = np.random.default_rng(3)
        cube = rng.integers(-9, 9, (2, 200, 30), "i2")
        with h5py.File("a.h5", "w") as f:
            f["cube"] = cube
            put(f, "gaps", [5, -1, 3, 5, 4], "i1", _FillValue=np.int8(-1))
            put(f, "time", [1.5, 0.25, 31], units="days since 2020-01-01")
            f["x[sort y]"] = [2, 1]
        plane = cube[1]
        kept = plane[plane[:, 3] > plane[:, 4]]
        found = self.exported("a.h5::/cube[1][where c3 > `4`][sort -7][:, ::-2]")
        np.testing.assert_array_equal(found, kept[stable_order(kept[:, 7], True), ::-2])
        found = self.exported("=(({a.h5::/cube[1]}.T * 2)[sort c0])[2:]")
        np.testing.assert_array_equal(found, 2 * plane.T[stable_order(plane[0], False)][2:])
        self.assertEqual(self.sum("=2 * {a.h5::/cube[1][where c3 > c4]}"), [2 * kept.sum()])
        found = self.succeed("show", "a.h5::/gaps[sort -value]")["preview"]
        self.assertEqual((found["indices"], found["rows"]), ([0, 3, 4, 2, 1], [[5], [5], [4], [3], [None]]))
        self.assertEqual(self.succeed("stats", "a.h5::/gaps[sort value]")["stats"]["missing"], 1)
        self.assertEqual(self.exported("a.h5::/gaps[where value != 5]").tolist(), [3, 4])
        self.assertEqual(self.exported("a.h5::/time[where value > '2020-01-02']").tolist(), [1.5, 31])
        self.assertEqual(self.succeed("show", "a.h5::/gaps[where value > 9]")["shape"], [0])
        self.assertEqual(self.exported("a.h5::/x[sort y]").tolist(), [2, 1])

    def test_values_of_any_length(self):
        rng = np.random.default_rng(4)
        names = ["ab" * rng.integers(12) + str(rng.integers(9)) for _ in range(3000)]
        rows = np.zeros(len(names), [("name", h5py.string_dtype()), ("hits", h5py.vlen_dtype("i4"))])
        for at, name in enumerate(names):
            rows[at] = name, np.full(at % 3, at, "i4")
        with h5py.File("a.h5", "w") as f:
            f["t"] = rows
        self.succeed("export", "a.h5::/t[where name != '3'][sort name]", "-o", "a.csv")
        order = sorted((at for at, name in enumerate(names) if name != "3"), key=names.__getitem__)
        with open("a.csv") as file:
            self.assertEqual(list(csv.reader(file))[1:], [[names[at], str([at] * (at % 3))] for at in order])

    def test_two_orders_of_one_table_are_told_apart(self):
        for text in "S1", h5py.string_dtype():
            with h5py.File("a.h5", "w") as f:
                f["t"] = np.array([(1, "a", "z"), (10, "b", "y")], [("n", "i4"), ("p", text), ("q", text)])
            found = self.exported("={a.h5::/t[sort p]/n} - {a.h5::/t[sort q]/n}")
            self.assertEqual(found.tolist(), [-9, 9])
            found = self.exported("={a.h5::/t[where p < 'b']/n} + {a.h5::/t[where q < 'z']/n}")
            self.assertEqual(found.tolist(), [11])
        source = "=({a.h5::/t/n} * 2)[sort -value]"
        self.assertIn(source, self.succeed("show", source).values())

    def test_mistakes_are_named(self):
        with h5py.File("a.h5", "w") as f:
            f["t"] = random_rows(np.random.default_rng(5), 5)
            f["cube"] = np.ones((2, 2, 2), "c8")
        for source, status, message in (
            ("t[where z > 0]", "invalid_expression", "the columns are id, x, small"),
            ("t[where x]", "invalid_expression", "not a condition"),
            ("t[where x > (1]", "invalid_expression", "not closed"),
            ("t[where 1 > 0]", "invalid_expression", "each of the 5 rows"),
            ("t[where tag > 1]", "unsupported_datatype", "holds text"),
            ("t[where x == 'a']", "unsupported_datatype", "compared with text"),
            ("t[where kind == 'TAU']", "invalid_argument", "PION, MUON, KAON"),
            ("t[sort z]", "no_such_field", "`pos/y`"),
            ("t[sort x]/z", "no_such_field", "'z'"),
            ("cube[sort 0]", "unsupported_rank", "slice it first"),
            ("cube[0][sort 0]", "unsupported_datatype", "cannot be sorted"),
        ):
            self.assertIn(message, self.refuse(status, "show", f"a.h5::/{source}"))


if __name__ == "__main__":
    unittest.main()

"""Sizes, statistics and comparisons of groups, files and folders."""

import os
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CliCase, put


def write(name, content, libver=None, **attributes):
    os.makedirs(os.path.dirname(name) or ".", exist_ok=True)
    with h5py.File(name, "w", libver=libver) as f:
        f.update(content)
        f.attrs.update(attributes)


class Sizes(CliCase):
    def test_groups_sum_their_datasets_and_each_counts_once(self):
        with h5py.File("x.h5", "w") as f:
            packed = f.create_dataset(
                "a/deep/packed", data=np.zeros(10_000), compression=1
            ).id.get_storage_size()
            f["b/again"] = put(f, "a/plain", np.zeros(100, "i2"))
            f.create_dataset("b/unwritten", (2**61,), "c16", chunks=(64,))
            f["soft"], f["b/loop"] = h5py.SoftLink("/a"), f
            texts = put(f, "texts", ["x" * 1000, "yz"], h5py.string_dtype()).id.get_storage_size() + 1002
        reply = self.succeed("ls", "x.h5", "--size")
        sizes = {each["path"]: (each.get("bytes"), each.get("stored_bytes")) for each in reply["objects"]}
        self.assertEqual(
            sizes,
            {"/a": (80_200, packed + 200), "/b": (2**65, 0), "/soft": (None, None), "/texts": (1018, texts)},
        )
        self.assertEqual(
            (reply["stored_bytes"], reply["file_bytes"]), (packed + 200 + texts, os.path.getsize("x.h5"))
        )
        rows = {each["path"]: each for each in self.succeed("ls", "x.h5", "--size", "-r")["objects"]}
        self.assertEqual(
            (rows["/a/deep"]["stored_bytes"], rows["/b/again"]["counted_at"]), (packed, "/a/plain")
        )
        self.assertEqual(self.succeed("ls", "x.h5::/a/plain", "--size")["objects"][0]["bytes"], 200)

    def test_a_listing_agrees_with_h5py_for_every_kind_of_header(self):
        random = np.random.default_rng(1)
        for libver in "earliest", "latest":
            expected = []
            with h5py.File("x.h5", "w", libver=libver, userblock_size=512) as f:
                for number in range(600):
                    shape, dtype = (
                        tuple(random.integers(0, 5, number % 4)),
                        random.choice(["float32", "uint8", "int64"]),
                    )
                    chunks = {"maxshape": (None,) * len(shape)} if shape and number % 3 else {}
                    dataset = f.create_dataset(
                        f"d{number}", data=np.ones(shape, dtype), track_order=number % 2 == 1, **chunks
                    )
                    dataset.attrs.update({f"a{each}": each for each in range(number % 11)})
                    expected.append((dataset.name, list(shape), dtype))
            listed = self.succeed("ls", "x.h5")["objects"]
            self.assertEqual([(each["path"], each["shape"], each["dtype"]) for each in listed], expected)


class Statistics(CliCase):
    def test_each_dataset_has_a_row_and_those_that_are_not_finite_are_named(self):
        random = np.random.default_rng(2)
        arrays = {f"/g/d{number}": random.normal(size=number + 1) for number in range(300)}
        arrays["/large"] = random.normal(size=1_200_000)
        arrays["/g/d17"][3], arrays["/large"][-1] = np.nan, -np.inf
        write("x.h5", arrays | {"rows": np.array([(1, np.inf, b"a")], "i4,f4,S1"), "text": "words"})
        with h5py.File("x.h5", "a") as f:
            put(f, "masked", [1, np.nan, -9], _FillValue=-9.0)
            f.create_dataset("gone", (3,), "f4", external=[("gone.bin", 0, 12)])
        reply = self.succeed("stats", "x.h5")
        rows = {row["path"]: row for row in reply["datasets"]}
        self.assertEqual(reply["not_finite"], ["/g/d17", "/large", "/rows/f1"])
        self.assertEqual((rows["/text"]["stats"], rows["/masked"]["stats"]["missing"]), (None, 2))
        self.assertIn("gone.bin", rows["/gone"]["problem"])
        for path, values in arrays.items():
            finite, found = values[np.isfinite(values)], rows[path]["stats"]
            self.assertEqual(
                (found["count"], found["min"], found["max"]), (finite.size, finite.min(), finite.max())
            )
            self.assertAlmostEqual(found["std"], finite.std(), 12)


class Comparing(CliCase):
    def differences(self, *words):
        found = self.succeed("compare", *words)["comparison"]["differences"]
        return [(each["file"], each["path"], each["attribute"] or each["aspect"]) for each in found]

    def test_folders_are_compared_file_by_file(self):
        for side, folder in enumerate(["new", "old"]):
            write(f"{folder}/same.h5", {"x": [1]})
            write(f"{folder}/day/run.nc", {"x": [1, side]}, date=side)
            write(f"{folder}/{folder}.h5", {})
            Path(folder, "log.txt").write_text(folder)
        values, date = ("day/run.nc", "x", "values"), ("day/run.nc", "", "date")
        lone = [("new.h5", "", "extra"), ("old.h5", "", "missing")]
        self.assertEqual(self.differences("new", "old"), [values, *lone, date])
        self.assertEqual(self.differences("new", "old", "--exclude", "day"), lone)
        self.assertEqual(
            self.differences("new", "old", "--exclude", "*.h5", "--exclude", "run.nc::/x"), [date]
        )
        self.refuse("invalid_argument", "compare", "new", "old/same.h5")
        os.mkdir("empty")
        self.refuse("not_hdf5", "compare", "empty", "empty")

    def test_linked_folders_are_compared_and_a_cycle_ends(self):
        for side, folder in enumerate(["new", "old"]):
            write(f"{folder}/same.h5", {"x": [1]})
            write(f"{folder}-disk/run.h5", {"x": [side]})
            os.symlink(f"../{folder}-disk", f"{folder}/day")
            os.symlink(f"../{folder}", f"{folder}-disk/back")
            os.symlink("nowhere", f"{folder}/dangling")
        self.assertEqual(self.differences("new", "old"), [("day/run.h5", "x", "values")])

    def test_damage_that_both_files_share_is_reported(self):
        with h5py.File("a.h5", "w") as f:
            x = f.create_dataset("x", (10**12,), "i8", chunks=(1000,), compression="gzip")
            x[:9000] = np.arange(9000)
            offset = x.id.get_chunk_info(3).byte_offset
        content = bytearray(Path("a.h5").read_bytes())
        Path("b.h5").write_bytes(content)
        self.assertEqual(self.differences("a.h5", "b.h5"), [])
        content[offset + 50] ^= 0xFF
        for name in "a.h5", "b.h5":
            Path(name).write_bytes(content)
        self.assertIn("[3000]", self.refuse("damaged", "compare", "a.h5", "b.h5"))

    def test_exclusions_match_paths_names_fields_and_attributes(self):
        for side, name in enumerate(["a.h5", "b.h5"]):
            with h5py.File(name, "w") as f:
                put(f, "g/log/t", side, date=side)
                put(f, "g/rows", [(1, side)], "i4,i4", date=side)
                f.attrs["date"] = side
        everything = {"g/log/t", "g/rows/f1", "g/log/t@", "g/rows@", "@"}
        for pattern, gone in {
            "/g/log": {"g/log/t", "g/log/t@"},
            "log/": {"g/log/t", "g/log/t@"},
            "g/*/f?": {"g/rows/f1"},
            "@date": {"g/log/t@", "g/rows@", "@"},
            "*@d*": {"g/log/t@", "g/rows@", "@"},
            "/@date": {"@"},
            "/g/rows@date": {"g/rows@"},
            "/log": set(),
        }.items():
            found = self.differences("a.h5", "b.h5", "--exclude", pattern)
            self.assertEqual(
                {path + "@" * (aspect == "date") for _, path, aspect in found}, everything - gone, pattern
            )
        self.assertEqual(
            self.differences("a.h5::/g", "b.h5::/g", "--exclude", "/g/log", "--exclude", "/rows"), []
        )

    def test_a_thousand_attributes_do_not_hide_one_value(self):
        for side, name in enumerate(["a.h5", "b.h5"]):
            write(name, {"z": [5 + side]}, "latest", **{f"a{number}": side for number in range(1100)})
        found = self.succeed("compare", "a.h5", "b.h5")["comparison"]
        first = found["differences"][0]
        self.assertEqual((first["path"], first["value"], first["reference"]), ("z", "5", "6"))
        self.assertEqual((len(found["differences"]), found["unlisted_differences"]), (1000, 101))

    def test_equal_bytes_do_not_hide_another_type_shape_attribute_or_meaning(self):
        for libver in "earliest", "latest":
            for side, name in enumerate(["a.h5", "b.h5"]):
                with h5py.File(name, "w", libver=libver) as f:
                    for number in range(700):
                        put(f, f"d{number}", [number, side * (number == 613)], unit="m", gain=2)
                    put(f, "type", [0], ["i4", "f4"][side])
                    put(f, "shape", np.zeros([(2, 3), (3, 2)][side]))
                    put(f, "number", [1], gain=side)
                    put(f, "text", [1], note="ab"[side])
                    put(f, "scaled", [100], scale_factor=1 + side / 10)
                    put(f, "nexus/y", [100]).parent.attrs["NX_class"] = "NXdata"
                    f["nexus/y_scaling_factor"] = 1 + side / 10
            self.assertEqual(
                [each[1:] for each in self.differences("a.h5", "b.h5", "--atol", "0.5")],
                [(path, "values") for path in ("d613", "nexus/y", "scaled")]
                + [("shape", "shape"), ("type", "type"), ("number", "gain"), ("text", "note")],
            )

    def test_equal_chunks_do_not_hide_another_value_fill_type_or_meaning(self):
        for side, name in enumerate(["a.h5", "b.h5"]):
            with h5py.File(name, "w") as f:

                def add(name, values, f=f, **options):
                    return f.create_dataset(name, data=values, chunks=(4,), compression="gzip", **options)

                add("equal", np.arange(100.0))
                add("value", np.array([7] * 99 + [side], "u1"))
                add("fill", None, shape=(8,), dtype="i4", fillvalue=side)[:4] = 1
                add("order", np.ones(8, "<i4").view(["<i4", ">i4"][side]))
                add("scaled", np.ones(8, "i2")).attrs["scale_factor"] = 1.0 + side
        found = self.differences("a.h5", "b.h5")
        self.assertEqual(
            [path for _, path, aspect in found if aspect == "values"], ["fill", "order", "scaled", "value"]
        )


if __name__ == "__main__":
    unittest.main()

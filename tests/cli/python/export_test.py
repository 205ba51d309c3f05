"""Exports under a small budget, and of integers that may be missing."""

import os
import subprocess
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CLI, CliCase, put


def bytes_read_by(*words):
    """The system adds a finished program's count, with its children's, to that of its parent."""

    def count():
        return int(Path("/proc/self/io").read_text().split()[1])

    before = count()
    subprocess.run([CLI, *words], check=True, capture_output=True)
    return count() - before


class SmallBudget(CliCase):
    def test_a_tall_chunk_is_not_read_again_for_each_slab(self):
        values = np.random.default_rng(0).integers(0, 255, (64, 128, 128), "u1")
        with h5py.File("a.h5", "w") as f:
            f.create_dataset("v", data=values, chunks=(64, 32, 32), compression=1)
            f.create_dataset("frames", data=values, chunks=(1, 128, 128), compression=1)
        for source, order in ("v", "0,1,2"), ("frames", "1,2,0"):
            words = ["export", f"a.h5::/{source}", "--permute", order, "-o", "a.npy", "--force"]
            at_once = bytes_read_by(*words)
            self.assertLess(bytes_read_by(*words, "--memory", "64K") - at_once, 3 * values.nbytes)
            np.testing.assert_array_equal(
                np.load("a.npy"), values.transpose([int(axis) for axis in order[::2]])
            )
        self.assertEqual(sorted(os.listdir()), ["a.h5", "a.npy"])

    def test_only_the_slabs_that_need_a_missing_source_fail(self):
        values = np.arange(4096.0)
        layout = h5py.VirtualLayout((2, values.size), "f8")
        layout[0] = h5py.VirtualSource("part.h5", "x", values.shape)
        layout[1] = h5py.VirtualSource("gone.h5", "x", values.shape)
        with h5py.File("part.h5", "w") as f:
            f["x"] = values
        with h5py.File("a.h5", "w") as f:
            f.create_virtual_dataset("v", layout)
        self.succeed("export", "a.h5::/v[0]", "-o", "a.npy", "--memory", "1K")
        np.testing.assert_array_equal(np.load("a.npy"), values)
        self.refuse("missing_source", "export", "a.h5::/v", "-o", "b.npy", "--memory", "1K")

    def test_any_slice_and_order_matches_numpy(self):
        rng = np.random.default_rng(2)
        values = rng.integers(0, 999, (50, 40, 44), "i8")
        records = np.rec.fromarrays([values, values.astype("i2")], names="a,b")
        with h5py.File("a.h5", "w") as f:
            for name, data in ("v", values), ("r", records):
                f.create_dataset(name, data=data, chunks=(37, 13, 11), compression=1)
        for trial in range(9):
            name, data = ("r", records) if trial % 3 == 1 else ("v", values)
            cuts = [
                slice(rng.integers(5), None) if rng.random() < 0.7 else slice(-2, None, -1) for _ in range(3)
            ]
            text = ",".join(f"{cut.start}::{cut.step or 1}" for cut in cuts)
            order = rng.permutation(3)
            right = data[tuple(cuts)].transpose(order)
            output = "a.csv" if trial % 3 == 2 else "a.npy"
            options = ["--permute", ",".join(map(str, order)), "--memory", "48K", "--force"]
            self.succeed("export", f"a.h5::/{name}[{text}]", "-o", output, *options)
            got = np.load(output) if output == "a.npy" else np.loadtxt(output, "i8", delimiter=",")
            np.testing.assert_array_equal(got.reshape(right.shape), right)


class MaskedIntegers(CliCase):
    def test_they_are_never_rounded(self):
        large = 2**62 + 1
        with h5py.File("a.nc", "w") as f:
            put(f, "v", [large, 7, -1, 2**60], "i8", _FillValue=np.int64(-1))
        self.succeed("export", "a.nc::/v", "-o", "a.csv")
        self.assertEqual(Path("a.csv").read_text().split(), [str(large), "7", '""', str(2**60)])
        self.assertNotIn("as floats", str(self.succeed("export", "a.nc::/v[:2]", "-o", "whole.npy")["notes"]))
        self.assertEqual(np.load("whole.npy").tolist(), [large, 7])
        self.assertIn("as floats", str(self.succeed("export", "a.nc::/v[1:]", "-o", "holes.npy")["notes"]))
        np.testing.assert_array_equal(np.load("holes.npy"), [7, np.nan, 2**60])
        self.assertIn("would round", self.refuse("value_out_of_range", "export", "a.nc::/v", "-o", "a.npy"))
        self.assertFalse(os.path.exists("a.npy"))


if __name__ == "__main__":
    unittest.main()

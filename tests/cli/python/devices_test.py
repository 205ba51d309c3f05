"""Sources that are no plain dataset, on each device, against NumPy."""

import os
import re
import subprocess
import unittest
import zlib
from pathlib import Path

import h5py
import numpy as np
from cli_case import CLI, CliCase, OnGpu
from http_case import Mock, web_servers
from sparse_test import random_matrix, write_sparse


class OnTheCpu(CliCase):
    device = "cpu"

    def setUp(self):
        super().setUp()
        self.rng = np.random.default_rng(1)
        self.cube = self.rng.integers(4000, size=(24, 200, 300), dtype="i4")
        with h5py.File("a.h5", "w") as f:
            f.create_dataset(
                "x", data=self.cube, chunks=(1, 100, 300), compression="gzip", compression_opts=1
            )

    def check(self, source, expected, **environment):
        options = "--memory", "64M"
        reply = self.succeed(
            "sum", source, "--axis", "0", "-o", "out.h5::/sum", "--force", *options, **environment
        )
        self.assertEqual(reply["device"], self.device)
        with h5py.File("out.h5") as f:
            np.testing.assert_array_equal(f["sum"], expected.sum(0))
        found = self.succeed("stats", source, *options, **environment)["stats"]
        self.assertEqual(found["max"], expected.max())
        self.assertEqual(found["max_index"], list(np.unravel_index(expected.argmax(), expected.shape)))

    def test_an_expression(self):
        self.check("=let x = {a.h5::/x}; x * 3 - max(x, axis=0)", self.cube * 3 - self.cube.max(0))

    def test_a_join_with_a_numpy_file(self):
        np.save("b.npy", np.asfortranarray(self.cube[:5] + 7))
        self.check("=concat({a.h5::/x}, {b.npy})", np.concatenate([self.cube, self.cube[:5] + 7]))

    def test_a_sparse_matrix(self):
        full = random_matrix(self.rng, (500, 700), "i4", 0.05)
        with h5py.File("b.h5", "w") as f:
            write_sparse(f, "m", "csc", full, self.rng)
        # A slice that runs backwards is read with its zeros. The CPU sums the entries of others.
        self.check("b.h5::/m[::-1, ::-1]", full[::-1, ::-1])

    def test_a_column_of_a_filtered_and_sorted_table(self):
        rows = np.rec.fromarrays([self.rng.permutation(50_000) for _ in "ab"], names="key,x")
        with h5py.File("b.h5", "w") as f:
            f["rows"] = rows
        self.check("b.h5::/rows[where x > 99][sort key]/x", np.sort(rows[rows.x > 99], order="key").x)

    def test_a_file_on_a_web_server(self):
        server = self.enterContext(Mock(Path("a.h5").read_bytes()))
        self.check(f"{server.url}/a.h5::/x", self.cube, **web_servers.isolated_environment(Path.cwd()))


class OnAGpu(OnGpu, OnTheCpu):
    device = "gpu:0"


class Choosing(CliCase):
    def test_a_gpu_is_considered_for_the_large_datasets_of_whole_files(self):
        frames, side = 200, 1024
        for name, level in ("a.h5", 1), ("b.h5", 2):
            chunk = zlib.compress(np.random.default_rng(0).poisson(3, side * side).astype("u2"), level)
            with h5py.File(name, "w") as f:
                f["small"] = [1, 2]
                large = f.create_dataset(
                    "x", (frames, side, side), "u2", chunks=(1, side, side), compression=1
                )
                for frame in range(frames):
                    large.id.write_direct_chunk((frame, 0, 0), chunk)
        one_core = "taskset", "-c", str(min(os.sched_getaffinity(0)))
        words = [*one_core, CLI, "compare", "a.h5", "b.h5", "--log-level", "info"]
        log = subprocess.run(words, capture_output=True, text=True, check=True).stderr
        # Without a GPU, the reason is that there is none.
        self.assertNotIn("the work is less", re.findall("Using .*", log)[-1])


if __name__ == "__main__":
    unittest.main()

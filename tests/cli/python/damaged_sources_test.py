"""Seeded damage under every kind of source. H5PRISM_DAMAGE_TRIALS sets the number of seeds."""

import collections
import os
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CliCase
from http_case import Mock, web_servers
from pandas_layouts import write_fixed, write_table
from sparse_test import random_matrix, write_sparse

SEEDS = range(int(os.environ.get("H5PRISM_DAMAGE_TRIALS", "8")))
SECTOR = 512
FULL = random_matrix(np.random.default_rng(1), (60, 80), "i4", 0.3)
ROWS = np.rec.fromarrays([np.arange(500), np.arange(500) % 7], names="id,x")
CHECKED = {"fletcher32": True, "compression": "gzip"}


def damaged(sound, seed):
    """The bytes of a file that was cut, lost a sector or had bits flipped."""
    rng = np.random.default_rng(seed)
    data = np.frombuffer(sound, "u1").copy()
    at = rng.integers(len(data))
    if seed % 8 == 0:
        data = data[:at]
    elif seed % 8 < 4:
        data[at - at % SECTOR :][:SECTOR] = 0
    else:
        flips = 1 << rng.integers(5)
        data[rng.integers(len(data), size=flips)] ^= (1 << rng.integers(8, size=flips)).astype("u1")
    return data.tobytes()


class DamagedSources(CliCase):
    def setUp(self):
        super().setUp()
        self.outcomes = collections.Counter()

    def survive(self, *words, **environment):
        """The reply, or None if the command ended by itself with a reason."""
        reply = self.reply(*words, "--memory", "256M", **environment)
        status = reply.get("error", {}).get("status", "ok")
        self.assertNotIn(status, ("internal", "engine_stopped"), (words, reply))
        self.outcomes[status] += 1
        return reply if status == "ok" else None

    def assert_total_or_refusal(self, total, source, **environment):
        if reply := self.survive("sum", source, **environment):
            self.assertEqual(reply["results"][0]["values"], [total], source)

    def under_each_damage(self, name, examine):
        """Puts each damaged version of the file `sound` under that name."""
        sound = Path("sound").read_bytes()
        for seed in SEEDS:
            with self.subTest(seed=seed):
                Path(name).write_bytes(damaged(sound, seed))
                examine()
        self.assertTrue(0 < self.outcomes["ok"] < self.outcomes.total(), self.outcomes)

    def write_checked_file(self):
        """Checksums cover all its data and metadata, so no damage may give a wrong value."""
        with h5py.File("sound", "w", libver="v110") as f:
            f.create_dataset("full", data=FULL, chunks=(16, 32), **CHECKED)
            f.create_dataset("rows", data=ROWS, chunks=(100,), **CHECKED)
            for form in "csr", "csc":
                write_sparse(f, form, form, FULL, np.random.default_rng(2), **CHECKED)

    def test_computed_sparse_and_filtered_sources(self):
        def examine():
            self.assert_total_or_refusal(FULL.sum(), "a.h5::/csr")
            self.assert_total_or_refusal((FULL * FULL).sum(), "={a.h5::/csc} * {a.h5::/full}")
            self.assert_total_or_refusal(2 * FULL.sum(), "=stack({sound::/full}, {a.h5::/full})")
            if reply := self.survive("show", "a.h5::/rows[where x == 3 & id > 470]"):
                self.assertEqual(reply["preview"]["rows"], [[id, 3] for id in range(472, 500, 7)])

        self.write_checked_file()
        self.under_each_damage("a.h5", examine)

    def test_a_repacked_file_is_whole_or_absent(self):
        def examine():
            Path("out.h5").unlink(missing_ok=True)
            self.survive("compare", "a.h5", "sound")
            self.survive("stats", "a.h5")
            if self.survive("convert", "a.h5", "--compress", "none", "-o", "out.h5"):
                with h5py.File("out.h5") as copy:
                    np.testing.assert_array_equal(copy["full"], FULL)
                    np.testing.assert_array_equal(copy["rows"], ROWS)
            else:
                self.assertFalse(Path("out.h5").exists())

        self.write_checked_file()
        self.under_each_damage("a.h5", examine)

    def test_a_file_on_a_web_server(self):
        def examine():
            server.content = Path("a.h5").read_bytes()
            for name in "full", "csr":
                self.assert_total_or_refusal(FULL.sum(), f"{server.url}/a.h5::/{name}", **environment)

        self.write_checked_file()
        server = self.enterContext(Mock(b""))
        environment = web_servers.isolated_environment(Path.cwd())
        self.under_each_damage("a.h5", examine)

    def test_tables_of_pandas(self):
        def examine():
            for table in "a.h5::/fixed", "a.h5::/blocks":
                self.survive("show", f"{table}[where name != 'row 3']")
                self.survive("sum", f"{table}/x")

        columns = {"x": np.arange(50.0), "name": np.array([f"row {at}" for at in range(50)], object)}
        with h5py.File("sound", "w") as f:
            write_fixed(f, "fixed", columns, np.arange(50))
            write_table(f, "blocks", columns, np.arange(50))
        self.under_each_damage("a.h5", examine)

    def test_a_numpy_file(self):
        def examine():
            self.survive("sum", "a.npy")
            self.survive("sum", "=raw({a.npy}, 'i4')")

        with open("sound", "wb") as file:
            np.save(file, FULL[:4, :8])  # Small, so that half of it is the header.
        self.under_each_damage("a.npy", examine)


if __name__ == "__main__":
    unittest.main()

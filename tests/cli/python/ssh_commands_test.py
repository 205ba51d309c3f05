"""Each command does on another machine what it does on this one."""

import json
import os
import re
import unittest
from pathlib import Path

import h5py
import numpy as np
from ssh_case import CUBE, SshCase


def without_times(reply):
    return re.sub(r'"seconds": [^,}]*', "", json.dumps(reply, ensure_ascii=False))


class Reading(SshCase):
    def assert_same(self, *words):
        """`@` stands for the folder. The replies must differ only in how they name it."""
        here = self.reply(*(word.replace("@", os.getcwd()) for word in words))
        there = self.reply(*(word.replace("@", self.far) for word in words))
        self.assertEqual(without_times(there), without_times(here).replace(os.getcwd(), self.far))
        return there

    def test_commands_give_the_same_replies(self):
        with h5py.File("b.h5", "w") as file:
            file["cube"] = CUBE + 1
            file["rows"] = np.array([(1, 2.5), (2, 0.5), (3, 9)], [("n", "i4"), ("x", "f8")])
            file["keep"] = [1, 0, 1]
        for words in (
            ("ls", "@/b.h5", "--size"),
            ("show", "@/b.h5::/rows[where x > 1][sort -n]"),
            ("show", "@/b.h5::/rows[where {@/b.h5::/keep} + {/keep} > 0]"),
            ("sum", "=2 * {@/b.h5::/rows[where {@/b.h5::/keep} > 0]/x}"),
            ("sum", "@/a.h5::/cube[::2]", "--each-axis"),
            ("stats", "@/b.h5"),
            ("compare", "@/a.h5", "@/b.h5"),
            ("contract", "ijk,ijk->i", "@/a.h5::/cube", "@/b.h5::/cube"),
        ):
            with self.subTest(words):
                self.assertNotIn("error", self.assert_same(*words))

    def test_expressions_join_files_by_a_pattern(self):
        for index in range(3):
            with h5py.File(f"part{index}.h5", "w") as file:
                file["x"] = CUBE[index]
        np.save("dark.npy", CUBE[5])
        total = self.sum(f"=stack({{{self.far}/part*.h5::/x}}) - {{{self.far}/dark.npy}}")
        self.assertEqual(total, [int((CUBE[:3].astype(int) - CUBE[5]).sum())])

    def test_links_and_virtual_sources_lead_to_the_host(self):
        with h5py.File("links.h5", "w") as file:
            file["link"] = h5py.ExternalLink("a.h5", "/cube")
            file["broken"] = h5py.ExternalLink("a.h5", "/none")
            file["dangling"] = h5py.ExternalLink("gone", "/cube")
            layout = h5py.VirtualLayout(CUBE.shape, CUBE.dtype)
            layout[:] = h5py.VirtualSource("a.h5", "cube", CUBE.shape)
            file.create_virtual_dataset("virtual", layout)
        for name in "link", "virtual":
            self.assertEqual(self.sum(f"{self.far}/links.h5::/{name}"), [CUBE.sum()])
            self.assertIn(f"{self.far}/a.h5", json.dumps(self.assert_same("show", f"@/links.h5::/{name}")))
        self.assertIn("error", self.assert_same("sum", "@/links.h5::/broken"))
        self.assertIn(
            f"{self.far}/gone", self.assert_same("sum", "@/links.h5::/dangling")["error"]["message"]
        )

    def test_errors_keep_the_names_as_they_were_given(self):
        Path("text.h5").write_text("no HDF5")
        for source in "@/none.h5", "@/a.h5::/tmp/x", "@/text.h5::/x":
            with self.subTest(source):
                self.assertIn(self.far, self.assert_same("sum", source)["error"]["message"])
        expression = f"={{{self.cube}}} * 2 + {{{self.cube}}} + oops"
        message = self.refuse("invalid_expression", "sum", expression)
        self.assertIn(f"at character {expression.index('oops') + 1} of", message)

    def test_awkward_names_stay_names(self):
        os.mkdir("a b")
        for name in "$(touch run)`touch run`;'\".h5", "a b/-o%20?#*\\\n.h5", "{µ}\udcff.h5":
            with self.subTest(name):
                os.link("a.h5", name)
                self.assertEqual(self.sum(f"{self.far}/{name}::/cube"), [CUBE.sum()])
        self.assertEqual(self.sum(f"=2 * {{{self.far}/{{µ}}\udcff.h5::/cube}}"), [2 * CUBE.sum()])
        self.assertEqual([*Path().glob("run"), *self.server.home.glob("run")], [])

    def test_a_tilde_is_the_home_folder_and_the_address_may_be_whole(self):
        os.link("a.h5", self.server.home / "mine.h5")
        for host in f"{self.server.user}@far:{self.relay.port}", "[::1]":
            name = f"ssh://{host}/~/mine.h5"
            self.assertEqual(self.succeed("show", f"{name}::/cube")["location"], f"{name}::/cube")

    def test_one_login_serves_a_command_of_several_requests(self):
        self.succeed("show", self.cube)
        self.assertEqual(self.relay.connections, 1)

    def test_replies_are_compressed(self):
        with h5py.File("a.h5", "a") as file:
            file["ones"] = np.ones((2, 500_000))
        self.assertEqual(self.sum(f"{self.far}/a.h5::/ones", "--axis", "0"), [2] * 500_000)
        self.assertLess(self.relay.bytes_down, 400_000)

    def test_devices_are_those_of_the_host(self):
        (self.server.home / "startup").write_text("ulimit -d 700000")
        cpu = self.succeed("devices", "ssh://far")["devices"][0]
        self.assertLessEqual(cpu["total_memory"], 700_000 * 1024)


class Writing(SshCase):
    def test_results_and_edits_are_written_on_the_host(self):
        words = "sum", self.cube, "--axis", "0", "-o", f"{self.far}/out.h5::/top"
        self.assertEqual(self.succeed(*words)["results"][0]["written_to"], words[-1])
        self.assertIn(f"{words[-1]} already exists", self.refuse("already_exists", *words))
        self.succeed("edit", f"{self.far}/out.h5", "--set", "/top@units", "mm", "--copy", self.cube, "/cube")
        self.succeed("export", self.cube, "-o", f"{self.far}/cube.npy")
        self.succeed("convert", "=arange(4)", "--to", "int8", "-o", f"{self.far}/out.h5::/steps")
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["top"], CUBE.sum(0))
            np.testing.assert_array_equal(file["cube"], CUBE)
            np.testing.assert_array_equal(file["steps"], range(4))
            self.assertEqual(file["top"].attrs["units"], "mm")
            self.assertIn(self.cube, file["top"].attrs["h5prism_command"])
        np.testing.assert_array_equal(np.load("cube.npy"), CUBE)
        self.assertEqual(self.relay.connections, 5)

    def test_a_local_output_is_downloaded(self):
        reply = self.succeed("sum", self.cube, "--axis", "0", "-o", "top.h5::/top")
        self.assertEqual(reply["results"][0]["written_to"], "top.h5::/top")
        self.succeed("convert", f"{self.far}/a.h5", "--compress", "gzip", "-o", "whole.h5")
        self.succeed("edit", f"{self.far}/a.h5", "--move", "/cube", "/moved", "-o", "edited.h5")
        for name, path, values in (
            ("top", "top", CUBE.sum(0)),
            ("whole", "cube", CUBE),
            ("edited", "moved", CUBE),
        ):
            with h5py.File(f"{name}.h5") as file:
                np.testing.assert_array_equal(file[path], values)
        self.succeed("compare", self.cube, self.cube + "[0]", "-o", "d.h5::/d")
        self.assertFalse(Path("d.h5").exists())

    def test_a_download_loses_nothing_that_is_here(self):
        Path("x.csv").write_text("mine")
        words = "export", self.cube + "[0]", "-o", "x.csv"
        self.refuse("already_exists", *words)
        self.refuse("no_such_name", "export", self.cube + "s", "-o", "x.csv", "--force")
        self.assertEqual(Path("x.csv").read_text(), "mine")
        self.assertEqual(self.succeed(*words, "--force")["file"], "x.csv")
        np.testing.assert_array_equal(np.loadtxt("x.csv", delimiter=","), CUBE[0])
        before = Path("a.h5").read_bytes()
        self.assertIn(
            "new HDF5 file", self.refuse("not_supported", "sum", self.cube, "-o", "a.h5::/s", "--force")
        )
        self.assertEqual(Path("a.h5").read_bytes(), before)

    def test_a_download_goes_on_after_a_cut(self):
        noise = np.random.default_rng(1).integers(0, 256, 7 << 20, dtype="u1")
        with h5py.File("a.h5", "a") as file:
            file["noise"] = noise
        self.relay.cut_at = 3 << 20
        self.succeed("export", f"{self.far}/a.h5::/noise", "-o", "noise.npy")
        np.testing.assert_array_equal(np.load("noise.npy"), noise)
        self.assertEqual(self.relay.connections, 2)


class Refusing(SshCase):
    def tearDown(self):
        self.assertEqual(self.relay.connections, 0)

    def test_a_job_that_mixes_machines(self):
        other = self.cube.replace("//far", "//other")
        for words in (
            ("compare", self.cube, "a.h5::/cube"),
            ("compare", self.cube, other),
            ("sum", f"={{{self.cube}}} + {{a.h5::/cube}}"),
            ("sum", self.cube, "-o", other),
            ("sum", "a.h5::/cube", "-o", self.cube),
            ("sum", f"={{{self.far}/a.h5::/rows[where {{a.h5::/keep}} > 0]/x}}"),
            ("edit", "a.h5", "--copy", self.cube, "/copy"),
            ("show", f"{self.far}/a.h5::/rows[where {{a.h5::/keep}} > 0]"),
        ):
            with self.subTest(words):
                self.assertIn("cannot use both", self.refuse("not_supported", *words))

    def test_a_host_that_is_more_than_a_name(self):
        for host in (
            "",
            "-oProxyCommand=false",
            "a b",
            "$(id)",
            "a;b",
            "-l@far",
            "far:22x",
            "far:0",
            "me:secret@far",
        ):
            with self.subTest(host):
                message = self.refuse("invalid_argument", "ls", f"ssh://{host}/a.h5")
                self.assertIn("is not a valid host", message)
                self.assertNotIn("secret", message)

    def test_a_local_file_that_points_to_a_host(self):
        with h5py.File("links.h5", "w") as file:
            file["link"] = h5py.ExternalLink(f"{self.far}/none.h5", "/cube")
            layout = h5py.VirtualLayout(CUBE.shape, CUBE.dtype)
            layout[:] = h5py.VirtualSource(f"{self.far}/none.h5", "cube", CUBE.shape)
            file.create_virtual_dataset("virtual", layout)
        for name in "link", "virtual":
            self.assertIn("error", self.reply("sum", f"links.h5::/{name}"))


if __name__ == "__main__":
    unittest.main()

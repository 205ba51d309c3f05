"""What the window's engine does with requests for other machines."""

import os
import struct
import time
import unittest
from pathlib import Path

import h5py
import numpy as np
from ssh_case import CLI, CUBE, SshCase, wire

Action, Phase, Prompt = wire.Action, wire.Phase, wire.Prompt


class Serving(SshCase):
    def setUp(self):
        super().setUp()
        self.engine = wire.EngineClient(CLI, {"XDG_CACHE_HOME": os.getcwd()})
        self.addCleanup(self.engine.close)
        self.file = f"{self.far}/a.h5"

    def ask_frame(self, index, file=None, **options):
        body = wire.frame_request(file or self.file, "/cube", index, *CUBE.shape[1:])
        return self.engine.ask("pictures", body, **options)

    def assert_frame(self, index, number=None):
        self.assertIn(CUBE[index].tobytes(), self.engine.reply(number or self.ask_frame(index)))

    def assert_refused(self, words, number):
        with self.assertRaisesRegex(wire.Refused, words):
            self.engine.reply(number)

    @staticmethod
    def setting(path, value):
        return b"\0" + wire.text(path) + wire.text(value) + b"\0\0"

    def test_requests_do_not_wait_for_each_other(self):
        self.assert_frame(0)
        self.relay.stall(only_replies=True)
        views = [self.ask_frame(index) for index in range(6)]
        self.engine.ask("export", wire.source(self.file, "/cube") + wire.text(f"{self.far}/x.npy") + b"\0\0")
        # A job asks its own supervisor before it puts a file in place, so this needs no answer to arrive.
        self.wait_until(Path("x.npy").exists)
        self.relay.resume()
        for index, number in enumerate(views):
            self.assert_frame(index, number)

    def test_a_stalled_host_blocks_nothing_and_comes_back(self):
        self.assert_frame(0)
        self.relay.stall()
        waiting, dropped = self.ask_frame(1), self.ask_frame(2)
        self.assert_frame(3, self.ask_frame(3, "a.h5"))
        self.engine.send(wire.Kind.CANCEL, dropped)
        self.assert_refused("Cancelled", dropped)
        self.engine.await_phase("far", Phase.STALLED)
        self.relay.resume()
        self.assert_frame(1, waiting)
        self.assertEqual(self.relay.connections, 1)

    def test_a_host_that_waits_for_an_answer_blocks_no_other(self):
        self.server.trust_host_key(False)
        self.ask_frame(0, self.file.replace("//far", "//other"))
        self.engine.await_prompt("other", Prompt.YES_OR_NO)
        self.server.trust_host_key()
        self.assert_frame(1)

    def test_views_are_sent_again_after_a_cut(self):
        self.assert_frame(0)
        self.relay.stall()
        waiting = self.ask_frame(1)
        self.relay.refusing = True
        self.relay.cut()
        self.relay.resume()
        self.assertIn("was lost", self.engine.await_phase("far", Phase.LOST))
        self.assertIn("Cannot connect", self.engine.await_phase("far", Phase.LOST))
        self.relay.refusing = False
        self.assert_frame(1, waiting)

    def test_an_edit_is_never_made_twice(self):
        self.assert_frame(0)
        before = Path("a.h5").read_bytes()
        self.relay.stall(only_replies=True)
        body = wire.text(self.file) + wire.items(self.setting("/cube[0]", "7")) + wire.text("") + b"\0"
        edit = self.engine.ask("edit", body)
        self.wait_until(lambda: Path("a.h5").read_bytes() != before)
        self.relay.cut()
        self.relay.resume()
        Path("a.h5").write_bytes(before)
        self.assert_refused("not run again", edit)
        self.assert_frame(0)
        self.assertEqual(Path("a.h5").read_bytes(), before)

    def test_pending_edits_outlive_a_cut_and_go_with_the_window(self):
        layer = "ssh://far/~results/abc123/edit-1.h5"
        body = wire.text(self.file) + wire.text("") + self.setting("/cube[0]", "7") + wire.text(layer)
        draft = self.engine.run("draft", body)[: 40 + len(wire.text(layer))]
        self.assertTrue(draft.endswith(layer.encode()))
        self.relay.cut()
        self.engine.await_phase("far", Phase.LOST)
        sevens = struct.pack("=H", 7) * CUBE[0].size
        self.assertIn(sevens, self.engine.reply(self.ask_frame(0, drafts=[draft])))
        self.assert_frame(0, self.ask_frame(0, "a.h5", drafts=[draft]))
        self.engine.run("save-draft", wire.text(self.file) + wire.text(layer) + wire.text(""))
        with h5py.File("a.h5") as file:
            self.assertEqual(file["cube"][0].tobytes(), sevens)
        self.assertEqual(len(self.scratch()), 1)

    def test_scratch_that_nobody_came_back_for_is_removed(self):
        old, recent = (self.server.home / ".cache/h5prism/results/guests" / name for name in ("aa", "bb"))
        for folder in old, recent:
            (folder / "result").mkdir(parents=True)
        os.utime(old, (0, time.time() - 25 * 3600))
        self.assert_frame(0)
        self.assertEqual(self.scratch(), [recent])
        self.engine.run("remove scratch", wire.text("ssh://far/~results/bb/x"))
        self.assert_refused("not a scratch file", self.engine.ask("remove scratch", wire.text(self.file)))

    def test_questions_reach_the_window(self):
        self.server.trust_host_key(False)
        self.server.new_user_key("open sesame")
        waiting = self.ask_frame(0)
        self.assertIn("fingerprint", self.engine.await_prompt("far", Prompt.YES_OR_NO))
        self.engine.order("far", Action.ANSWER, "yes")
        for answer in "wrong", "open sesame":
            self.assertIn("passphrase", self.engine.await_prompt("far", Prompt.SECRET))
            self.engine.order("far", Action.ANSWER, answer)
        self.assert_frame(0, waiting)

    def test_a_failed_host_waits_to_be_tried_again(self):
        self.server.new_user_key(is_authorised=False)
        for _ in range(2):
            self.assert_refused("Permission denied", self.ask_frame(0))
        self.assertEqual(self.relay.connections, 1)
        self.server.new_user_key()
        self.engine.order("far", Action.CONNECT)
        self.assert_frame(0)
        self.server.new_user_key(is_authorised=False)
        self.engine.frames.clear()
        self.relay.cut()
        self.assertIn("Permission denied", self.engine.await_phase("far", Phase.FAILED))
        self.assertEqual(self.relay.connections, 3)

    def test_a_missing_engine_is_offered_and_may_be_declined(self):
        self.server.engine.unlink()
        waiting = self.ask_frame(0)
        self.engine.await_phase("far", Phase.NEEDS_ENGINE)
        self.engine.order("far", Action.DISCONNECT)
        self.assert_refused("has no h5prism engine", waiting)

    def test_a_drawing_is_downloaded_as_a_file_for_each_array(self):
        cuts = [
            wire.text(f"frame {index}") + wire.frame_cut(self.file, "/cube", index, *CUBE.shape[1:]) + b"\0"
            for index in range(2)
        ]
        reply = self.engine.run("export drawing", wire.items(*cuts) + b"\0\0" + wire.text("x.npy") + b"\0")
        self.assertTrue(reply.startswith(wire.items(wire.text("x_frame_0.npy"), wire.text("x_frame_1.npy"))))
        for index in range(2):
            np.testing.assert_array_equal(np.load(f"x_frame_{index}.npy"), CUBE[index])
        self.wait_until(lambda: os.listdir(self.scratch()[0]) == [])

    def test_leaving_a_host_keeps_the_scratch_of_another_with_the_same_home(self):
        def download_from(host):
            cut = wire.frame_cut(self.file.replace("//far", f"//{host}"), "/cube", 0, *CUBE.shape[1:])
            drawing = wire.items(wire.text("frame") + cut + b"\0") + b"\0\0"
            self.engine.run("export drawing", drawing + wire.text(f"{host}.npy") + b"\0")

        download_from("far")
        result = self.scratch()[0] / "result.h5"
        result.touch()
        on_far = set(self.server.engines())
        download_from("other")
        self.engine.order("other", Action.DISCONNECT)
        self.wait_until(lambda: set(self.server.engines()) <= on_far)
        self.assertEqual(self.scratch(), [result.parent])
        self.assertTrue(result.exists())

    def test_a_folder_is_listed(self):
        (self.server.home / "runs").mkdir()
        reply = wire.Reader(self.engine.run("folder", wire.text("ssh://far/~/runs/..")))
        self.assertEqual(reply.text(), f"ssh://far{self.server.home}")
        entries = {reply.text(): struct.unpack("=?Qq", reply.read(17))[0] for _ in range(reply.length())}
        self.assertEqual(entries, {"runs": True, "startup": False})

    def test_a_local_file_cannot_name_a_host_to_the_window(self):
        with h5py.File("links.h5", "w") as file:
            layout = h5py.VirtualLayout(CUBE.shape, CUBE.dtype)
            layout[:] = h5py.VirtualSource("ssh://far/none.h5", "cube", CUBE.shape)
            file.create_virtual_dataset("virtual", layout)
        reply = self.engine.run("describe", wire.source("links.h5", "/virtual"))
        self.assertIn(wire.text("./ssh://far/none.h5"), reply)
        self.assertNotIn(wire.text("ssh://far/none.h5"), reply)


if __name__ == "__main__":
    unittest.main()

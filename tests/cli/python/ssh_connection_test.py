"""How a command logs in, finds or copies its engine, and ends."""

import os
import pty
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from ssh_case import CLI, CUBE, SshCase, wire, write_script


def identity():
    return subprocess.run([CLI, "serve", "--identify"], capture_output=True, text=True).stdout.strip()


class Login(SshCase):
    def test_a_wrong_key_is_tried_once(self):
        self.server.new_user_key(is_authorised=False)
        self.assertRegex(
            self.refuse("file_io", "ls", self.cube), "Cannot connect to far: .*Permission denied"
        )
        self.assertEqual(self.relay.connections, 1)

    def test_a_changed_host_key_is_refused(self):
        self.server.new_host_key()
        self.assertIn("Host key verification failed", self.refuse("file_io", "ls", self.cube))
        self.assertNotIn("Accepted", (self.server.folder / "sshd.log").read_text())

    def test_a_missing_ssh_is_named(self):
        self.assertIn("Cannot run ssh", self.refuse("file_io", "ls", self.cube, PATH=os.getcwd()))

    def test_a_local_command_of_the_configuration_does_not_run(self):
        with (self.server.folder / "ssh_config").open("a") as configuration:
            configuration.write(f"PermitLocalCommand yes\nLocalCommand touch {os.getcwd()}/ran\n")
        self.assertEqual(self.sum(self.cube), [CUBE.sum()])
        self.assertFalse(Path("ran").exists())

    def test_start_up_files_may_print_anything(self):
        (self.server.home / "startup").write_text(
            "echo h5prism engine ready; head -c 300000 /dev/zero\n"
            "yes | head -c 300000 >&2; printf 'no\\377 end'"
        )
        self.assertEqual(self.sum(self.cube), [CUBE.sum()])


class Engine(SshCase):
    def copies(self):
        return sorted(path.name for path in self.server.home.glob(".cache/h5prism/engines/*"))

    def test_a_missing_engine_is_copied_only_on_request(self):
        self.server.engine.unlink()
        message = self.refuse("not_supported", "ls", self.cube)
        self.assertIn("far has no h5prism engine; `h5prism-cli connect ssh://far --copy-engine`", message)
        self.assertEqual(self.copies(), [])

        self.succeed("connect", "ssh://far", "--copy-engine")
        self.assertEqual(self.copies(), [identity()])
        self.assertEqual(self.sum(self.cube), [CUBE.sum()])
        (libraries,) = self.server.home.glob(".cache/h5prism/engines/*/lib")
        names = {path.name.split(".")[0].removesuffix("_serial") for path in libraries.iterdir()}
        self.assertLessEqual({"libhdf5", "libopenblas", "libzstd", "libstdc++"}, names)
        self.assertNotIn("libc", names)

    def test_a_copy_removes_those_that_have_not_run_for_a_month(self):
        engines = self.server.home / ".cache/h5prism/engines"
        recent, old = "0.0.9-0123456789abcdef", "0.0.8-0123456789abcdef"
        for name, days in (recent, 29), (old, 31), (".new-abcdef", 31), ("notes", 31):
            (engines / name / "lib").mkdir(parents=True)
            os.utime(engines / name, (0, time.time() - days * 86400))
        self.succeed("connect", "ssh://far", "--copy-engine")
        self.assertEqual(self.copies(), sorted([recent, identity(), "notes"]))

        os.utime(engines / identity(), (0, 0))
        self.succeed("ls", self.cube)
        self.assertGreater((engines / identity()).stat().st_mtime, time.time() - 86400)

    def test_a_terminal_is_offered_the_copy(self):
        self.server.engine.unlink()
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        os.write(ours, b"y\n")
        done = subprocess.run([CLI, "sum", self.cube], stdin=theirs, stderr=theirs, stdout=subprocess.PIPE)
        self.assertEqual(int(done.stdout), CUBE.sum())
        self.assertIn(b"Copy this one", os.read(ours, 1000))
        self.assertEqual(self.relay.connections, 1)

    def test_a_copy_that_is_cut_short_leaves_nothing(self):
        command = subprocess.Popen([CLI, "connect", "ssh://far", "--copy-engine"], stderr=subprocess.DEVNULL)
        self.relay.delay = 0.05
        self.wait_until(lambda: self.relay.bytes_up > 1 << 20)
        self.relay.cut()
        self.assertEqual(command.wait(), 2)
        self.wait_until(lambda: self.copies() == [])

    def test_an_engine_with_other_messages_is_not_used(self):
        other = identity().split("-")[0] + "-0123456789abcdef"
        write_script(self.server.engine, f'[ "$2" = --identify ] && echo {other} || touch "$HOME/used"')
        self.assertIn(
            f"is {other}, and this one is {identity()}", self.refuse("not_supported", "ls", self.cube)
        )
        self.assertFalse((self.server.home / "used").exists())
        self.assertIn("cannot serve", self.refuse("not_supported", "serve", "--for", other))

    def test_an_engine_from_before_ssh_is_named(self):
        write_script(self.server.engine, '[ "$1" = --version ] && echo h5prism-cli 0.0.9')
        self.assertIn("is h5prism-cli 0.0.9", self.refuse("not_supported", "ls", self.cube))

    def test_no_copy_is_offered_to_another_kind_of_machine(self):
        self.server.engine.unlink()
        write_script(self.server.engine.with_name("uname"), "echo Linux s390x")
        self.assertIn("cannot run on Linux s390x", self.refuse("not_supported", "ls", self.cube))

    def test_a_prefix_starts_it(self):
        # Like a batch system, it talks, and passes on only whole lines.
        launcher = self.server.home / "launch.py"
        launcher.write_text(
            "import subprocess, sys\n"
            "open('options', 'a').write(sys.argv[1])\n"
            "print('queued', flush=True)\n"
            "for line in subprocess.Popen(sys.argv[2:], stdout=subprocess.PIPE).stdout:\n"
            "    sys.stdout.buffer.write(line)\n"
            "    sys.stdout.flush()\n"
        )
        self.succeed("connect", "ssh://far", "--prefix", f"{sys.executable} launch.py '--gpus=1 x'")
        self.assertEqual(self.sum(self.cube.replace("//", f"//{self.server.user}@")), [CUBE.sum()])
        self.sum(self.cube.replace("//far", "//other"))
        self.succeed("connect", "ssh://far", "--no-prefix")
        self.assertEqual((self.server.home / "options").read_text(), "--gpus=1 x" * 2)
        self.assertIn(
            "no-such-srun", self.refuse("file_io", "connect", "ssh://far", "--prefix", "no-such-srun")
        )


class Ending(SshCase):
    def start_job(self):
        words = [CLI, "sum", self.endless, "-o", f"{self.far}/out.h5::/sum"]
        command = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, start_new_session=True)
        self.addCleanup(command.communicate)
        self.addCleanup(command.kill)
        self.wait_until(lambda: any(map(self.is_at_work, self.server.engines())))
        return command

    @staticmethod
    def is_at_work(pid):
        try:
            is_guest = b"--for" in Path(f"/proc/{pid}/cmdline").read_bytes()
            return is_guest and len(os.listdir(f"/proc/{pid}/task")) > 1
        except OSError:  # It only printed its identity, and has ended.
            return False

    def tearDown(self):
        self.assertEqual(os.listdir(), ["a.h5"])

    def test_ctrl_c_cancels_the_job(self):
        command = self.start_job()
        os.killpg(command.pid, signal.SIGINT)
        self.assertIn("[cancelled]", command.stderr.read())

    def test_a_killed_command_leaves_no_engine(self):
        self.start_job().kill()

    def test_a_job_is_not_run_again_after_a_cut(self):
        command = self.start_job()
        self.relay.cut()
        self.assertRegex(
            command.stderr.read(), r"connection to far was lost.*not run again.*\[engine_stopped\]"
        )
        self.assertEqual(self.relay.connections, 1)

    def test_ctrl_c_ends_a_command_whose_host_is_silent(self):
        command = self.start_job()
        self.relay.stall()
        os.killpg(command.pid, signal.SIGINT)
        self.assertIn("has not confirmed", command.stderr.read())
        self.relay.resume()


class BadReplies(SshCase):
    def answer_with(self, *frames):
        """Makes the host's engine one that sends these bytes once it has been sent something."""
        greeting = f"h5prism engine {identity()}\n".encode() + self.frame(0, wire.text("/") + wire.text("/s"))
        Path("greeting").write_bytes(greeting)
        Path("answer").write_bytes(b"".join(frames))
        write_script(
            self.server.engine,
            f'[ "$2" = --identify ] && exec echo {identity()}\n'
            f"cd {os.getcwd()}; cat greeting; head -c 1 >/dev/null; cat answer; cat >/dev/null",
        )

    @staticmethod
    def frame(number, payload, kind=wire.Kind.REPLY, size=None):
        """The payload is one Zstandard frame that holds one raw block."""
        block = (len(payload) << 3 | 1).to_bytes(3, "little") + payload
        packed = b"\x28\xb5\x2f\xfd\xe0" + (size or len(payload)).to_bytes(8, "little") + block + b"\n"
        return wire.HEADER.pack(len(packed), kind, number) + packed

    @staticmethod
    def computed(dtype=2, extents=(2,), values=b"\4\5", written_to=b"\0"):
        result = wire.text("") + bytes([dtype]) + wire.numbers(*extents) + wire.text(values) + bytes(8)
        return wire.items(result + written_to + b"\0") + b"\xff" * 4 + wire.items() + bytes(25)

    def test_a_sound_reply_is_taken_and_its_names_stay_on_the_host(self):
        self.answer_with(self.frame(1, self.computed()))
        self.assertEqual(self.sum(self.cube), [4, 5])
        self.answer_with(self.frame(1, self.computed(written_to=b"\1" + wire.source("/local.h5", "/x"))))
        self.assertEqual(self.succeed("sum", self.cube)["results"][0]["written_to"], "ssh://far/local.h5::/x")

    def test_a_malformed_reply_fails_its_request(self):
        for reply in self.computed()[:-1], self.computed(dtype=200), self.computed(extents=(3,)):
            self.answer_with(self.frame(1, reply))
            self.assertIn("Cannot use the reply from far", self.refuse("read_failed", "sum", self.cube))

    def test_bytes_that_are_no_frame_end_the_connection(self):
        for frame in (
            b"Segmentation fault, or so\n",
            self.frame(1, b"x", size=1 << 40),
            self.frame(0, b"", wire.Kind.PROMPT),
        ):
            self.answer_with(frame)
            self.assertIn("was lost", self.refuse("engine_stopped", "sum", self.cube))


if __name__ == "__main__":
    unittest.main()

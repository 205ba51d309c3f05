"""The three ways to h5prism. Each runs the words of a command, and gives a reply as `--json` does."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile


@contextlib.contextmanager
def started(command, **streams):
    """A process that is ended afterwards together with its children, as is needed when it hangs."""
    with subprocess.Popen(command, text=True, start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def output_of(command):
    """Through a file, since reading a pipe would take a core from the program."""
    with tempfile.TemporaryFile("w+") as output:
        with started(command, stdout=output) as process:
            if process.wait():
                raise RuntimeError(f"{command[0].name} ended with the status {process.returncode}")
        output.seek(0)
        return output.read()


def successful(reply):
    if "error" in reply:
        raise RuntimeError(reply["error"]["message"])
    return reply


class Library(contextlib.ExitStack):
    """A program that keeps running between calls, as the peers do. After a failure it starts anew."""

    def __init__(self, programs):
        super().__init__()
        self.command, self.process = [programs / "bench_files", "library"], None

    def __call__(self, words, is_checked):
        if self.process is None:
            self.process = self.enter_context(
                started(self.command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
        try:
            print(*words, *["--present"] * is_checked, sep="\t", file=self.process.stdin, flush=True)
            if not (line := self.process.stdout.readline()):
                raise RuntimeError(f"bench_files ended with the status {self.process.wait()}")
            return successful(json.loads(line))
        except BaseException:
            self.process = None  # A fault on the GPU spoils the whole process.
            self.close()
            raise


def run_command(programs, words, _is_checked):
    printed = output_of([programs / "bench_files", "process", programs / "h5prism-cli", *words, "--json"])
    reply, measured = printed.rstrip().rsplit("\n", 1)
    return {"device": "cpu"} | successful(json.loads(reply)) | json.loads(measured)


def run_window(programs, words, _is_checked):
    lines = output_of([programs / "bench_window", "job", *words]).splitlines()
    measured = dict(line.split("\t") for line in lines)
    return {"seconds": float(measured["job"]), "peak": float(measured["peak"])}

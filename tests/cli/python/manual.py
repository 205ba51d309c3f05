"""Finds and runs the examples on a page of the manual. As a script, it runs one page in this folder."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from cli_case import CLI

ROOT = Path(__file__).resolve().parents[3]
PROGRAMS = Path(CLI).parent


@dataclass
class Example:
    command: str
    output: list[str] = field(default_factory=list)  # Each is somewhere in what the command prints.

    def run(self):
        """Returns what the command printed. Fails unless that and its exit status are as the page says."""
        assert "://" not in self.command, f"A remote example belongs in a plain block: {self.command}"
        environment = os.environ | {"PATH": f"{PROGRAMS}:{os.environ['PATH']}"}
        done = subprocess.run(["bash", "-c", self.command], env=environment, capture_output=True)
        printed = (done.stdout + done.stderr).decode()
        status = re.search(r"# exits with (\d)$", self.command)
        assert done.returncode == (int(status[1]) if status else 0), f"$ {self.command}\n{printed}"
        for line in self.output:
            assert line in printed, f"$ {self.command}\n{printed}does not have the line\n{line}"
        return printed


def is_complete(command):
    try:
        shlex.split(command, comments=True)
    except ValueError:  # A quote is open, or the line ends with a backslash.
        return False
    return True


def examples_on(page):
    """In a shell block, a command starts with "$ " or with h5prism-cli.

    After a command with "$ " come lines of its output, each of which counts as far as a "…".
    """
    examples = []
    for block in re.findall(r"^```(?:sh|console)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
        prompted = False
        for line in block.splitlines():
            if examples and not is_complete(examples[-1].command):
                examples[-1].command += "\n" + line
            elif line.startswith("$ "):
                examples.append(Example(line[2:]))
                prompted = True
            elif prompted:
                examples[-1].output.append(line.partition("…")[0])
            elif line.startswith(("h5prism-cli ", "build/bin/h5prism-cli ")):
                examples.append(Example(line))
    has_window = (PROGRAMS / "h5prism").exists()
    return [example for example in examples if has_window or not example.command.startswith("h5prism ")]


if __name__ == "__main__":
    for example in examples_on(Path(sys.argv[1])):
        example.run()

"""Each example in the manual runs as it is written, and prints what is shown."""

import os
import unittest

from cli_case import CliCase
from manual import PROGRAMS, ROOT, examples_on


class Manual(CliCase):
    def follow(self, examples):
        os.symlink(PROGRAMS.parent, "build")
        if not examples[0].command.endswith("demo demo.h5"):
            self.succeed("demo", "demo.h5")
        for example in examples:
            example.run()

    def test_commands_are_found_with_their_output(self):
        first = examples_on(ROOT / "docs/tour.md")[0]
        self.assertEqual((first.command, first.output), ("h5prism-cli demo demo.h5", ["Wrote demo.h5. "]))


# The recipes have their own files, and their own test.
for page in ROOT / "README.md", *ROOT.glob("docs/*.md"):
    if page.stem != "recipes" and (found := examples_on(page)):
        setattr(Manual, f"test_{page.stem}", lambda self, examples=found: self.follow(examples))

if __name__ == "__main__":
    unittest.main()

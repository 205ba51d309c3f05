"""The base of the tests that drive the program named by H5PRISM_CLI."""

import json
import os
import subprocess
import tempfile
import unittest

import numpy as np

CLI = os.path.abspath(os.environ["H5PRISM_CLI"])


def put(group, name, values, dtype=None, **attributes):
    dataset = group.create_dataset(name, data=np.array(values, dtype))
    dataset.attrs.update(attributes)
    return dataset


class CliCase(unittest.TestCase):
    """Runs each test in an empty folder."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def reply(self, *words, **environment):
        """A command's JSON, which may be an error."""
        done = subprocess.run([CLI, *words, "--json"], capture_output=True, env=os.environ | environment)
        return json.loads(done.stdout)

    def succeed(self, *words, **environment):
        reply = self.reply(*words, **environment)
        self.assertNotIn("error", reply, words)
        return reply

    def refuse(self, status, *words, **environment):
        """The message of a command that must end with this status."""
        reply = self.reply(*words, **environment)
        self.assertEqual(reply.get("error", {}).get("status"), status, reply)
        return reply["error"]["message"]

    def sum(self, source, *options, **environment):
        """The values of a sum's only result, in row-major order."""
        (result,) = self.succeed("sum", source, *options, **environment)["results"]
        return result["values"]


class OnGpu(CliCase):
    """Comes before a class of tests among the bases, and gives each of its commands the GPU."""

    def setUp(self):
        if reason := super().reply("devices").get("why_no_gpu"):
            self.skipTest(reason)
        super().setUp()

    def reply(self, *words, **environment):
        return super().reply(*words, "--device", "gpu", **environment)

    def compute(self, expression, *options):
        """Writes the values to out.h5::/r. `convert` and `export` would compute them on the CPU."""
        words = "--axis", "0", "-o", "out.h5::/r", "--force", *options
        self.assertEqual(self.succeed("sum", f"=({expression})[None]", *words)["device"], "gpu:0")

"""The base of the tests that start h5prism-mpi with the real launcher."""

import json
import os
import re
import subprocess
import sys
import unittest

from cli_case import CliCase
from local_mpi import keep_to_loopback, launch

MPI = os.environ["H5PRISM_MPI"]
MPIRUN = os.environ["H5PRISM_MPIRUN"]


class MpiCase(CliCase):
    def start(self, commands):
        """Starts one rank for each command."""
        job = subprocess.Popen(
            launch(MPIRUN, commands),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(job.wait)
        self.addCleanup(job.terminate)
        return job

    def finish(self, job):
        """The exit status, the output and the messages."""
        output, messages = job.communicate(timeout=120)
        # Open MPI tells of any status but 0, between two lines of dashes.
        return job.returncode, output, re.sub(r"(?ms)^-{70,}\n.*?^-{70,}\n|\0", "", messages)

    def reply_of(self, commands, status=0):
        """The JSON of a job that ends with this status, and has nothing else to say."""
        found, output, messages = self.finish(self.start([[*command, "--json"] for command in commands]))
        self.assertEqual((found, messages), (status, ""), output)
        return json.loads(output)


def main():
    if not keep_to_loopback():
        print(
            "Skipped: this system allows no network namespace, so the launcher would listen on every address."
        )
        sys.exit(77)
    unittest.main()

"""The base of the tests that use a real sshd. The host is this machine, so both sides see the same files."""

import os
import sys
import time
import unittest
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from cli_case import CLI, CliCase

sys.path.append(str(Path(__file__).parents[2] / "support"))

import engine_client as wire
from sshd import SshServer, reason_to_skip, write_script

__all__ = ["CLI", "CUBE", "SshCase", "wire", "write_script"]

CUBE = np.random.default_rng(7).integers(0, 1000, (6, 40, 50), dtype="u2")
REASON_TO_SKIP = reason_to_skip()


@unittest.skipIf(REASON_TO_SKIP, REASON_TO_SKIP)
class SshCase(CliCase):
    """Each test starts with the file a.h5, and ends by checking that nothing is left on the host."""

    def setUp(self):
        super().setUp()
        self.server = self.enterContext(SshServer(CLI))
        self.relay = self.server.relay
        self.enterContext(mock.patch.dict(os.environ, self.server.environment))
        self.addCleanup(self.assert_nothing_left)
        with h5py.File("a.h5", "w") as file:
            file["cube"] = CUBE
        self.far = f"ssh://far{os.getcwd()}"
        self.cube = f"{self.far}/a.h5::/cube"
        #: It takes hours to sum.
        self.endless = f"={{{self.cube}[0, 0, 0]}} + sin(arange(10000000000000))"

    def scratch(self):
        return list(self.server.home.glob(".cache/h5prism/results/guests/*"))

    def wait_until(self, condition):
        deadline = time.monotonic() + wire.PATIENCE_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def assert_nothing_left(self):
        self.wait_until(lambda: not self.server.engines())
        self.assertEqual(self.scratch(), [])

"""Jobs under the limits that a batch system or `ulimit` sets."""

import json
import resource
import subprocess
import unittest

import h5py
import numpy as np
from cli_case import CLI, CliCase

MIB = 1 << 20


def reply_under(limit, size, *words):
    done = subprocess.run(
        [CLI, *words, "--device", "cpu", "--json"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        timeout=120,
    )
    return json.loads(done.stdout) if done.stdout else None


class ResourceLimits(CliCase):
    def setUp(self):
        super().setUp()
        with h5py.File("a.h5", "w") as f:
            frames = f.create_dataset("x", (24, 2048, 2048), "f8", chunks=(1, 2048, 2048), compression="gzip")
            frames[0] = np.ones((2048, 2048))
            mask, chunk = frames.id.read_direct_chunk((0, 0, 0))
            for frame in range(1, 24):
                frames.id.write_direct_chunk((frame, 0, 0), chunk, mask)
        if reply_under(resource.RLIMIT_AS, 1 << 40, "ls", "a.h5") is None:
            self.skipTest("A sanitizer needs more address space than any limit leaves")

    def test_a_dataset_larger_than_the_limit_is_summed(self):
        for limit in resource.RLIMIT_AS, resource.RLIMIT_DATA:
            reply = reply_under(limit, 700 * MIB, "sum", "a.h5::/x", "--axis", "1,2")
            self.assertEqual(reply["results"][0]["values"], [2048 * 2048] * 24, reply)

    def test_one_frequency_of_many_lines_does_not_hold_them_all(self):
        with open("zeros.bin", "wb") as file:
            file.truncate(128 * MIB)
        text = "=fft(fft(raw({zeros.bin}, 'u1', shape=(-1, 4096)))[:, 5])"
        self.assertNotIn("error", reply_under(resource.RLIMIT_DATA, 700 * MIB, "sum", text))

    def test_the_memory_that_is_reported_is_within_the_limit(self):
        cpu = reply_under(resource.RLIMIT_DATA, 700 * MIB, "devices")["devices"][0]
        self.assertTrue(80 * MIB < cpu["total_memory"] < 700 * MIB, cpu)


if __name__ == "__main__":
    unittest.main()

"""A failure on any rank ends all of them, with one message and no file."""

import json
import os
import shutil
import signal
import time
from pathlib import Path

import h5py
import numpy as np
from mpi_case import MPI, MpiCase, main

OUTPUT = ("-o", "results/out.h5::/r", "--device", "cpu", "--json")
# It takes hours, and reads no file.
ENDLESS = "=sin(arange(1000000)[:, None] * 0.5 + arange(100000000))"


def state_of(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[0]
    except OSError:
        return "gone"


def wait_for(find):
    for _ in range(6000):
        if found := find():
            return found
        time.sleep(0.01)
    raise TimeoutError


def processes_of(rank):
    """The rank's own process, the command's and the worker, once it has all three."""

    def chain():
        pids = Path(f"pid{rank}").read_text().split() if os.path.exists(f"pid{rank}") else []
        for depth in range(2):
            if len(pids) > depth:
                pids += Path(f"/proc/{pids[depth]}/task/{pids[depth]}/children").read_text().split()[:1]
        return list(map(int, pids)) if len(pids) == 3 else None

    return wait_for(chain)


def write_chunks(path):
    with h5py.File(path, "w") as file:
        values = np.arange(1_200_000.0).reshape(120, -1)
        dataset = file.create_dataset("x", data=values, chunks=(1, 10_000), fletcher32=True)
        file["small"] = [1, 2, 3]
        return [dataset.id.get_chunk_info(index).byte_offset for index in range(120)]


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


class Failures(MpiCase):
    def setUp(self):
        super().setUp()
        os.mkdir("results")

    def failure(self, job, status):
        """The one message of a job that must fail with this status."""
        code, output, messages = self.finish(job)
        error = json.loads(output)["error"]
        self.assertEqual((code, error["status"], len(messages.splitlines())), (2, status, 1), messages)
        self.assertIn(error["message"], messages)
        self.assertEqual(os.listdir("results"), [])
        return error["message"]

    def disturb(self, rank, process, number, status="engine_stopped"):
        """Sends a signal to one process of a running job of three ranks."""
        command = [MPI, "sum", ENDLESS, "--wait", "0.5", *OUTPUT]
        job = self.start(
            [["sh", "-c", f'echo $$ >pid{each}; exec "$@"', "sh", *command] for each in range(3)]
        )
        ranks = [processes_of(each) for each in range(3)]
        os.kill(ranks[rank][process], number)
        message = self.failure(job, status)
        wait_for(lambda: all(state_of(pid) in ("gone", "Z") for pids in ranks for pid in pids))
        for each in range(3):
            os.remove(f"pid{each}")
        return message

    def test_the_first_damaged_chunk_is_named_as_one_process_names_it(self):
        offsets = write_chunks("in.h5")
        for chunk in (70, 110):
            overwrite("in.h5", offsets[chunk] + 100, b"damage")
        alone = self.refuse("damaged", "sum", "in.h5::/x")
        self.assertEqual(self.failure(self.start([[MPI, "sum", "in.h5::/x", *OUTPUT]] * 3), "damaged"), alone)

        # The statistics of a group go on with the next dataset.
        rows = self.reply_of([[MPI, "stats", "in.h5"]] * 3)["datasets"]
        self.assertEqual({row["path"]: row.get("problem") for row in rows}, {"/small": None, "/x": alone})

    def test_libhdf5_loops_on_every_rank(self):
        with h5py.File("in.h5", "w") as file:
            file["x"] = ["some", "text"]
        overwrite("in.h5", Path("in.h5").read_bytes().index(b"GCOL") + 16, bytes(512))
        job = self.start([[MPI, "compare", "in.h5::/x", "in.h5::/x", "--json"]] * 2)
        self.assertIn("libhdf5 hung", self.failure(job, "damaged"))

    def test_a_worker_crashes(self):
        self.assertIn("rank 2", self.disturb(2, 2, signal.SIGKILL))
        self.assertIn("rank 0", self.disturb(0, 2, signal.SIGSEGV))

    def test_a_worker_is_stopped(self):
        self.assertRegex(self.disturb(1, 2, signal.SIGSTOP), "stopped for .*rank 1")

    def test_a_whole_rank_is_stopped(self):
        self.assertIn("Rank 2 has not answered", self.disturb(2, 0, signal.SIGSTOP))
        self.assertIn("Rank 0 has not answered", self.disturb(0, 0, signal.SIGSTOP))

    def test_a_rank_is_told_to_end(self):
        self.disturb(1, 0, signal.SIGTERM, "cancelled")

    def test_ranks_see_different_files_under_one_name(self):
        offsets = write_chunks("in.h5")
        os.mkdir("elsewhere")
        shutil.copy2("in.h5", "elsewhere")
        with h5py.File("elsewhere/in.h5", "a") as file:
            file["x"][len(offsets) - 1] = 0
        shutil.copystat("in.h5", "elsewhere/in.h5")
        for words in (["sum", "in.h5::/x", *OUTPUT], ["stats", "in.h5", "--json"]):
            job = self.start([[MPI, *words], ["env", "-C", "elsewhere", MPI, *words]])
            self.assertIn("different versions", self.failure(job, "file_changed"))

    def test_one_rank_finds_less_to_do_than_another(self):
        write_chunks("in.h5")
        os.makedirs("elsewhere/files")
        os.mkdir("files")
        for name in ("files/1.h5", "files/2.h5", "elsewhere/files/1.h5"):
            os.link("in.h5", name)
        words = [MPI, "compare", "files", "files", "--json"]
        job = self.start([words, ["env", "-C", "elsewhere", *words]])
        self.assertIn("Ranks 0 and 1 disagree", self.failure(job, "engine_stopped"))

    def test_ranks_would_plan_with_different_memory(self):
        job = self.start([[MPI, "sum", ENDLESS, "--memory", size, *OUTPUT] for size in ("64M", "32M")])
        self.assertIn("different arguments", self.failure(job, "invalid_argument"))

    def test_mistakes_are_reported_once(self):
        self.failure(self.start([[MPI, "sum", "--no-such-option", "--json"]] * 2), "invalid_argument")
        self.failure(self.start([[MPI, "sum", ENDLESS, "-o", "nowhere/out.h5::/r", "--json"]] * 2), "file_io")


if __name__ == "__main__":
    main()

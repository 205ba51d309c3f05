"""Any number of ranks gives NumPy's results, with the bits of h5prism-cli, and divides the reading."""

import os
import subprocess
from pathlib import Path
from unittest import mock

import h5py
import numpy as np
from cli_case import CLI
from http_case import Mock
from local_mpi import accounted, read_account
from mpi_case import MPI, MpiCase, main
from web_servers import isolated_environment

CORES = sorted(os.sched_getaffinity(0))
ON_CPU = ("--device", "cpu")


def noise(*shape, dtype="f8", seed=0):
    """Magnitudes that vary widely, so that another order of adding gives other bits."""
    rng = np.random.default_rng(seed)
    return (rng.standard_normal(shape, "f4") * np.exp(4 * rng.random(shape, "f4")).astype("f8")).astype(dtype)


def write(path="in.h5", chunks=None, **arrays):
    with h5py.File(path, "a") as file:
        for name, values in arrays.items():
            file.create_dataset(name, data=values, chunks=chunks)


def without_times(reply):
    return {key: value for key, value in reply.items() if key != "seconds"}


def written():
    """The datasets of the output, which is then removed."""
    with h5py.File("out.h5") as file:
        item = file["r"]
        arrays = [each[()] for each in item.values()] if isinstance(item, h5py.Group) else [item[()]]
    os.remove("out.h5")
    return arrays


class Results(MpiCase):
    def alike(self, counts, *words, memory="64M", status=0, share=None, device="cpu"):
        """Runs a job alone and on each number of ranks, and gives the reply and the arrays that all agree on.

        No rank of the last job may read more than `share` of the file in.h5, beyond what starting takes.
        """
        words = [*words, "--device", device, "--memory", memory]
        reply = without_times(self.succeed(*words))
        arrays = written() if "-o" in words else []
        for count in counts:
            ranks = [accounted([MPI, *words], f"account{rank}") for rank in range(count)]
            found = without_times(self.reply_of(ranks, status))
            # Only h5prism-cli plans a contraction for the cores that it is bound to.
            if words[0] == "contract" and len(CORES) != os.cpu_count() and count == counts[0]:
                reply, arrays = found, written()
                continue
            self.assertEqual(found, reply, (count, words))
            if arrays:
                self.assertTrue(
                    [a.tobytes() for a in written()] == [a.tobytes() for a in arrays], (count, words)
                )
        if share:
            size = os.path.getsize("in.h5")
            read = [read_account(f"account{rank}")[0] for rank in range(counts[-1])]
            self.assertLess(max(read), share * size + 1e6, (words, read))
            self.assertGreater(sum(read), 0.9 * size)
        return reply, arrays

    def sums(self, counts, source, *options, **choices):
        return self.alike(counts, "sum", source, *options, "-o", "out.h5::/r", **choices)[1]

    def test_sums_of_floats_along_each_axis(self):
        values = noise(192, 120, 130)
        write(x=values, chunks=(4, 120, 130))
        for axis, found in enumerate(self.sums([1, 2, 3, 8], "in.h5::/x", "--each-axis", share=0.25)):
            np.testing.assert_allclose(found, values.sum(axis), rtol=0, atol=1e-9)

    def test_ranks_that_share_a_gpu(self):
        if reason := self.succeed("devices").get("why_no_gpu"):
            self.skipTest(reason)
        values = noise(400, 200, 300)
        write(x=values, chunks=(4, 200, 300))
        for source, expected in ("in.h5::/x", values), ("=sqrt(abs({in.h5::/x}))", np.sqrt(abs(values))):
            for axis, found in enumerate(self.sums([1, 2, 3], source, "--each-axis", device="gpu")):
                np.testing.assert_allclose(found, expected.sum(axis), rtol=0, atol=1e-9)

    def test_every_reduction_of_a_slice_with_missing_values(self):
        values = noise(600, 50, 70, dtype="f4")
        values[::7, :, 3] = values[:, 5, 9] = -999
        write(x=values, chunks=(16, 10, 70))
        with h5py.File("in.h5", "a") as file:
            file["x"].attrs["_FillValue"] = np.float32(-999)
        kept = np.ma.masked_equal(values[3:, 1:], -999).astype("f8")
        expected = {
            "mean": kept.mean(0),
            "min": kept.min(0),
            "std": kept.std(0),
            "rms": np.ma.sqrt((kept**2).mean(0)),
            "count": np.ma.array(kept.count(0), dtype="f8"),
            "median": np.ma.median(kept, 0),
        }
        for op, cells in expected.items():
            (found,) = self.sums([3], "in.h5::/x[3:,1:]", "--axis", "0", "--op", op, share=0.5)
            np.testing.assert_allclose(found, cells.filled(np.nan), rtol=1e-9, atol=1e-12, err_msg=op)

    def test_large_frames_of_integers_with_a_mask(self):
        frames = np.random.default_rng(1).integers(0, 200, (20, 730, 730), "u1")
        mask = np.zeros((730, 730), "u4")
        mask[5, 7] = 1
        with h5py.File("in.h5", "w") as file:
            detector = file.create_group("detector")
            detector.attrs["NX_class"] = "NXdetector"
            detector.create_dataset("data", data=frames, chunks=(1, 730, 730))
            detector.create_dataset("pixel_mask", data=mask, compression="gzip")
            detector["saturation_value"] = 190
        reply, (found,) = self.alike(
            [3], "sum", "in.h5::/detector/data", "--axis", "0", "-o", "out.h5::/r", memory="1G"
        )
        is_kept = (frames <= 190) & (mask == 0)
        self.assertEqual(reply["missing"], (~is_kept).sum())
        np.testing.assert_array_equal(found[mask == 0], frames.sum(0, "u8", where=is_kept)[mask == 0])

    def test_the_deviation_of_many_large_frames(self):
        frames = np.random.default_rng(2).integers(0, 200, (300, 256, 512), "u1")
        write(x=frames, chunks=(1, 256, 512))
        (found,) = self.sums([2], "in.h5::/x", "--axis", "0", "--op", "std")
        np.testing.assert_allclose(found[::15], frames[:, ::15].std(0), rtol=1e-12)

    def test_the_deviation_of_a_few_scattered_frames(self):
        frames = np.random.default_rng(3).integers(0, 200, (4, 256, 512), "u1")
        with h5py.File("in.h5", "w") as file:
            data = file.create_dataset("x", (2000, 256, 512), "u1", chunks=(1, 256, 512), fillvalue=7)
            for index, frame in enumerate(frames):
                data[500 * index] = frame
        (found,) = self.sums([3], "in.h5::/x", "--axis", "0", "--op", "std")
        distances = frames - 7.0
        variance = (distances**2).sum(0) / 2000 - (distances.sum(0) / 2000) ** 2
        np.testing.assert_allclose(found, np.sqrt(variance), rtol=1e-12)

    def test_a_median_of_more_values_than_fit(self):
        values = noise(1_500_001, dtype="f4")
        write(x=values)
        self.assertEqual(self.sums([3], "in.h5::/x", "--op", "median", memory="8M"), [np.median(values)])

    def test_a_mean_whose_sum_overflows_on_one_rank(self):
        values = np.ones(600_000)
        values[-4:] = 1e308
        write(x=values)
        np.testing.assert_allclose(self.sums([3], "in.h5::/x", "--op", "mean"), 1e308 / 150_000, rtol=1e-12)

    def test_an_expression_over_joined_files_shares_its_inner_reduction(self):
        values = noise(400, 60, 60)
        write(a=values[:150], b=values[150:])
        text = "=let x = concat({in.h5::/a}, {in.h5::/b}); abs(x - mean(x, axis=0))"
        (found,) = self.sums([3], text, "--axis", "1,2", share=0.9)
        np.testing.assert_allclose(found, abs(values - values.mean(0)).sum((1, 2)), rtol=1e-12)

    def test_statistics_and_their_histogram(self):
        values = noise(1500, 1000)
        write(x=values)
        stats = self.alike([2, 8], "stats", "in.h5::/x", share=0.2)[0]["stats"]
        np.testing.assert_allclose([stats["mean"], stats["std"]], [values.mean(), values.std()], rtol=1e-10)
        self.assertEqual((stats["min"], stats["max"]), (values.min(), values.max()))
        stats = self.alike([3], "stats", "in.h5::/x", "--range=-8:8", "--bins", "16")[0]["stats"]
        self.assertEqual(stats["histogram"]["counts"], np.histogram(values, 16, (-8, 8))[0].tolist())

    def test_groups_of_large_and_small_datasets(self):
        arrays = {f"d{number:02}": noise(40_000, seed=number) for number in range(12)}
        arrays |= {"large": noise(1_100_000), "wide": noise(20_000, dtype="g")}
        rows = np.zeros(100_000, [("id", "i4"), ("tag", "S4")])
        write(**arrays, rows=rows)
        reply = self.alike([3], "stats", "in.h5", share=0.5)[0]
        maxima = {
            row["path"][1:]: row["stats"]["max"] for row in reply["datasets"] if row["path"][1:] in arrays
        }
        np.testing.assert_allclose(
            [float(maxima[name]) for name in arrays], [float(a.max()) for a in arrays.values()]
        )

        arrays["d10"][5] = arrays["large"][-3] = arrays["wide"][-1] = 1e6
        rows["tag"][[60_000, 99_000]] = b"x"
        write("other.h5", **arrays, rows=rows)
        differences = self.alike([3], "compare", "in.h5", "other.h5", status=1)[0]["comparison"][
            "differences"
        ]
        self.assertEqual(
            {each["path"]: (each["mismatches"], each["index"]) for each in differences},
            {"d10": (1, [5]), "large": (1, [1_099_997]), "wide": (1, [19_999]), "rows/tag": (2, [60_000])},
        )

    def test_a_comparison_that_writes_its_difference_in_several_rounds(self):
        a, b = noise(900, 1000), noise(900, 1000, seed=1)
        write(a=a, chunks=(30, 1000))
        write(b=b, chunks=(60, 500))
        words = ("compare", "in.h5::/a", "in.h5::/b", "-o", "out.h5::/r")
        reply, (found,) = self.alike([3], *words, memory="8M", status=1)
        np.testing.assert_array_equal(found, a - b)
        self.assertAlmostEqual(reply["comparison"]["rms_error"], np.sqrt(((a - b) ** 2).mean()), 10)

    def test_a_contraction_with_one_long_sum(self):
        a, c = noise(100_000, 12), noise(12, 12, seed=1)
        write(a=a, c=c)
        words = ("contract", "ni,nj->ij", "in.h5::/a", "in.h5::/a", "--add", "in.h5::/c", "--beta", "2")
        _, (found,) = self.alike(
            [1, 3], *words, "--algorithm", "tiled", "-o", "out.h5::/r", memory="4M", share=0.5
        )
        np.testing.assert_allclose(found, a.T @ a + 2 * c, rtol=0, atol=1e-5)

    def test_a_contraction_with_a_large_result(self):
        a, b = noise(500, 700), noise(700, 400, seed=1)
        write(a=a, b=b)
        words = (
            "contract",
            "ik,kj->ij",
            "in.h5::/a",
            "in.h5::/b",
            "--algorithm",
            "tiled",
            "-o",
            "out.h5::/r",
        )
        reply, (found,) = self.alike([2, 3], *words, memory="1M")
        self.assertGreater(reply["plan"]["tiles"], 8)
        np.testing.assert_allclose(found, a @ b, rtol=0, atol=1e-8)

    def test_a_long_contraction_is_divided_although_it_fits_the_memory(self):
        write(a=noise(2500, 2000), b=noise(2000, 2300, seed=1))
        with h5py.File("in.h5", "a") as file:
            file.create_dataset("large", (16000, 16000), "f4")
        words = ["contract", "ij,jk", *ON_CPU, "--algorithm", "tiled"]
        planning = [*words, "in.h5::/large", "in.h5::/large", "--memory", "8G", "--plan"]
        self.assertEqual(self.succeed(*planning)["plan"]["tiles"], 1)
        alone, together = (self.reply_of([[MPI, *planning]] * count)["plan"]["tiles"] for count in (1, 2))
        self.assertEqual(alone, together)
        self.assertGreaterEqual(alone, 8)

        words += ["in.h5::/a", "in.h5::/b", "--memory", "1G", "-o", "out.h5::/r"]
        self.succeed(*words)
        (expected,) = written()
        self.reply_of([[MPI, *words]] * 3)
        self.assertTrue(written()[0].tobytes() == expected.tobytes())

    def test_the_cores_and_the_memory_of_the_ranks_change_nothing(self):
        write(x=noise(300, 100, 100, dtype="f4"))
        # The einsum is large enough that one process would split it for its cores, or give it to a BLAS.
        text = "=std({in.h5::/x}, axis=0) + einsum('nij,nik->jk', {in.h5::/x}, {in.h5::/x})"
        words = [MPI, "sum", text, "--axis", "0", *ON_CPU]
        on_one_core = ["taskset", "-c", CORES[0]]
        with_little_memory = ["bash", "-c", 'ulimit -d 2000000; exec "$@"', "bash"]
        alone = self.reply_of([words])["results"]
        self.assertEqual(
            self.reply_of([on_one_core + words, words, with_little_memory + words])["results"], alone
        )

    def test_a_file_on_a_web_server(self):
        values = noise(64, 100, 200)
        write(x=values, chunks=(2, 100, 200))
        self.enterContext(mock.patch.dict(os.environ, isolated_environment(os.getcwd())))
        server = self.enterContext(Mock(Path("in.h5").read_bytes()))
        (found,) = self.sums([3], f"{server.url}/in.h5::/x", "--axis", "0")
        np.testing.assert_allclose(found, values.sum(0), rtol=0, atol=1e-9)

    def test_help_and_text_are_printed_once(self):
        write(x=np.arange(10))
        status, output, _ = self.finish(self.start([[MPI, "sum", "in.h5::/x"]] * 2))
        self.assertEqual((status, output.split().count("45")), (0, 1), output)
        alone = subprocess.run([CLI, "sum", "--help"], capture_output=True, text=True).stdout
        self.assertEqual(self.finish(self.start([[MPI, "sum", "--help"]] * 2)), (0, alone, ""))

    def test_only_this_program_links_mpi(self):
        links = [
            b"libmpi" in subprocess.run(["ldd", path], capture_output=True).stdout for path in (MPI, CLI)
        ]
        self.assertEqual(links, [True, False])


if __name__ == "__main__":
    main()

"""The commands of docs/recipes.md run on its sample files, and give what NumPy computes from those."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from manual import ROOT, examples_on
from numpy.testing import assert_allclose, assert_array_equal

EXAMPLES = examples_on(ROOT / "docs/recipes.md")
printed = {}


def setUpModule():
    folder = tempfile.TemporaryDirectory()
    unittest.addModuleCleanup(folder.cleanup)
    unittest.addModuleCleanup(os.chdir, os.getcwd())
    os.chdir(folder.name)
    subprocess.run([sys.executable, ROOT / "docs/samples.py", "."], check=True)
    printed.update({example.command: example.run() for example in EXAMPLES})


def output_of(part_of_command):
    (output,) = (output for command, output in printed.items() if part_of_command in command)
    return output


def read(name, path):
    with h5py.File(name) as file:
        values = file[path][()]
    if values.dtype.names:
        real, imaginary = (values[part].astype("f8") for part in values.dtype.names)
        return real + 1j * imaginary
    return values


def rms(values, axis=None):
    return np.sqrt(np.mean(abs(values) ** 2, axis))


class Recipes(unittest.TestCase):
    def test_the_detector_run_is_averaged_without_masked_pixels_and_dim_frames(self):
        frames = np.concatenate([read(part, "entry/data/data") for part in sorted(Path().glob("run_data_*"))])
        masked = read("run_master.h5", "entry/instrument/detector/pixel_mask") != 0
        assert_array_equal(read("powder.h5", "counts"), frames[:, ~masked].sum(axis=1))
        mean = np.delete(frames, [41, 42, 43], axis=0).mean(axis=0)
        assert_allclose(read("powder.h5", "mean"), np.where(masked, np.nan, mean), rtol=1e-12)

    def test_the_sinograms_are_flat_fielded_and_keep_their_angles(self):
        dark, flat = (read("scan.h5", f"exchange/data_{name}").mean(axis=0) for name in ("dark", "white"))
        absorption = -np.log((read("scan.h5", "exchange/data") - dark) / (flat - dark))
        with h5py.File("sinograms.h5") as file:
            assert_allclose(file["absorption"], absorption.transpose(1, 0, 2), rtol=1e-7, atol=1e-12)
            assert_array_equal(file["absorption"].dims[1][0], read("scan.h5", "exchange/theta"))

    def test_the_climate_maps_are_a_netcdf_file_of_unpacked_values(self):
        months = []
        for name in sorted(Path().glob("t2m_*.nc")):
            with netCDF4.Dataset(name) as file:
                months.append(file["t2m"][:])
                latitudes = file["lat"][:]
        year = np.concatenate(months)
        with netCDF4.Dataset("year.nc") as file:
            for name, expected in ("mean", year.mean(axis=0)), ("std", year.std(axis=0)):
                assert_allclose(file[name][:].filled(np.nan), expected, rtol=1e-11)
                self.assertEqual((file[name].dimensions, file[name].units), (("lat", "lon"), "K"))
        expected = np.average(year.mean(axis=(0, 2)), weights=np.cos(np.radians(latitudes)))
        assert_allclose(float(output_of("=average(").split()[0]), expected, rtol=1e-6)

    def test_the_equalised_slot_shows_the_interferer(self):
        received, channel, sent = (read("slot.h5", name) for name in ("DataRx", "H", "X"))
        equalised = np.einsum("ak,ask->sk", channel.conj(), received) / (abs(channel) ** 2).sum(axis=0)
        assert_allclose(read("equalised.mat", "X"), equalised, rtol=1e-5)
        error = equalised - sent
        self.assertIn(f" {np.sum(abs(error) > 0.15)} of {sent.size}", output_of("--atol 0.15"))
        self.assertIn(f" {100 * rms(error) / rms(sent):.4g} %", output_of("--atol 0.15"))
        evm = read("evm.h5", "evm")
        assert_allclose(evm, 100 * rms(error, axis=0) / rms(sent), rtol=1e-4)
        assert_array_equal(np.flatnonzero(evm > 10), [400, 401, 402, 403])

    def test_the_regression_test_reports_only_the_case_that_changed(self):
        report = output_of("--exclude @date")
        new, reference = (read(f"{build}/edge.h5", "temperature") for build in ("new", "reference"))
        self.assertIn(f" {np.sum(~np.isclose(new, reference, rtol=1e-9, atol=0))} of {new.size} ", report)
        self.assertNotRegex(report, "centre|date")

    def test_the_small_model_has_only_the_rounded_weights(self):
        with h5py.File("model.h5") as model, h5py.File("small.h5") as small:
            self.assertEqual(list(small), ["model_weights"])
            for layer in model["model_weights"].values():
                for weights in layer.values():
                    assert_array_equal(small[weights.name], weights[()].astype("f2"))
        self.assertLess(os.path.getsize("small.h5"), 0.4 * 2**20)

    def test_each_figure_is_a_picture_that_the_page_shows(self):
        figures = [command.split("--figure ")[1].split()[0] for command in printed if "--figure " in command]
        if not figures:
            self.skipTest("The window is not built")
        for name in figures:
            self.assertEqual(Path(name).read_bytes()[:4], b"\x89PNG")
            self.assertIn(f"(images/{name})", (ROOT / "docs/recipes.md").read_text("utf-8"))


if __name__ == "__main__":
    unittest.main()

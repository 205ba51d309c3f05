"""Fourier transforms and their rulers, against NumPy."""

import ctypes
import os
import unittest

import h5py
import numpy as np
from cli_case import CliCase, OnGpu, put


def random_transforms():
    """Writes in.h5 for each, and yields the expression, its values, their type and the error allowed."""
    random = np.random.default_rng(17)
    for trial in range(60):
        dtype = np.dtype(["i2", "i4", "f2", "f4", "f8", "c8", "c16"][trial % 7])
        shape = list(random.integers(1, 12, random.integers(1, 4)))
        axis = int(random.integers(len(shape)))
        shape[axis] = random.choice([1, 2, 13, 64, 211, 360, 1001, 40_000 if len(shape) == 1 else 5])
        values = random.normal(0, 50, shape) + (50j * random.normal(size=shape) if dtype.kind == "c" else 0)
        with h5py.File("in.h5", "w") as file:
            chunks = tuple(n // 2 + 1 for n in shape) if trial % 2 else None
            values = file.create_dataset("x", data=values.astype(dtype), chunks=chunks)[()]
        name, norm = random.choice(["fft", "ifft"]), random.choice(["backward", "ortho", "forward"])
        n = random.choice([None, None, 7, 100])
        expected = getattr(np.fft, name)(values.astype("c16"), n, axis, norm)
        text = f"{name}({{in.h5::/x}}, n={n}, axis={axis - trial % 2 * len(shape)}, norm='{norm}')"
        if shift := random.choice(["", "fftshift", "ifftshift"]):
            axes = random.choice([None, axis])
            text, expected = f"{shift}({text}, axes={axes})", getattr(np.fft, shift)(expected, axes)
        index = ", ".join(random.choice([":", ":", "::-1", "::3", "-1"], len(shape)))
        result = "c8" if dtype in ("i2", "f2", "f4", "c8") else "c16"
        error = (1e-5 if result == "c8" else 1e-13) * np.abs(expected).max()
        yield f"{text}[None, {index}]", eval(f"expected[None, {index}]"), result, error


class TransformsOnGpu(OnGpu):
    def setUp(self):
        super().setUp()
        try:
            ctypes.CDLL("libcufft.so.12")
        except OSError as error:
            self.skipTest(str(error))

    def test_random_transforms_agree_with_numpy(self):
        for text, expected, _, error in random_transforms():
            self.compute(text)
            with h5py.File("out.h5") as file:
                np.testing.assert_allclose(file["r"][()], expected, 0, error, err_msg=text)

    def test_a_long_transform(self):
        values = np.random.default_rng(1).normal(size=2_000_003)
        np.save("in.npy", values)
        self.compute("fft({in.npy})")
        with h5py.File("out.h5") as file:
            np.testing.assert_allclose(file["r"][()], np.fft.fft(values), 0, 1e-9)


class Signals(CliCase):
    def computed(self, expression, *options):
        """The values, and for each axis its coordinates with their unit."""
        self.succeed("convert", expression, "-o", "out.h5::/r", *options)
        with h5py.File("out.h5") as file:
            result = file["r"]
            values = result[()]
            axes = [(axis[0][()], axis[0].attrs.get("units")) if len(axis) else None for axis in result.dims]
        os.remove("out.h5")
        return values, axes

    def assert_close(self, found, expected, message=""):
        self.assertEqual(found.shape, expected.shape, message)
        share = 2e-6 if found.dtype in ("c8", "f4") else 1e-13
        np.testing.assert_allclose(
            found, expected, 0, share * np.abs(expected).max(initial=1) * 5, err_msg=message
        )

    def test_random_transforms_agree_with_numpy(self):
        for text, expected, dtype, error in random_transforms():
            found, _ = self.computed("=" + text)
            self.assertEqual(found.dtype, dtype)
            np.testing.assert_allclose(found, expected, 0, error, err_msg=text)

    def test_a_transform_along_two_axes_and_a_long_one(self):
        values = np.random.default_rng(1).normal(size=(300, 250))
        np.save("in.npy", values)
        self.assert_close(self.computed("=fft(fft({in.npy}), axis=0)")[0], np.fft.fft2(values))
        self.assert_close(self.computed("=fft(reshape({in.npy}, -1))[5:]")[0], np.fft.fft(values.ravel())[5:])

    def test_a_spectrogram_has_times_and_frequencies(self):
        pairs = np.random.default_rng(2).integers(-999, 999, (300_000, 2), "i2")
        pairs.tofile("iq.bin")
        frames = np.lib.stride_tricks.sliding_window_view(pairs @ [1, 1j], 256)[::100]
        window = self.computed("=hann(256)")[0]
        found, (time, frequency) = self.computed(
            "=let x = sampled(raw({iq.bin}, 'cint16'), 2e6);"
            "abs(fftshift(fft(frames(x, 256, 100) * hann(256)), axes=-1))",
            "--memory=2M",
        )
        self.assertEqual((found.dtype, time[1], frequency[1]), ("f4", "s", "Hz"))
        self.assert_close(found, np.abs(np.fft.fftshift(np.fft.fft(frames * window), -1)))
        np.testing.assert_allclose(np.diff(time[0]), 100 / 2e6)
        np.testing.assert_allclose(frequency[0], np.fft.fftshift(np.fft.fftfreq(256, 1 / 2e6)))

    def test_one_frequency_of_many_lines(self):
        values = np.random.default_rng(3).normal(size=(3, 400, 512))
        np.save("in.npy", values)
        expected = np.fft.fft(np.fft.fft(values)[..., 9:2:-3], axis=1)
        self.assert_close(self.computed("=fft(fft({in.npy})[..., 9:2:-3], axis=1)")[0], expected)
        expected = np.fft.fft(np.fft.fft(values)[::-1, :, 5])
        self.assert_close(self.computed("=fft(fft({in.npy})[::-1, :, 5])")[0], expected)

    def test_rulers_follow_from_the_axis(self):
        with h5py.File("in.h5", "w") as file:
            for name, steps in ("even", 3 + 0.5 * np.arange(7)), ("uneven", np.arange(7.0) ** 2):
                put(file, f"{name}_at", steps, units="mm").make_scale()
                put(file, name, np.arange(7)).dims[0].attach_scale(file[f"{name}_at"])
        for text, coordinates, units in [
            ("fft({in.h5::/even})", np.fft.fftfreq(7, 0.5), "1/mm"),
            ("fft({in.h5::/even}, n=10)", np.fft.fftfreq(10, 0.5), "1/mm"),
            ("fft({in.h5::/uneven})", np.fft.fftfreq(7), "cycles/sample"),
            ("ifft(fft({in.h5::/even}))", 0.5 * np.arange(7), "mm"),
            ("ifft(fft(sampled(arange(8), 4)), n=16)", np.arange(16) / 8, "s"),
        ]:
            (ruler,) = self.computed("=" + text)[1]
            np.testing.assert_allclose(ruler[0], coordinates, err_msg=text)
            self.assertEqual(ruler[1], units, text)
        np.testing.assert_allclose(self.computed("=fftfreq(5, 0.1)")[0], np.fft.fftfreq(5, 0.1))

    def test_a_missing_value_spoils_only_its_line(self):
        with h5py.File("in.h5", "w") as file:
            put(file, "x", [[1, 9], [1, 2]], "i2", _FillValue=np.int16(9))
        found, _ = self.computed("=fft({in.h5::/x})")
        self.assertTrue(np.isnan(found[0]).all())
        self.assertEqual(found[1].tolist(), [3, -1])

    def test_bad_arguments_and_a_line_that_does_not_fit(self):
        for text in "fft([1], n=0)", "fft([1], norm='x')", "fft(3)", "sampled([1], 0)", "fftfreq(0)":
            self.assertIn("error", self.reply("sum", "=" + text), text)
        self.assertIn(
            "frames", self.refuse("limit_exceeded", "sum", "=fft(arange(10**8))", "--memory", "64M")
        )


if __name__ == "__main__":
    unittest.main()

"""Sums over large frames, which the CPU decodes and adds a band of rows at a time."""

import struct
import unittest

import h5py
import numpy as np
from cli_case import CliCase
from numpy.testing import assert_array_equal

BITSHUFFLE = 32008
BLOCK_BYTES = 8192
# Rows do not end where the filter's blocks do, and the last few values fill no block.
FRAME = (731, 737)


def lz4_of_literals(data):
    rest = len(data) - 15
    return (
        bytes([len(data) << 4]) if rest < 0 else b"\xf0" + b"\xff" * (rest // 255) + bytes([rest % 255])
    ) + data


def bitshuffled(frame):
    values = frame.reshape(-1)
    whole = values.size // 8 * 8
    chunk = [struct.pack(">QI", values.nbytes, BLOCK_BYTES)]
    for start in range(0, whole, BLOCK_BYTES // values.itemsize):
        block = values[start : min(start + BLOCK_BYTES // values.itemsize, whole)]
        bits = np.unpackbits(block.view("u1").reshape(block.size, -1), axis=1, bitorder="little")
        packed = lz4_of_literals(np.packbits(bits.T, axis=1, bitorder="little").tobytes())
        chunk.append(struct.pack(">I", len(packed)) + packed)
    return b"".join(chunk) + values[whole:].tobytes()


def write_frames(group, name, frames, fill=0):
    """Frame 1 skips the filter, and frame 2 is not written."""
    frames[2] = fill
    dataset = group.create_dataset(
        name,
        frames.shape,
        frames.dtype,
        chunks=(1, *FRAME),
        fillvalue=fill,
        compression=BITSHUFFLE,
        compression_opts=(0, 4, frames.itemsize, 0, 2),
        allow_unknown_filter=True,
    )
    for index, frame in enumerate(frames):
        if index == 1:
            dataset.id.write_direct_chunk((index, 0, 0), frame.tobytes(), filter_mask=1)
        elif index != 2:
            dataset.id.write_direct_chunk((index, 0, 0), bitshuffled(frame))
    return dataset


def counts(dtype, frames=26):
    limits = np.iinfo(dtype)
    native = np.dtype(dtype).newbyteorder("=")
    return np.random.default_rng(5).integers(limits.min, limits.max, (frames, *FRAME), native).astype(dtype)


class Frames(CliCase):
    def sums(self, source, *options):
        self.succeed("sum", source, "--each-axis", "--device", "cpu", "-o", "out.h5::/s", "--force", *options)
        with h5py.File("out.h5") as f:
            results = [f[f"s/axis{axis}"] for axis in range(3)]
            return [(each[()], each.attrs.get("_FillValue")) for each in results]

    def assert_sums(self, source, values, op="sum", *options):
        for axis, (result, fill) in enumerate(self.sums(source, "--op", op, *options)):
            expected = getattr(np.ma.asarray(values), op)(axis)
            assert_array_equal(result, expected.filled(0 if fill is None else fill), f"{source} along {axis}")

    def test_any_slice_and_budget_gives_numpys_sums(self):
        frames = counts("u2")
        with h5py.File("run.h5", "w") as f:
            write_frames(f, "x", frames, fill=9)
        self.assert_sums("run.h5::/x", frames)
        self.assert_sums("run.h5::/x", frames, "max", "--memory", "200M")
        self.assert_sums("run.h5::/x[::-2, 3:, :-1]", frames[::-2, 3:, :-1])
        self.assert_sums("run.h5::/x[1:, ::-1, ::-1]", frames[1:, ::-1, ::-1], "min")

    def test_a_masked_virtual_run_of_differently_stored_files(self):
        frames = counts(">i4", 14)
        with h5py.File("a.h5", "w") as f:
            write_frames(f, "x", frames[:9])
        with h5py.File("b.h5", "w") as f:
            f.create_dataset("x", data=frames[9:], chunks=(1, *FRAME), compression="gzip", compression_opts=1)
        mask = np.random.default_rng(6).integers(0, 20, FRAME) == 0
        layout = h5py.VirtualLayout(frames.shape, frames.dtype)
        layout[:9] = h5py.VirtualSource("a.h5", "x", (9, *FRAME))
        layout[9:] = h5py.VirtualSource("b.h5", "x", (5, *FRAME))
        with h5py.File("master.h5", "w") as f:
            detector = f.create_group("detector")
            detector.attrs["NX_class"] = "NXdetector"
            detector.create_virtual_dataset("data", layout)
            detector["pixel_mask"] = mask.astype("u4")
            detector["saturation_value"] = 2_000_000_000
        self.assert_sums(
            "master.h5::/detector/data", np.ma.masked_array(frames, mask | (frames > 2_000_000_000))
        )

    def test_a_mask_for_each_frame(self):
        frames = counts("u2", 13)
        mask = np.random.default_rng(7).integers(0, 20, frames.shape, "u1") == 0
        with h5py.File("run.h5", "w") as f:
            detector = f.create_group("detector")
            detector.attrs["NX_class"] = "NXdetector"
            write_frames(detector, "data", frames)
            detector.create_dataset("pixel_mask", data=mask.astype("u1"), chunks=(1, *FRAME), compression=1)
        self.assert_sums("run.h5::/detector/data", np.ma.masked_array(frames, mask))

    def test_frames_that_are_decoded_whole(self):
        frames = counts("u1", 13)
        with h5py.File("run.h5", "w") as f:
            f.create_dataset("x", data=frames, chunks=(1, *FRAME), fletcher32=True)
        self.assert_sums("run.h5::/x", frames)

    def test_damage_in_a_late_block_names_the_chunk(self):
        frames = counts("u2")
        with h5py.File("run.h5", "w") as f:
            dataset = write_frames(f, "x", frames)
            chunk = bytearray(bitshuffled(frames[7]))
            block_bytes = 4 + len(lz4_of_literals(bytes(BLOCK_BYTES)))
            chunk[12 + 100 * block_bytes + 4] = 0x0F
            dataset.id.write_direct_chunk((7, 0, 0), bytes(chunk))
        self.assertIn(
            "chunk at [7, 0, 0]", self.refuse("damaged", "sum", "run.h5::/x", "--axis", "0", "-o", "o.h5::/s")
        )


if __name__ == "__main__":
    unittest.main()

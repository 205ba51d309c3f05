""".npy files and plain binary files as sources, against NumPy."""

import pickle
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CliCase, put


class PlainFiles(CliCase):
    def exported(self, source):
        self.succeed("export", source, "-o", "out.npy", "--force")
        return np.load("out.npy")

    def test_random_npy_files_read_as_in_numpy(self):
        random = np.random.default_rng(17)
        codes = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", "c8", "c16"]
        for trial in range(56):
            dtype = np.dtype("<>"[trial // 14 % 2] + codes[trial % 14])
            shape = random.choice([1, 3, 40], random.integers(0, 4))
            values = random.integers(0, 2 if dtype.kind == "b" else 100, shape) * (
                1 + 2j if dtype.kind == "c" else 1
            )
            values = np.array(values, dtype, order="CF"[trial // 28])
            with open("in.npy", "wb") as file:
                np.lib.format.write_array(file, values, (1 + trial % 3, 0))
            index = ",".join(random.choice([":", "::-1", "1:", "::3", "-1"], len(shape))) or "()"
            found, expected = self.exported(f"in.npy[{index}]"), eval(f"values[{index}]")
            self.assertEqual((found.shape, found.itemsize), (expected.shape, dtype.itemsize), (dtype, index))
            np.testing.assert_array_equal(found, expected, f"{dtype} {shape} [{index}]")

    def test_headers_of_other_writers(self):
        for code in [*"bBhHiIqQefdFD", ">d", "float32", "bool"]:
            values = np.arange(6).reshape(2, 3).astype(code)
            header = (
                f'{{\n "shape":\t(\n2,\n3,\n),\n "fortran_order":\tFalse, "descr":\n u"{code}"}}'.encode()
            )
            Path("in.npy").write_bytes(b"\x93NUMPY\1\0" + bytes([len(header), 0]) + header + values.tobytes())
            self.assertEqual(self.exported("in.npy").tolist(), np.load("in.npy").tolist(), code)

    def test_any_byte_but_0_is_true(self):
        np.save("in.npy", np.array([[255, 0, 2], [0, 1, 9]], "u1").view(bool))
        self.assertEqual(self.sum("in.npy"), [4])
        self.assertEqual(self.sum("=~{in.npy[:, ::-2]}", "--axis", "0"), [0, 1])

    def test_every_command_takes_one(self):
        values = np.arange(12, dtype="f4").reshape(3, 4)
        np.save("a_2.npy", values)
        np.save("a_10.npy", values > 4)
        with h5py.File("in.h5", "w") as file:
            put(file, "x", values)
        self.succeed("compare", "in.h5::/x[1:]", "a_2.npy[1:]")
        self.assertEqual(self.succeed("show", "a_2.npy[::2]")["shape"], [2, 4])
        self.assertEqual(self.succeed("stats", "a_2.npy")["stats"]["max"], 11)
        self.assertEqual(
            self.succeed("contract", "ij,ij->", "a_2.npy", "in.h5::/x")["results"][0]["values"], [506]
        )
        self.succeed("ls", "a_2.npy")
        self.succeed("convert", "a_2.npy", "--to", "int8", "-o", "out.h5::/x")
        self.assertEqual(self.sum("out.h5::/x"), [66])
        self.assertEqual(self.sum("={a_2.npy} * ~{a_10.npy}"), [10])
        self.assertEqual(self.sum("=stack({a_*.npy[-1]})", "--axis", "1"), [38, 4])

    def test_what_holds_no_numbers_is_refused(self):
        np.save("objects.npy", np.array([{}, 1], object))
        Path("pickle.npy").write_bytes(pickle.dumps([1]))
        np.save("structs.npy", np.zeros(2, "i4,f4"))
        np.save("text.npy", ["a"])
        for name, cause in (
            ("objects", "pickled"),
            ("pickle", "pickled"),
            ("structs", "structs"),
            ("text", "U1"),
        ):
            self.assertIn(cause, self.refuse("unsupported_datatype", "sum", f"{name}.npy"))

    def test_no_hdf5_file_gets_such_a_name(self):
        self.succeed("convert", "=arange(3)", "-o", "in.h5::/x")
        for command in (
            ["sum", "in.h5::/x", "-o", "out.npy::/x"],
            ["convert", "in.h5", "-o", "out.npy"],
            ["edit", "in.h5", "--group", "/g", "-o", "out.npy"],
        ):
            self.assertIn("NumPy", self.refuse("invalid_argument", *command))
            self.assertFalse(Path("out.npy").exists())

    def test_a_damaged_file_is_refused(self):
        np.save("in.npy", np.zeros((3, 4)))
        sound = Path("in.npy").read_bytes()
        for damaged in [
            *(sound[:length] for length in (0, 7, 40, len(sound) - 1)),
            *(sound.replace(b"(3, 4)", shape) for shape in (b"(-3,4)", b"(3, 4 ", b"3     ", b"(30,4)")),
            sound.replace(b"descr", b"descx"),
        ]:
            Path("in.npy").write_bytes(damaged)
            self.refuse("damaged", "sum", "in.npy")

    def test_raw_files(self):
        pairs = np.random.default_rng(1).integers(-999, 999, (30, 2))
        samples = pairs @ [1, 1j]
        for order in "<>":
            Path("iq.bin").write_bytes(b"head." + pairs.astype(order + "i2").tobytes() + b"!")
            found = self.exported(f"=raw({{iq.bin}}, '{order}cint16', offset=5)[::-2]")
            np.testing.assert_array_equal(found, samples[::-2])
            found = self.exported(f"=raw({{iq.bin}}, '{order}i2', shape=(-1, 2), offset=5)")
            np.testing.assert_array_equal(found, pairs)
        self.assertIn("only 1 of the 4", self.succeed("sum", "=raw({iq.bin}, 'f4', offset=5)")["notes"][0])
        self.assertIn("too short", self.refuse("damaged", "sum", "=raw({iq.bin}, 'f4', shape=(8, 4))"))
        for arguments in "'float'", "'u1', offset=999", "'u1', offset=-1", "'u1', (-1, -1)", "'u1', (0, -1)":
            self.refuse("invalid_argument", "sum", f"=raw({{iq.bin}}, {arguments})")


if __name__ == "__main__":
    unittest.main()

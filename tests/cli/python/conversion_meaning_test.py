"""A conversion keeps what the values mean, how they are stored, and tells the truth about its loss."""

import unittest
from fractions import Fraction
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from cli_case import CliCase, put
from numpy.testing import assert_array_equal


class ConversionCase(CliCase):
    def convert(self, source, *options, out="out.h5"):
        Path(out).unlink(missing_ok=True)
        return self.succeed("convert", source, *options, "-o", f"{out}::/v")

    def stored(self, out="out.h5"):
        with h5py.File(out) as f:
            return f["v"][()], dict(f["v"].attrs)

    def meant(self, *arguments):
        """What netCDF4 reads from the result, with None for a missing value."""
        self.convert(*arguments, out="out.nc")
        with netCDF4.Dataset("out.nc") as f:
            return f["v"][:].tolist()


class Meaning(ConversionCase):
    def test_a_field_or_a_part_gets_no_packing_that_did_not_apply(self):
        with h5py.File("f.h5", "w") as f:
            packing = {"scale_factor": 0.5, "_FillValue": 3, "units": "K"}
            put(f, "s", [(1, 2), (3, 4)], [("x", "i2"), ("y", "i2")], **packing)
            put(f, "z", [1 + 2j, 3 + 4j], **packing)
        for arguments in ["f.h5::/s/x"], ["f.h5::/s/x", "--raw"], ["f.h5::/z", "--part", "real"]:
            self.assertEqual(self.meant(*arguments), [1, 3])
            self.assertNotIn("units", self.stored("out.nc")[1])

    def test_unsigned_values_and_their_limits_survive_a_change_of_type(self):
        with h5py.File("f.h5", "w") as f:
            limits = {"_FillValue": np.int8(-1), "valid_range": np.array([2, -50], "i1")}
            put(f, "v", [1, 2, -56, -1, -2], "i1", _Unsigned="true", scale_factor=np.float32(2), **limits)
        for options in (
            [],
            ["--raw"],
            ["--raw", "--to", "int16"],
            ["--raw", "--to", "float32"],
            ["--to", "int16"],
        ):
            self.assertEqual(self.meant("f.h5::/v", *options), [None, 4, 400, None, None], options)

    def test_a_limit_beyond_the_new_type_does_not_cost_the_other(self):
        with h5py.File("f.h5", "w") as f:
            put(f, "v", [-5, 7], "i2", valid_range=np.array([0, 1000], "i2"))
        self.assertEqual(self.meant("f.h5::/v", "--raw", "--to", "int8"), [None, 7])

    def test_meaning_from_outside_the_dataset_is_restated_or_applied(self):
        with h5py.File("odim.h5", "w") as f:
            f.attrs["Conventions"] = np.bytes_("ODIM_H5/V2_3")
            put(f, "dataset1/data1/data", [100, 255, 0], "u1")
            f.create_group("dataset1/data1/what").attrs.update(
                gain=0.5, offset=-40.0, nodata=255.0, undetect=0.0
            )
        with h5py.File("f.nwb", "w") as f:
            f.attrs["nwb_version"] = "2.7.0"
            f.create_group("v").attrs["neurodata_type"] = "TimeSeries"
            put(f, "v/data", [-70, 20], "i2", conversion=0.25, offset=1.0, unit="volts")
        with h5py.File("nexus.h5", "w") as f:
            f.create_group("data").attrs.update(NX_class="NXdata", signal="y")
            f["data"].update(y=[1, 2], y_scaling_factor=4.0, y_offset=1.0)
        for source, meant in [
            ("odim.h5::/dataset1/data1/data", [10, None, None]),
            ("f.nwb::/v/data", [-16.5, 6]),
            ("nexus.h5::/data/y", [8, 12]),
        ]:
            total = [sum(value for value in meant if value is not None)]
            for options in [], ["--raw"], ["--raw", "--to", "int32"]:
                self.assertEqual(self.meant(source, *options), meant, (source, options))
                self.assertEqual(self.sum("out.nc::/v"), total)
            self.succeed("convert", source, "--raw", "--to", "int32", "-o", source, "--force")
            self.assertEqual(self.sum(source), total)
            status = self.reply("convert", source, "-o", source, "--force").get("error", {}).get("status")
            self.assertEqual((status, self.sum(source)), (None if "nwb" in source else "not_allowed", total))

    def test_masked_pixels_stay_missing_among_exact_integers(self):
        with h5py.File("f.h5", "w") as f:
            f.create_group("detector").attrs["NX_class"] = "NXdetector"
            f["detector/data"] = np.array([[[2**32 - 1, 5, 2**24 + 1]]], "u4")
            f["detector/pixel_mask"] = np.array([[0, 1, 0]], "u4")
        self.assertEqual(self.meant("f.h5::/detector/data"), [[[2**32 - 1, None, 2**24 + 1]]])
        self.assertEqual(self.stored("out.nc")[0].dtype, "u4")

    def test_missing_values_get_a_mark_that_no_value_needs(self):
        with h5py.File("f.h5", "w") as f:
            put(f, "some", [255, -999, 254.2], "f4", _FillValue=np.float32(-999))
            put(f, "all", [*range(256), -1], "i2", _FillValue=np.int16(-1))
            put(f, "near", [0.25, 0, 3], "f4", _FillValue=np.float32(0))
        self.assertEqual(self.meant("f.h5::/some", "--to", "uint8"), [255, None, 254])
        self.assertEqual(self.meant("f.h5::/some", "--to", "int8", "--saturate"), [127, None, 127])
        self.assertEqual(self.meant("f.h5::/near", "--to", "int16"), [0, None, 3])
        self.assertEqual(self.meant("f.h5::/all", "--to", "uint8", "--saturate"), [*range(255), 254, None])
        for status, place, *arguments in [
            ("value_out_of_range", "[255]", "f.h5::/all", "--to", "uint8"),
            ("value_out_of_range", "[0]", "f.h5::/near", "--raw", "--to", "int16"),
            ("conversion_failed", "missing", "f.h5::/some", "--raw", "--to", "uint8", "--saturate"),
        ]:
            self.assertIn(place, self.refuse(status, "convert", *arguments, "-o", "new.h5::/v"))

    def test_netcdf_does_not_take_a_saturated_pixel_for_missing(self):
        with h5py.File("f.h5", "w") as f:
            put(f, "v", [[65535, 65534, 0]], "u2")
        self.assertEqual(self.meant("f.h5::/v"), [[65535, 65534, 0]])
        self.succeed("sum", "f.h5::/v", "--op", "max", "--axis", "0", "-o", "out.nc::/most")
        with netCDF4.Dataset("out.nc") as f:
            self.assertEqual(f["most"][:].tolist(), [65535, 65534, 0])

    def test_the_default_fill_value_is_named_outside_netcdf(self):
        with netCDF4.Dataset("f.nc", "w") as f:
            f.createDimension("x", 3)
            f.createVariable("v", "i8", ("x",))[:2] = [2**62 + 1, 1]
        for options in [], ["--raw"]:
            self.convert("f.nc::/v", *options)
            values, attributes = self.stored()
            self.assertEqual(values.tolist(), [2**62 + 1, 1, *attributes["_FillValue"]])


class Storage(ConversionCase):
    def test_fill_value_unwritten_chunks_and_checksums_are_kept(self):
        with h5py.File("f.h5", "w") as f:
            v = f.create_dataset(
                "v", (95, 60), "i2", chunks=(10, 20), maxshape=(None, 60), fillvalue=-1, fletcher32=True
            )
            v[3, 3], v[94, 59], v[50:60, 20:40] = 1, 2, -1
            values = v[()]
        for options in ["--to", "float64"], ["--compress", "gzip"], ["--permute", "1,0"]:
            self.convert("f.h5::/v", *options)
            with h5py.File("out.h5", "a") as f:
                v = f["v"]
                self.assertEqual((v.fillvalue, v.id.get_num_chunks(), v.fletcher32), (-1, 3, True))
                axis = v.maxshape.index(None)
                v.resize(100, axis)
                assert_array_equal(np.moveaxis(v[()], axis, 0), np.vstack([values, np.full((5, 60), -1)]))

    def test_unwritten_storage_costs_neither_space_nor_time(self):
        with h5py.File("f.h5", "w") as f:
            f.create_dataset("chunked", (10**6, 10**5), "f4", chunks=(1000, 1000), fillvalue=2)[0, 0] = 1
            f.create_dataset("blank", (10**4, 10**4), "f4", fillvalue=2)
        self.assertEqual(self.convert("f.h5::/chunked", "--to", "int8")["stored_bytes"], 10**6)
        self.assertEqual(self.convert("f.h5::/blank", "--to", "int8")["stored_bytes"], 0)
        with h5py.File("out.h5") as f:
            self.assertEqual(f["v"][-1, -1], 2)

    def test_the_gaps_of_a_virtual_dataset_are_written(self):
        layout = h5py.VirtualLayout((10**6,), "i4")
        layout[:2] = h5py.VirtualSource(".", "x", (2,))
        with h5py.File("f.h5", "w") as f:
            f["x"] = np.array([1, 2], "i4")
            values = f.create_virtual_dataset("v", layout, fillvalue=-1)[()]
        self.convert("f.h5::/v")
        assert_array_equal(self.stored()[0], values)

    def test_unwritten_chunks_of_packed_values_stay_missing(self):
        with netCDF4.Dataset("f.nc", "w") as f:
            f.createDimension("x", 6)
            v = f.createVariable("v", "i2", ("x",), chunksizes=(2,), fill_value=-9)
            v.scale_factor = 0.5
            v[:2] = [1, 2]
        self.assertEqual(self.meant("f.nc::/v"), [1, 2] + [None] * 4)
        with h5py.File("out.nc") as f:
            self.assertEqual(f["v"].id.get_num_chunks(), 1)

    def test_a_fill_value_that_does_not_fit_counts_only_where_it_is_read(self):
        with h5py.File("f.h5", "w") as f:
            f.create_dataset("v", (40,), "i2", chunks=(4,), fillvalue=-1)[:8] = 1
        self.assertEqual(self.convert("f.h5::/v[:8]", "--to", "uint8")["loss"]["changed"], 0)
        loss = self.convert("f.h5::/v", "--to", "uint8", "--saturate")["loss"]
        self.assertEqual((loss["clamped"], loss["first_clamped"]), (32, [8]))


class WideTypes(ConversionCase):
    def put_wide_integers(self, numbers):
        wide = h5py.h5t.STD_I64LE.copy()
        wide.set_size(16)
        wide.set_precision(128)
        data = np.frombuffer(
            b"".join(number.to_bytes(16, "little", signed=True) for number in numbers), "V16"
        )
        with h5py.File("f.h5", "w") as f:
            dataset = h5py.h5d.create(f.id, b"v", wide, h5py.h5s.create_simple(data.shape))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, data, wide)

    def test_long_doubles_are_rounded_once_and_every_change_is_counted(self):
        random = np.random.default_rng(3)
        for dtype in "float16", "float32", "float64", "int32", "int64":
            # Halfway between two values of the type, give or take the last bit of a long double.
            low = random.integers(1, 2**62 if dtype == "int64" else 1000, 60).astype(dtype)
            high = low + 1 if dtype.startswith("int") else np.nextafter(low, low + 1)
            middle = (low.astype("g") + high.astype("g")) / 2
            values = np.concatenate(
                [low.astype("g"), np.nextafter(middle, middle * 2), np.nextafter(middle, 0)]
            )
            with h5py.File("f.h5", "w") as f:
                f["v"] = values.reshape(3, 60)
            loss = self.convert("f.h5::/v", "--to", dtype, "--permute", "1,0")["loss"]
            assert_array_equal(self.stored()[0].T, [low, high, low])
            errors = np.abs(values - np.concatenate([low, high, low]).astype("g"))
            self.assertEqual((loss["changed"], loss["largest_error"]), (120, float(errors.max())))
            self.assertEqual(errors.reshape(3, 60)[tuple(loss["worst"])].astype("f8"), loss["largest_error"])

    def test_a_long_double_beyond_float64_does_not_fit(self):
        with h5py.File("f.h5", "w") as f:
            f["v"] = np.array([np.inf, np.longdouble("1e-400"), np.longdouble("-1e400")])
            f["z"] = np.array([1j], "G") * np.longdouble("1e400")
        for options in [], ["--to", "float32"], ["--to", "float16"]:
            self.assertIn(
                "at [2]", self.refuse("value_out_of_range", "convert", "f.h5::/v", *options, "-o", "o.h5::/v")
            )
        loss = self.convert("f.h5::/v", "--saturate")["loss"]
        self.assertEqual((loss["changed"], loss["flushed"], loss["clamped"]), (2, 1, 1))
        self.assertEqual(self.stored()[0].tolist(), [np.inf, 0, -np.finfo("f8").max])
        self.refuse("value_out_of_range", "convert", "f.h5::/z", "-o", "o.h5::/v")
        self.assertEqual(self.convert("f.h5::/z", "--part", "real")["loss"]["changed"], 0)

    def test_integers_of_128_bits(self):
        self.put_wide_integers([2**63 - 1, -(2**63), 2**100 + 2**47 + 1, -(2**90) - 1])
        self.assertEqual(self.convert("f.h5::/v[:2]", "--to", "int64")["loss"]["changed"], 0)
        self.assertEqual(self.stored()[0].tolist(), [2**63 - 1, -(2**63)])
        self.assertIn(
            "[2]", self.refuse("value_out_of_range", "convert", "f.h5::/v", "--to", "int64", "-o", "o.h5::/v")
        )
        loss = self.convert("f.h5::/v")["loss"]
        self.assertEqual((loss["changed"], loss["largest_error"]), (3, 2**47 - 1))
        self.assertEqual(Fraction(self.stored()[0][2]), 2**100 + 2**48)

    def test_masked_or_scaled_64_bit_integers_count_their_rounding(self):
        with h5py.File("f.h5", "w") as f:
            put(f, "masked", [-1, 2**53 + 1], "i8", _FillValue=np.int64(-1))
            put(f, "scaled", [1, 2**53 + 1], "i8", scale_factor=2.0)
        for name in "masked", "scaled":
            loss = self.convert(f"f.h5::/{name}", "--to", "float64")["loss"]
            self.assertEqual((loss["changed"], loss["worst"]), (1, [1]))


class Matlab(ConversionCase):
    def test_a_new_file_has_the_header_and_classes(self):
        with h5py.File("f.h5", "w") as f:
            f.update(
                double=np.ones((2, 3)),
                single=np.array([1 + 2j], "c8"),
                int16=np.int16(4),
                logical=[True, False],
            )
            f["uint8"] = np.zeros((0, 3), "u1")
            names = list(f)
        for name in names:
            self.succeed("convert", f"f.h5::/{name}", "--compress", "gzip", "-o", f"out.mat::/s/{name}")
        self.succeed("sum", "f.h5::/double", "--axis", "0", "-o", "out.mat::/total")
        header = Path("out.mat").read_bytes()[:128]
        self.assertEqual((header[:19], header[124:]), (b"MATLAB 7.3 MAT-file", b"\0\2IM"))
        with h5py.File("out.mat") as f:
            self.assertEqual((f.userblock_size, f["s"].attrs["MATLAB_class"]), (512, b"struct"))
            self.assertEqual([f["s"][name].attrs["MATLAB_class"].decode() for name in names], names)
            self.assertEqual(
                (f["s/single"].dtype.names, f["s/single"][()].tolist()), (("real", "imag"), [[(1, 2)]])
            )
            self.assertEqual((f["s/int16"][()].tolist(), f["total"][()].tolist()), ([[4]], [[2, 2, 2]]))
            self.assertEqual(
                (f["s/logical"][()].tolist(), f["s/logical"].attrs["MATLAB_int_decode"]), ([[1, 0]], 1)
            )
            self.assertEqual((f["s/uint8"][()].tolist(), f["s/uint8"].attrs["MATLAB_empty"]), ([3, 0], 1))

    def test_a_struct_lists_a_field_that_is_added(self):
        with h5py.File("f.h5", "w") as f:
            f["v"] = [1.0]
        self.succeed("convert", "f.h5::/v", "-o", "out.mat::/s/a")
        with h5py.File("out.mat", "a") as f:
            fields = np.empty(1, h5py.vlen_dtype("S1"))
            fields[0] = np.array([b"a"])
            f["s"].attrs["MATLAB_fields"] = fields
        for name in "more", "a":
            self.succeed("convert", "f.h5::/v", "-o", f"out.mat::/s/{name}", "--force")
        with h5py.File("out.mat") as f:
            self.assertEqual([b"".join(name) for name in f["s"].attrs["MATLAB_fields"]], [b"a", b"more"])

    def test_what_a_format_cannot_hold_is_refused_before_any_value_is_read(self):
        with h5py.File("f.h5", "w") as f:
            v = f.create_dataset("v", (4,), "f2", chunks=(4,), compression=1)
            v.id.write_direct_chunk((0,), b"damaged")
        for status, *words in [
            ("not_supported", "convert", "-o", "out.mat::/v"),
            ("not_supported", "sum", "--op", "max", "-o", "out.nc::/v"),
            ("not_supported", "convert", "--to", "float32", "--compress", "zstd", "-o", "out.mat::/v"),
            ("invalid_argument", "sum", "-o", "out.mat::/my-sum"),
        ]:
            self.refuse(status, words[0], "f.h5::/v", *words[1:])
        self.assertEqual([path.name for path in Path().iterdir()], ["f.h5"])

    def test_netcdf_takes_only_the_codecs_that_it_reads(self):
        with netCDF4.Dataset("f.nc", "w") as f:
            f.createDimension("x", 5000)
            f.createVariable("v", "f8", "x")[:] = 1
        for source, output in [("f.nc", "all.nc"), ("f.nc::/v", "one.nc::/v")]:
            words = ["convert", source, "-o", output, "--compress"]
            self.assertIn("gzip or zstd", self.refuse("not_supported", *words, "lz4"))
            self.succeed(*words, "zstd")


if __name__ == "__main__":
    unittest.main()

"""What each convention declares about stored numbers is applied, or else said not to be."""

import subprocess
import unittest

import h5py
import netCDF4
import numpy as np
from cli_case import CLI, CliCase, put


def nexus(parent, path, kind):
    group = parent.require_group(path)
    group.attrs["NX_class"] = kind
    return group


def detector_in(file, name="detector"):
    instrument = nexus(nexus(file, "entry", "NXentry"), "instrument", "NXinstrument")
    return nexus(instrument, name, "NXdetector")


class MeaningCase(CliCase):
    def setUp(self):
        super().setUp()
        self.file = h5py.File("f.h5", "w")
        self.addCleanup(self.file.close)

    def reply(self, *words, **environment):
        self.file.close()
        return super().reply(*words, **environment)

    def values(self, path, *options):
        """Each value by itself: a sum over an axis of length 1."""
        return self.sum(f"f.h5::{path}[:1]", "--axis", "0", *options)

    def shown(self, path, *options):
        self.file.close()
        return subprocess.check_output([CLI, "show", f"f.h5::{path}", *options], text=True)

    def unit(self, path, *options):
        lines = [line.split() for line in self.shown(path, *options).splitlines()]
        return next((words[1] for words in lines if words[:1] == ["Units"]), None)


class Netcdf(MeaningCase):
    def test_the_default_fill_value_counts_only_in_netcdf_files(self):
        put(self.file, "v", [1, 65535], "u2")
        self.assertEqual(self.sum("f.h5::/v"), [65536])
        with netCDF4.Dataset("n.nc", "w") as file:
            file.createDimension("x", 3)
            file.createVariable("v", "u2", "x")[:2] = [1, 2]
        self.assertEqual(self.sum("n.nc::/v", "--op", "mean"), [1.5])
        self.assertEqual(self.sum("n.nc::/v", "--raw"), [65538])

    def test_a_whole_variable_prints_as_a_lone_number(self):
        with netCDF4.Dataset("n.nc", "w") as file:
            file.createDimension("x", 2)
            file.createVariable("v", "i4", "x")[:] = [1, 2]
        self.assertEqual(subprocess.check_output([CLI, "sum", "n.nc::/v"], text=True), "3\n")

    def test_a_file_too_old_to_be_signed_is_known_by_its_fill_value(self):
        self.file.create_dataset("v", (4,), "f8", fillvalue=9.969209968386869e36)[:1] = 7
        self.assertEqual(self.sum("f.h5::/v"), [7])

    def test_nan_is_missing_only_where_the_file_names_missing_values(self):
        put(self.file, "named", [1, np.nan, -9], "f4", _FillValue=np.float32(-9))
        put(self.file, "limited", [1, np.nan, -9], "f4", valid_min=np.float32(0))
        self.assertEqual(self.sum("f.h5::/named"), [1])
        self.assertEqual(self.sum("f.h5::/limited"), ["nan"])
        self.assertEqual(self.sum("f.h5::/limited", "--skip-nan"), [1])

    def test_numbers_may_be_written_as_text(self):
        put(
            self.file,
            "v",
            [[4, -999, 101]],
            "i2",
            missing_value="-999",
            scale_factor="0.5",
            valid_range="0, 100",
        )
        self.assertEqual(self.values("/v"), [2, "nan", "nan"])

    def test_a_range_in_unpacked_units_is_noted_and_not_applied(self):
        put(self.file, "v", [100, 30000], "i2", scale_factor=0.01, valid_range=[0, 331.16])
        reply = self.succeed("sum", "f.h5::/v")
        self.assertEqual(reply["results"][0]["values"], [301])
        self.assertIn("valid_range is not applied", " ".join(reply["notes"]))

    def test_masked_64_bit_integers_keep_every_digit(self):
        big = 2**62 + 1
        put(self.file, "v", [[big, -1, 5], [2, -1, -1]], "i8", _FillValue=np.int64(-1))
        self.assertEqual(self.sum("f.h5::/v", "--axis", "0"), [big + 2, "nan", 5])
        self.assertEqual(self.sum("f.h5::/v", "--axis", "0", "--op", "max"), [big, "nan", 5])

    def test_a_sum_that_equals_the_fill_value_is_no_missing_cell(self):
        lowest = -(2**63)
        put(self.file, "v", [[lowest + 1, 7, 3], [-1, 7, 4]], "i8", _FillValue=np.int64(7))
        self.assertEqual(self.sum("f.h5::/v", "--axis", "0"), [lowest, "nan", 7])

    def test_a_written_result_keeps_its_missing_cells(self):
        put(self.file, "v", [[1, -9, 0], [2, -9, 0]], "i2", _FillValue=np.int16(-9))
        self.succeed("sum", "f.h5::/v", "--axis", "0", "-o", "out.h5::/s")
        reply = self.succeed("sum", "out.h5::/s", "--op", "min")
        self.assertEqual((reply["results"][0]["values"], reply["missing"]), ([0], 1))

    def test_products_of_masked_integers_are_not_rounded_to_float32(self):
        put(self.file, "v", [30001, 29999], "i2", _FillValue=np.int16(-9))
        reply = self.succeed("contract", "i,i", "f.h5::/v", "f.h5::/v")
        self.assertEqual(reply["results"][0]["values"], [30001**2 + 29999**2])

    def test_neither_end_of_a_range_counts_if_one_is_beyond_the_type(self):
        put(self.file, "v", [[-32000, 0]], "i2", add_offset=32066.0, valid_range=[-700.0, 35000.0])
        self.assertEqual(self.values("/v"), [66, 32066])

    def test_a_limit_of_several_numbers_is_not_applied(self):
        put(self.file, "v", [1, 2, 3], "i2", valid_max=[2, 9, 9])
        self.assertEqual(self.sum("f.h5::/v"), [6])

    def test_skipped_nan_is_not_counted_as_missing(self):
        put(self.file, "v", [[np.nan, -1, 4], [np.nan, -1, -1], [-1, -1, 2]], "f4", valid_min=np.float32(0))
        reply = self.succeed("sum", "f.h5::/v", "--axis", "0", "--skip-nan")
        self.assertEqual((reply["results"][0]["values"], reply["missing"]), ([0, "nan", 6], 5))
        for op, right in ("mean", 3), ("min", 2):
            self.assertEqual(
                self.sum("f.h5::/v", "--axis", "0", "--skip-nan", "--op", op), ["nan", "nan", right]
            )


class Units(MeaningCase):
    def test_a_unit_stands_only_beside_values_that_are_in_it(self):
        put(self.file, "packed", [2], "i2", scale_factor=0.5, units="K")
        put(self.file, "masked", [2], "i2", _FillValue=np.int16(-1), units="K")
        self.assertEqual([self.unit("/packed"), self.unit("/packed", "--raw")], ["K", None])
        self.assertEqual(self.unit("/masked", "--raw"), "K")

    def test_what_cannot_be_applied_is_noted_and_withholds_the_unit(self):
        put(self.file, "words", [2], "i2", scale_factor="half", units="K")
        put(self.file, "many", [2, 2], "i2", scale_factor=[1, 2], units="K")
        put(self.file, "complex", [2j], "c8", scale_factor=0.5, units="K")
        put(self.file, "struct", [(1, 2)], [("a", "i2"), ("b", "i2")], scale_factor=0.5, units="K")
        put(self.file, "eos", [2], "i2", ScaleFactor=0.5, Offset=3.0, units="K")
        put(self.file, "hdf4", [2], "i2", scale_factor=0.5, add_offset=2.0, calibrated_nt=22, units="K")
        put(self.file, "unknown", [2], "i2", Slope=0.5, units="K")
        for path in "/words", "/many", "/complex", "/struct", "/struct/b", "/eos", "/hdf4", "/unknown":
            with self.subTest(path):
                self.assertIn("is not applied", self.shown(path))
                self.assertIsNone(self.unit(path))
        self.assertEqual(self.sum("f.h5::/struct/b"), [2])
        self.assertIn("is not applied", " ".join(self.succeed("sum", "f.h5::/eos")["notes"]))


class OtherConventions(MeaningCase):
    def test_nwb_scales_each_channel(self):
        self.file.attrs["nwb_version"] = "2.7.0"
        series = self.file.create_group("acquisition/probe")
        stored = np.arange(9000).reshape(3000, 3) % 100 - 50
        put(series, "data", stored, "i2", conversion=0.25, offset=1.0, unit="volts")
        put(series, "channel_conversion", [1, 2, 4], "f4")
        right = stored * 0.25 * [1, 2, 4] + 1
        self.assertEqual(self.sum("f.h5::/acquisition/probe/data", "--axis", "0"), list(right.sum(0)))
        self.assertEqual(self.sum("f.h5::/acquisition/probe/data[5:9, ::-2]"), [right[5:9, ::-2].sum()])
        self.assertEqual(self.unit("/acquisition/probe/data"), "volts")
        self.assertIsNone(self.unit("/acquisition/probe/data", "--raw"))

    def test_a_conversion_of_one_leaves_integers(self):
        put(self.file, "data", [2**60 + 1], "i8", conversion=1.0, offset=0.0, unit="count")
        self.assertEqual(self.sum("f.h5::/data"), [2**60 + 1])

    def test_odim_data_inherits_and_quality_does_not(self):
        self.file.attrs["Conventions"] = "ODIM_H5/V2_2"
        self.file.create_group("dataset1/what").attrs.update(gain=2.0, offset=-1.0, nodata=255.0)
        self.file.create_group("dataset1/data1/what").attrs.update(undetect=0.0)
        put(self.file, "dataset1/data1/data", [[3, 255, 0]], "u1")
        put(self.file, "dataset1/quality1/data", [[3, 255, 0]], "u1")
        self.assertEqual(self.values("/dataset1/data1/data"), [5, "nan", "nan"])
        self.assertEqual(self.values("/dataset1/quality1/data"), [3, 255, 0])

    def test_hdf_eos_scales_where_there_is_no_offset(self):
        put(self.file, "HDFEOS/v", [[4, -1]], "i2", ScaleFactor=[0.5], Offset=[0.0], MissingValue=[-1])
        self.assertEqual(self.values("/HDFEOS/v"), [2, "nan"])

    def test_hdf_eos_fill_values_stay_missing_in_a_copy(self):
        names = ["MissingValue", "FillValue", "CodeMissingValue"]
        for name in names:
            put(self.file, name, [1, 2, -999], "i2", **{name: np.int16(-999)})
        for name in names:
            for options in [], ["--to", "int32"], ["--raw", "--to", "float32"]:
                with self.subTest(name=name, options=options):
                    self.succeed("convert", f"f.h5::/{name}", *options, "-o", "copy.h5::/v", "--force")
                    self.assertEqual(self.succeed("stats", "copy.h5::/v")["stats"]["missing"], 1)

    def test_nexus_adds_its_offset_before_scaling(self):
        group = nexus(self.file, "new", "NXdata")
        group.update(y=[[1, 2]], y_scaling_factor=10.0, y_offset=3.0)
        group = nexus(self.file, "old", "NXdata")
        group.attrs["signal"] = "y"
        group.update(y=[[1, 2]], x=[[1, 2]], scaling_factor=10.0, offset=3.0)
        self.assertEqual(self.values("/new/y"), [40, 50])
        self.assertEqual(self.values("/old/y"), [40, 50])
        self.assertEqual(self.values("/old/x"), [1, 2])


class Detectors(MeaningCase):
    def test_masks_join_and_only_their_low_bits_count(self):
        detector = detector_in(self.file)
        detector["pixel_mask"] = np.array([[1, 0, 1 << 31, 0, 0, 0]], "u4")
        detector["pixel_mask_2"] = np.array([[0, 8, 0, 0, 0, 0]], "u1")
        detector.update(saturation_value=100, underload_value=0)
        put(detector, "data", [[[5, 5, 5, 100, 101, -1]]], "i4")
        nexus(self.file, "entry/plot", "NXdata")["counts"] = detector["data"]
        for path in "/entry/instrument/detector/data", "/entry/plot/counts":
            self.assertEqual(self.values(path), ["nan", "nan", 5, 100, "nan", "nan"])
        reply = self.succeed("sum", "f.h5::/entry/plot/counts")
        self.assertEqual(reply["missing"], 4)
        self.assertIn("pixel_mask, pixel_mask_2, saturation_value, underload_value", reply["notes"][0])

    def test_each_detector_masks_its_own_data_and_nothing_derived(self):
        for name, mask in ("a", [1, 0]), ("b", [0, 1]):
            detector = detector_in(self.file, name)
            detector["pixel_mask"] = [mask]
            put(detector, "data", [[[3, 4]]], "u2")
            nexus(self.file, f"entry/{name}", "NXdata")["data"] = h5py.SoftLink(detector["data"].name)
        put(nexus(self.file, "entry/corrected", "NXdata"), "data", [[[3, 4]]], "f4")
        self.assertEqual(self.values("/entry/a/data"), ["nan", 4])
        self.assertEqual(self.values("/entry/b/data"), [3, "nan"])
        self.assertEqual(self.values("/entry/corrected/data"), [3, 4])

    def test_frames_in_another_file_are_masked_only_through_the_master(self):
        with h5py.File("frames.h5", "w") as frames:
            put(frames, "data", [[[2**32 - 1, 2**32 - 1, 6]]], "u4")
        detector_in(self.file)["detectorSpecific/pixel_mask"] = [[1, 0, 0]]
        nexus(self.file, "entry/data", "NXdata")["data_000001"] = h5py.ExternalLink("frames.h5", "/data")
        self.assertEqual(self.values("/entry/data/data_000001"), ["nan", 2**32 - 1, 6])
        self.assertEqual(self.sum("frames.h5::/data"), [2**33 + 4])

    def test_frames_keep_their_meaning_through_any_link(self):
        detector = detector_in(self.file)
        detector.update(pixel_mask=[[1, 0]], data_scaling_factor=3.0)
        data = put(detector, "data", [[[5, 4]]], "u2")
        nexus(self.file, "entry/measurement", "NXcollection")["soft"] = h5py.SoftLink(data.name)
        nexus(nexus(self.file, "entry/sub", "NXsubentry"), "plot", "NXdata")["hard"] = data
        self.file["alias"] = h5py.SoftLink("/entry/sub/plot")
        layout = h5py.VirtualLayout(data.shape, data.dtype)
        layout[...] = h5py.VirtualSource(data)
        nexus(self.file, "entry/data", "NXdata").create_virtual_dataset("data", layout)
        for path in "/entry/measurement/soft", "/entry/sub/plot/hard", "/alias/hard", "/entry/data/data":
            self.assertEqual(self.values(path), ["nan", 12], path)

    def test_an_entry_may_lie_deep_in_the_file(self):
        holder = self.file.create_group("a/b/c/d")
        detector_in(holder)["pixel_mask"] = [[1, 0]]
        put(nexus(holder, "entry/data", "NXdata"), "data", [[[5, 4]]], "u2")
        self.assertEqual(self.values("/a/b/c/d/entry/data/data"), ["nan", 4])

    def test_limits_do_not_apply_to_reduced_data(self):
        detector_in(self.file).update(pixel_mask=np.zeros((4, 4), "u4"), saturation_value=10)
        put(nexus(self.file, "entry/data", "NXdata"), "data", [[5, 500]], "f4")
        self.assertEqual(self.sum("f.h5::/entry/data/data"), [505])

    def test_a_mask_that_does_not_fit_is_noted(self):
        detector = detector_in(self.file)
        detector["pixel_mask"] = np.ones((3, 3), "u4")
        put(detector, "data", [[[3, 4]]], "u2")
        reply = self.succeed("sum", "f.h5::/entry/instrument/detector/data")
        self.assertEqual(reply["results"][0]["values"], [7])
        self.assertIn("pixel_mask is not applied", reply["notes"][0])

    def test_a_maximum_that_uses_every_byte_still_has_missing_cells(self):
        detector = detector_in(self.file)
        detector["pixel_mask"] = [[0] * 256 + [1]]
        put(detector, "data", [[[*range(256), 0]]], "u1")
        self.assertEqual(self.values("/entry/instrument/detector/data", "--op", "max"), [*range(256), "nan"])


if __name__ == "__main__":
    unittest.main()

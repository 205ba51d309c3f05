"""What `edit` stores, what it refuses, and what it keeps whole."""

import os
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from cli_case import put
from edit_case import EditCase, contents


class Values(EditCase):
    def test_a_value_that_does_not_fit_is_refused_with_the_edits_before_it(self):
        with h5py.File("a.h5", "w") as file:
            for name in ["u1", "i8", "u8", "f2", "f4", "f8", "S3"]:
                file.create_dataset(name, (3,), name)
            file.create_dataset("enum", (3,), h5py.enum_dtype({"off": 0, "on": 1}))
            file.create_dataset("struct", (3,), [("a", "i4"), ("b", "f4")])
            file.attrs["small"] = np.int8(1)
        for path, value, status in [
            *[
                ("/u1", text, "value_out_of_range")
                for text in ["256", "-1", "1.5", "nan", "[1, 2, 300]", "missing"]
            ],
            ("/i8", str(2**63), "value_out_of_range"),
            ("/u8", str(2**64), "value_out_of_range"),
            ("/f2", "65520", "value_out_of_range"),
            *[("/f4", text, "value_out_of_range") for text in ["1e39", "1e-50"]],
            *[("/f8", text, "value_out_of_range") for text in ["1e309", "1e-400"]],
            *[("/S3", text, "value_out_of_range") for text in ["four", "é"]],
            *[("/enum", text, "value_out_of_range") for text in ["maybe", "2"]],
            ("/@small", "128", "value_out_of_range"),
            *[("/f4", text, "invalid_argument") for text in ["", "1,5", "2j", "[1, 2", "[1, , 2]"]],
            ("/struct[0]", "{a: 1}", "invalid_argument"),
            *[("/f4", text, "tensor_mismatch") for text in ["[1, 2]", "[[1], [2, 3]]", "[]"]],
            ("/f4[0]", "[1, 2]", "invalid_argument"),
            ("/f4[3]", "1", "bad_coordinates"),
            ("/f4[3:]", "1", "bad_coordinates"),
            ("/nothing", "1", "no_such_name"),
            ("/struct/c", "1", "no_such_field"),
            ("/", "1", "wrong_object_kind"),
        ]:
            with self.subTest(path=path, value=value):
                self.refuse_edit(status, "--group", "/first", "--set", path, value)

    def test_floats_are_rounded_once_as_numpy_rounds_them(self):
        random = np.random.default_rng(1)
        for dtype, exponents in [("f2", (-24, 15)), ("f4", (-148, 127)), (">f8", (-1070, 1023))]:
            values = np.ldexp(random.uniform(1, 1.99, 400), random.integers(*exponents, 400)) * random.choice(
                [-1, 1]
            )
            values[:4] = [np.inf, -np.inf, -0.0, 2049]
            with h5py.File("a.h5", "w") as file:
                file.create_dataset("x", (400,), dtype)
            self.edit("--set", "/x", str(values.tolist()))
            self.assertEqual(np.array(self.read("x"), dtype).tobytes(), values.astype(dtype).tobytes())

    def test_wide_numbers_keep_every_digit_and_rounding_is_said(self):
        with h5py.File("a.h5", "w") as file:
            for name in ["u8", "f4", "longdouble"]:
                file.create_dataset(name, (), name)
        self.assertEqual(self.edit("--set", "/u8", str(2**64 - 1), "--set", "/f4", "0.1"), "")
        self.assertEqual(self.read("u8"), 2**64 - 1)
        self.edit("--set", "/longdouble", "0.1")
        self.assertEqual(self.read("longdouble"), np.longdouble("0.1"))
        note = self.edit("--set", "/f4", "16777217")
        self.assertEqual(float(note.removeprefix("16777217 was rounded to ").removesuffix(".")), 16777216)

    def test_sequences_references_and_opaque_bytes(self):
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("ragged", (3,), h5py.vlen_dtype("i2"))
            file.create_dataset("refs", (2,), h5py.ref_dtype)
            file.create_dataset("bytes", (1,), "V2")
            file.create_dataset("text", (2,), h5py.string_dtype())
        self.edit("--set", "/ragged", "[[], [1], [2, 3]]", "--set", "/ragged[1]", "[7, 8, 9]")
        self.edit(
            "--set", "/refs", "[/text, null]", "--set", "/bytes", "0x01ff", "--set", "/text[0]", '["a::b"]'
        )
        with h5py.File("a.h5") as file:
            self.assertEqual([each.tolist() for each in file["ragged"]], [[], [7, 8, 9], [2, 3]])
            self.assertEqual((file[file["refs"][0]].name, bool(file["refs"][1])), ("/text", False))
            self.assertEqual(file["bytes"][0].tobytes(), b"\x01\xff")
            self.assertEqual(file["text"][0], b'["a::b"]')

    def test_many_slabs_of_a_chunked_dataset(self):
        right = np.arange(3 * 700 * 1100, dtype="i4").reshape(3, 700, 1100)
        with h5py.File("a.h5", "w") as file:
            file.create_dataset("x", data=right, chunks=(2, 64, 100))
        self.edit("--set", "/x[:, 690:5:-1, 3:]", str([[n] for n in range(685)]))
        right[:, 690:5:-1, 3:] = np.arange(685)[:, None]
        with h5py.File("a.h5") as file:
            np.testing.assert_array_equal(file["x"], right)

    def test_a_chunk_that_loses_its_filter_but_keeps_its_size_is_read_right(self):
        # Each chunk of 8 bytes is stored as 8 bytes of LZF: three bytes, a copy of four, and one more.
        right = np.tile(np.uint8([1, 2, 3, 1, 2, 3, 1, 9]), (5, 3))
        stored = bytes([2, 1, 2, 3, 2 << 5, 2, 0, 9])
        for version in ["earliest", "latest"]:
            with h5py.File("a.h5", "w", libver=version) as file:
                for name, shape in [("x", right.shape), ("one", (1, 8))]:
                    made = file.create_dataset(name, shape, "u1", chunks=(1, 8), compression="lzf")
                    for row, column in np.ndindex(shape[0], shape[1] // 8):
                        made.id.write_direct_chunk((row, 8 * column), stored)
            self.assertEqual(self.read("x"), right.tolist())
            notes = self.edit("--set", "/x[::-2, 1::17]", "77", "--set", "/one[0, 1]", "77")
            self.assertIn("without lzf", notes)
            edited = right.copy()
            edited[::-2, 1::17] = 77
            self.assertEqual((self.read("x"), self.read("one")), (edited.tolist(), edited[:1, :8].tolist()))

    def test_rounding_of_a_packed_value_is_said_with_all_its_digits(self):
        with h5py.File("a.h5", "w") as file:
            put(file, "x", [0], "i4", scale_factor=0.001)
        self.assertEqual(self.edit("--set", "/x", "123456.789"), "")
        self.assertIn("rounded to 123456.789.", self.edit("--set", "/x", "123456.7891"))

    def test_a_packed_value_is_entered_as_what_it_means(self):
        with netCDF4.Dataset("a.nc", "w") as file:
            file.createDimension("time", None)
            file.createVariable("time", "f8", "time")[:] = range(5)
            packed = file.createVariable("t", "i2", "time", fill_value=-1)
            packed.scale_factor, packed.add_offset, packed.units = 0.5, 100.0, "K"
            packed[:3] = [101, 102, 103]
        self.assertEqual(
            self.edit("--set", "/t[:2]", "[120.5, missing]", "--set", "/t[4]", "90", file="a.nc"), ""
        )
        self.assertIn(
            "rounded to 110", self.edit("--set", "/t[2]", "110.1", "--set", "/t@units", "°C", file="a.nc")
        )
        with netCDF4.Dataset("a.nc") as file:
            self.assertEqual((file["t"][:].tolist(), file["t"].units), ([120.5, None, 110, None, 90], "°C"))
        self.assertIn(
            "missing", self.refuse_edit("value_out_of_range", "--set", "/t[0]", "99.5", file="a.nc")
        )
        self.assertIn(
            "packs to", self.refuse_edit("value_out_of_range", "--set", "/t[0]", "20000", file="a.nc")
        )
        self.edit("--raw", "--set", "/t[0]", "20000", "--set", "/t@valid_min", "-30", file="a.nc")
        with h5py.File("a.nc") as file:
            self.assertEqual((file["t"][0], file["t"].attrs["valid_min"].dtype), (20000, np.int16))

    def test_packing_follows_the_edits_before(self):
        with h5py.File("a.h5", "w") as file:
            put(file, "x", [0, 0], "i1", _Unsigned="true")
        self.edit("--set", "/x[0]", "200", "--set", "/x@scale_factor", "2.0", "--set", "/x[1]", "10")
        self.assertEqual(self.read("x"), [-56, 5])

    def test_storage_that_cannot_be_written_safely_is_refused(self):
        with h5py.File("b.h5", "w") as file:
            put(file, "x", [1, 2])
        with h5py.File("a.h5", "w") as file:
            file["outside"] = h5py.ExternalLink("b.h5", "/x")
            file.create_dataset("raw", data=[1, 2], external="raw.bin")
            file.create_dataset("lossy", data=[1.5, 2.5], scaleoffset=1)
            file.create_dataset("bitshuffled", (8,), "i4", compression=32008, allow_unknown_filter=True)
            layout = h5py.VirtualLayout((2,), "i8")
            layout[:] = h5py.VirtualSource("b.h5", "x", (2,))
            file.create_virtual_dataset("virtual", layout)
        for path in ["/outside", "/outside@a", "/raw", "/virtual"]:
            self.refuse_edit("not_allowed", "--set", path, "5")
        for path in ["/lossy[0]", "/bitshuffled[0]"]:
            self.refuse_edit("not_supported", "--set", path, "5")
        self.edit("--delete", "/outside", "--delete", "/virtual")
        self.assertEqual(self.read("x", file="b.h5"), [1, 2])

    def test_attributes_keep_their_type_and_new_ones_may_choose(self):
        with h5py.File("a.h5", "w") as file:
            put(file, "x", [1], one=np.float32([1]), text=np.bytes_("ab"), number="12")
            put(file, "x@one", [1])
        self.edit("--set", "/x@one", "5", "--set", "/x/.@one", "2", "--set", "/x@text", "longer")
        self.edit("--set", "/x@number", "13", "--set", "/x@new", "uint8([1, 2])", "--set=/x@quoted", '"7"')
        with h5py.File("a.h5") as file:
            found = {name: repr(value) for name, value in file["x"].attrs.items()}
            right = {"one": np.float32([2]), "text": np.bytes_("longer"), "new": np.uint8([1, 2])}
            self.assertEqual(
                found, {key: repr(v) for key, v in (right | {"number": "13", "quoted": "7"}).items()}
            )
            self.assertEqual(file["x@one"][0], 5)

    def test_a_unit_in_brackets_stays_one_text(self):
        with h5py.File("a.h5", "w") as file:
            put(file, "x", [1], listed=np.array([b"m"]))
        self.edit("--set", "/x@new", "[m/s]", "--set", "/x@listed", "[m/s]", "--set", "/x@list", '["m/s"]')
        found = [self.read("x", name) for name in ["new", "listed", "list"]]
        self.assertEqual(found, ["[m/s]", [b"[m/s]"], ["m/s"]])


class Links(EditCase):
    def setUp(self):
        super().setUp()
        with h5py.File("a.h5", "w") as file:
            data, scale = put(file, "g/data", [1, 2, 3]), put(file, "g/axis", [0.5, 1.5, 2.5])
            scale.make_scale("axis")
            data.dims[0].attach_scale(scale)
            file["g"].attrs["signal"] = "data"
            file["soft"], file["g/near"], file["chain"] = map(h5py.SoftLink, ["/g/data", "data", "/soft"])
            file["g/far"] = h5py.SoftLink("/g/axis")
            target = put(file, "target", [4, 5, 6])
            put(file, "pointers", [target.ref], h5py.ref_dtype, region=target.regionref[1:])

    def test_moving_breaks_nothing_and_says_what_refers(self):
        notes = self.edit(
            "--move", "/g/data", "/h/values", "--move", "/g", "/k/g", "--move", "/target", "/k/t"
        )
        for name in ["/soft", "/g/near", "/k/g/far", "/g/axis", "/g@signal", "/pointers", "/pointers@region"]:
            self.assertIn(name, notes)
        self.edit("--move", "/soft", "/k/soft", "--move", "/k/g/near", "/near")
        with h5py.File("a.h5") as file:
            for path in ["k/soft", "near", "chain"]:
                self.assertEqual(file[path], file["h/values"])
            self.assertEqual(file["h/values"].dims[0][0], file["k/g/far"])
            self.assertEqual(file[file["pointers"][0]].name, "/k/t")
            self.assertEqual(file["k/t"][file["pointers"].attrs["region"]].tolist(), [5, 6])

    def test_deleting_breaks_no_scale_or_reference(self):
        self.assertIn("/g/data", self.refuse_edit("not_allowed", "--delete", "/g/axis"))
        self.assertIn("/pointers, /pointers@region", self.refuse_edit("not_allowed", "--delete", "/target"))
        self.refuse_edit("not_allowed", "--delete", "/g/data@DIMENSION_LIST")
        self.assertIn("lead nowhere: /chain, /g/near, /soft", self.edit("--delete", "/g/data", "-o", "b.h5"))
        with h5py.File("b.h5") as file:
            self.assertNotIn("REFERENCE_LIST", file["g/axis"].attrs)
        self.edit("--delete", "/g", "--delete", "/pointers", "--delete", "/target", "--delete", "/soft")
        self.assertEqual(list(contents("a.h5")), ["", "/chain"])

    def test_an_object_with_another_name_lives_on(self):
        with h5py.File("a.h5", "r+") as file:
            file["alias"] = file["target"]
        self.assertIn("still exists", self.edit("--delete", "/target"))
        self.refuse_edit("not_allowed", "--delete", "/alias")

    def test_an_external_link_to_its_own_file_is_named(self):
        with h5py.File("a.h5", "r+") as file:
            file["back"] = h5py.ExternalLink("a.h5", "/g/data")
            file["away"] = h5py.ExternalLink("b.h5", "/g/data")
        self.assertNotIn("/back", self.edit("--move", "/target", "/t"))
        self.assertIn("lead nowhere: /back.", self.edit("--move", "/g", "/h"))

    def test_a_virtual_dataset_keeps_its_source(self):
        with h5py.File("a.h5", "r+") as file:
            layout = h5py.VirtualLayout((2,), "i8")
            layout[:] = h5py.VirtualSource(put(file, "parts/one", [7, 8]))
            file.create_virtual_dataset("virtual", layout)
        self.assertIn("/virtual", self.refuse_edit("not_allowed", "--delete", "/parts"))
        self.assertIn("/virtual", self.refuse_edit("not_allowed", "--move", "/parts/one", "/two"))
        self.edit("--move", "/virtual", "/parts/virtual")
        self.assertEqual(self.read("parts/virtual"), [7, 8])

    def test_bad_places_are_refused(self):
        self.refuse_edit("not_allowed", "--move", "/g", "/g/inner/g")
        self.refuse_edit("already_exists", "--move", "/target", "/g")
        self.refuse_edit("already_exists", "--group", "/g")
        self.refuse_edit("wrong_object_kind", "--group", "/target/x")
        self.refuse_edit("invalid_argument", "--delete", "/")
        self.refuse_edit("no_such_name", "--delete", "/g@absent")
        self.refuse_edit("invalid_argument", "--move", "/g", "--json", "--set")
        self.refuse_edit("invalid_argument")

    def test_a_copy_brings_its_scales_and_can_be_edited_at_once(self):
        h5py.File("b.h5", "w").close()
        self.edit("--copy", "a.h5::/g/data", "/in/data", "--set", "/in/data[0]", "9", file="b.h5")
        self.edit("--set", "/g/data[1]", "7", "--copy", "a.h5::/g/data", "/twin")
        with h5py.File("b.h5") as file:
            self.assertEqual(file["in/data"][:].tolist(), [9, 2, 3])
            self.assertEqual(file["in/data"].dims[0][0][:].tolist(), [0.5, 1.5, 2.5])
        with h5py.File("a.h5") as file:
            self.assertEqual((file["twin"][:].tolist(), file["twin"].dims[0][0].name), ([1, 7, 3], "/g/axis"))

    def test_netcdf_still_reads_and_appends(self):
        with netCDF4.Dataset("a.nc", "w") as file:
            file.createDimension("x", 2)
            file.createVariable("x", "f4", "x")[:] = [1, 2]
            for name in "uv":
                file.createVariable(name, "i4", "x")[:] = [3, 4]
        self.assertIn("dimension /g/x", self.refuse_edit("not_allowed", "--move", "/x", "/g/x", file="a.nc"))
        self.edit(
            "--move", "/x", "/lon", "--move", "/u", "/g/u", "--delete", "/v", "--set", "@a", "b", file="a.nc"
        )
        with netCDF4.Dataset("a.nc", "a") as file:
            self.assertEqual((list(file.variables), file["g/u"].dimensions, file.a), (["lon"], ("lon",), "b"))
            file["g"].createVariable("w", "i4", "lon")[:] = file["g/u"][:]

    def test_what_netcdf_could_not_read_is_refused(self):
        with netCDF4.Dataset("a.nc", "w") as file:
            file.createDimension("unused", 2)
            file.createVariable("v", "i4").pair = [1, 2]
        with h5py.File("a.h5", "r+") as file:
            file["target"].attrs["matrix"] = np.eye(2)
        for status, *words in [
            ("not_supported", "--set", "/v@" + "n" * 257, "1"),
            ("not_supported", "--set", "/v@_FillValue", "[1, 2]"),
            ("not_supported", "--move", "/v@pair", "/v@_FillValue"),
            ("not_allowed", "--delete", "/unused@CLASS"),
            ("not_allowed", "--set", "/unused@NAME", "x"),
            ("not_allowed", "--copy", "a.h5::/target", "/w"),
        ]:
            with self.subTest(words=words):
                self.refuse_edit(status, *words, file="a.nc")
        self.edit("--copy", "a.h5::/g/data", "/w", file="a.nc")
        with netCDF4.Dataset("a.nc") as file:
            self.assertEqual(file["w"][:].tolist(), [1, 2, 3])

    def test_a_matlab_struct_lists_its_fields(self):
        self.succeed("convert", "a.h5::/target", "-o", "a.mat::/s/old")
        with h5py.File("a.mat", "r+") as file:
            fields = np.empty(1, h5py.vlen_dtype("S1"))
            fields[0] = np.array(list("old"), "S1")
            file["s"].attrs["MATLAB_fields"] = fields
        self.refuse_edit("invalid_argument", "--move", "/s/old", "/s/2nd", file="a.mat")
        self.edit("--move", "/s/old", "/s/new", file="a.mat")
        self.assertEqual([each.tobytes() for each in self.read("s", "MATLAB_fields", "a.mat")], [b"new"])
        self.refuse_edit("not_allowed", "--copy", "a.h5::/target", "/plain", file="a.mat")
        self.edit("--copy", "a.mat::/s", "/twin", file="a.mat")

    def test_an_output_leaves_the_file_alone_and_needs_force_to_replace(self):
        before = Path("a.h5").read_bytes()
        self.edit("--set", "/target", "1", "-o", "b.h5")
        self.refuse_edit("already_exists", "--set", "/target", "2", "-o", "b.h5")
        self.edit("--set", "/target", "3", "-o", "b.h5", "--force")
        self.assertEqual((Path("a.h5").read_bytes(), self.read("target", file="b.h5")), (before, [3] * 3))

    def test_a_copy_of_a_file_that_names_itself_names_the_copy(self):
        with h5py.File("own.h5", "w") as file:
            file["x"], file["link"] = [1, 2], h5py.ExternalLink("own.h5", "/x")
            space, mapping = h5py.h5s.create_simple((2,)), h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            mapping.set_virtual(space, b"own.h5", b"x", space)
            h5py.h5d.create(file.id, b"virtual", h5py.h5t.NATIVE_INT64, space, mapping).close()
        os.mkdir("far")
        for copy in "b.h5", "far/c.h5":
            self.edit("--set", "/x", "7", "-o", copy, file="own.h5")
            self.assertEqual([self.read(name, file=copy) for name in ("link", "virtual")], [[7, 7]] * 2)
        self.edit("--set", "/x", "8", "-o", "far/own.h5", file="own.h5")
        os.rename("far/own.h5", "renamed.h5")
        self.assertEqual(self.read("virtual", file="renamed.h5"), [8, 8])
        self.succeed("convert", "own.h5", "-o", "whole.h5")
        with h5py.File("whole.h5") as file:
            self.assertEqual(file.get("link", getlink=True).filename, "whole.h5")
            self.assertEqual(file["virtual"].virtual_sources()[0].file_name, ".")
        self.assertEqual(self.succeed("compare", "whole.h5", "own.h5")["comparison"]["differences"], [])

    def test_a_copy_in_another_folder_finds_the_same_files(self):
        for number in range(2):
            with h5py.File(f"part{number}.h5", "w") as file:
                file["x"] = [number + 1, 5]
        with h5py.File("a.h5", "r+") as file:
            file["g/link"] = h5py.ExternalLink("part1.h5", "/x")
            layout = h5py.VirtualLayout((2,), "i8")
            layout[:] = h5py.VirtualSource("part0.h5", "x", (2,))
            for name in ["v", "scale"]:
                file.create_virtual_dataset(name, layout, fillvalue=-1)
            virtual = file["g/twin"] = file["v"]
            virtual.dims[0].attach_scale(file["scale"])
            virtual.attrs.update(units="m", nothing=h5py.Empty("f4"), itself=virtual.ref)
            file.attrs["last"] = virtual.regionref[1:]
            space = h5py.h5s.create_simple((4,), (h5py.h5s.UNLIMITED,))
            space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (2,), (2,))
            series = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            series.set_virtual(space, b"part%b.h5", b"x", h5py.h5s.create_simple((2,)))
            h5py.h5d.create(file.id, b"series", h5py.h5t.NATIVE_INT64, space, series).close()
        self.refuse_edit("not_allowed", "--set", "/target", "1", "-o", "part1.h5", "--force")
        os.mkdir("far")
        self.edit("--move", "/v", "/w", "-o", "far/b.h5")
        os.chdir("far")  # libhdf5 would also find the files in the current folder.
        with h5py.File("b.h5") as file:
            virtual = file["w"]
            self.assertEqual([virtual[:].tolist(), file["g/link"][:].tolist()], [[1, 5], [2, 5]])
            self.assertEqual(file["series"][:].tolist(), [1, 5, 2, 5])
            self.assertEqual((virtual.is_virtual, virtual.fillvalue, virtual.attrs["units"]), (True, -1, "m"))
            self.assertEqual([file["g/twin"], file[virtual.attrs["itself"]]], [virtual] * 2)
            self.assertEqual(file[file.attrs["last"]][file.attrs["last"]].tolist(), [5])
            self.assertEqual(virtual.dims[0][0], file["scale"])
            self.assertEqual(file[file["scale"].attrs["REFERENCE_LIST"][0][0]], virtual)
        os.chdir("..")

    def test_a_copy_in_another_folder_keeps_order_comments_and_odd_mappings(self):
        os.mkdir("5%bsa")
        with h5py.File("5%bsa/part0.h5", "w") as file:
            file["x"] = [3, 4]
        with h5py.File("5%bsa/m.h5", "w", track_order=True) as file:
            file["z"] = h5py.ExternalLink("part0.h5", "/x")
            layout, source = h5py.VirtualLayout((2,), "i8"), h5py.VirtualSource("part0.h5", "x", (2,))
            layout[:2], layout[2:2] = source, source[0:0]
            file.create_virtual_dataset("v", layout)
            file.id.set_comment(b"v", b"joined")
            space = h5py.h5s.create_simple((2,), (h5py.h5s.UNLIMITED,))
            space.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (2,), (2,))
            series = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            series.set_virtual(space, b"part%b.h5", b"x", h5py.h5s.create_simple((2,)))
            h5py.h5d.create(file.id, b"series", h5py.h5t.NATIVE_INT64, space, series).close()
            file["é"], file["a/b"], file["soft"] = 0, 1, h5py.SoftLink("/a")
        self.succeed("edit", "5%bsa/m.h5", "--set", "/é", "1", "-o", "b.h5")
        with h5py.File("b.h5") as file:
            self.assertEqual(list(file["/"]), ["z", "v", "series", "é", "a", "soft"])
            self.assertEqual([file[name][:].tolist() for name in ("z", "v", "series")], [[3, 4]] * 3)
            self.assertEqual((file.id.get_comment(b"v"), file["soft/b"][()]), (b"joined", 1))

    def test_a_copy_stays_beside_its_raw_files(self):
        Path("raw.bin").write_bytes(b"\1\2")
        with h5py.File("a.h5", "r+") as file:
            file.create_dataset("raw", (2,), "u1", external="raw.bin")
        os.mkdir("far")
        self.assertIn(
            "/raw would", self.refuse_edit("not_allowed", "--set", "/target", "1", "-o", "far/b.h5")
        )
        self.assertEqual(os.listdir("far"), [])
        self.edit("--set", "/target", "1", "-o", "b.h5")

    def test_the_file_is_replaced_and_never_written_in_place(self):
        os.link("a.h5", "old.h5")
        with h5py.File("a.h5", "r+"):
            self.refuse("file_in_use", "edit", "a.h5", "--set", "/target", "1")
        self.edit("--set", "/target", "1")
        self.assertEqual((self.read("target"), self.read("target", file="old.h5")), ([1] * 3, [4, 5, 6]))


if __name__ == "__main__":
    unittest.main()

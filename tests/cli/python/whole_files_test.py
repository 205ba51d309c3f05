"""Copies, repacks and converts whole files, and lets h5py and netCDF4-python judge the results."""

import os
import unittest
from pathlib import Path

import h5py
import netCDF4
import numpy as np
from cli_case import CliCase, put
from same_file import IS_OLD_H5PY, Description

STRUCT = np.dtype([("id", ">i4"), ("at", "f8", (2,)), ("tag", "S3")])


def random_dataset(group, name, random):
    shape = tuple(random.integers(1, 24, random.integers(0, 4)))
    dtype = ["f4", ">f8", "u2", "c8", "?", STRUCT, "S5", h5py.string_dtype()][random.integers(8)]
    values = np.zeros(shape, dtype)
    if values.dtype.hasobject:
        values[...] = name
    else:
        values.reshape(-1).view("u1")[:] = random.integers(0, 2, values.nbytes)
    options = {}
    if shape and random.random() < 0.6:
        options = {"chunks": tuple(random.integers(1, np.add(shape, 1))), "maxshape": (*shape[:-1], None)}
        options |= [{}, {"compression": "gzip"}, {"compression": "lzf", "shuffle": True}][random.integers(3)]
    dataset = group.create_dataset(name, shape, dtype, track_order=bool(random.integers(2)), **options)
    written = np.s_[: random.integers(shape[0] + 1)] if shape and random.random() < 0.4 else ...
    dataset[written] = values[written]
    return dataset


def write_random_file(name, seed):
    """With every kind of link, attribute and reference."""
    random = np.random.default_rng(seed)
    with h5py.File(name, "w", track_order=seed % 2, libver=["earliest", "latest"][seed // 2 % 2]) as f:
        groups, datasets = [f], []
        for number in random.permutation(30):
            parent, child = groups[random.integers(len(groups))], f"n{number}é"
            if random.random() < 0.25:
                groups.append(parent.create_group(child, track_order=bool(random.integers(2))))
            else:
                datasets.append(random_dataset(parent, child, random))
        objects = groups + datasets
        for each in objects:
            for number in random.permutation(12)[: random.integers(12)]:
                target = objects[random.integers(len(objects))]
                each.attrs[f"a{number}"] = [1.5, "text", np.arange(3), target.ref, h5py.Empty("f4")][
                    number % 5
                ]
        f["z_type"] = STRUCT
        f["z_type"].attrs["about"] = datasets[0].ref
        typed = groups[-1].create_dataset("a_typed", (3,), f["z_type"])
        grid = put(groups[-1], "grid", np.arange(12).reshape(3, 4))
        put(f, "rows", [1, 2, 4]).make_scale("rows")
        for user in typed, grid:
            user.dims[0].attach_scale(f["rows"])
        put(f, "pointers", [each.ref for each in objects] + [h5py.Reference()], h5py.ref_dtype)
        put(f, "regions", [grid.regionref[1:, ::2]], h5py.regionref_dtype)
        groups[-1]["again"], groups[-1]["loop"] = datasets[0], f
        f["soft"], f["nowhere"] = h5py.SoftLink(datasets[-1].name), h5py.SoftLink("/gone")


def netcdf_content(group, stored):
    variables = {}
    for name, variable in group.variables.items():
        # What was neither written nor filled reads as whatever lies in memory.
        dataset = stored[group.path][name].id
        is_defined = (
            dataset.get_storage_size()
            or dataset.get_create_plist().get_fill_time() != h5py.h5d.FILL_TIME_NEVER
        )
        values = variable[...] if is_defined and variable.size < 5_000_000 else []
        mask = None if np.asarray(values).dtype.names else np.ma.getmaskarray(values).tobytes()
        shown = np.ma.filled(values, 0) if np.asarray(values).dtype.kind in "iuf" else values
        digest = np.asarray(shown).tobytes() if np.asarray(shown).dtype.kind in "iufS" else repr(shown)
        variables[name] = variable.dimensions, variable.shape, variable.ncattrs(), mask, digest
    dimensions = [(name, len(each), each.isunlimited()) for name, each in group.dimensions.items()]
    groups = [(name, netcdf_content(each, stored)) for name, each in group.groups.items()]
    return dimensions, list(variables.items()), group.ncattrs(), groups


def read_netcdf(name):
    with netCDF4.Dataset(name) as f, h5py.File(name) as stored:
        return netcdf_content(f, stored)


def write_climate(name):
    with netCDF4.Dataset(name, "w") as f:
        f.title = "sea"
        f.createDimension("time", None)
        f.createDimension("x", 600)
        f.createVariable("x", "f8", "x")[:] = np.arange(600) + 0.1
        group = f.createGroup("ocean")
        values = np.ma.masked_greater(np.random.default_rng(1).normal(size=(3, 600)), 1)
        group.createVariable("z", "f8", ("time", "x"), fill_value=-9999.1)[:] = values
        group["z"].setncatts({"units": "m", "coordinates": "lon", "comment": "last"})
        group.createVariable("lon", "f8", "x")[:] = np.arange(600) / 7
        group.createVariable("short", "f8", ("time", "x"))[:1] = values[:1]
        group.createVariable("names", str, "x")[3] = "three"
        group.createVariable("packed", "i2", "x").scale_factor = 0.5
        group["packed"][:] = np.arange(600)
    return values


class Copying(CliCase):
    def test_a_copy_is_the_same_in_every_way_and_a_repacked_one_in_all_but_its_storage(self):
        for seed in range(8):
            write_random_file("in.h5", seed)
            source = Description("in.h5")
            self.assertEqual([key for key, value in source.items() if value is None], [])
            self.succeed("convert", "in.h5", "-o", "copy.h5", "--force")
            self.assertEqual(source.differences(Description("copy.h5")), {}, seed)
            options = [["--compress", "gzip", "--chunks", "5,7"], ["--compress", "none", "--chunks", "3"]][
                seed % 2
            ]
            self.succeed("convert", "in.h5", "-o", "packed.h5", "--force", *options)
            self.assertEqual(source.differences(Description("packed.h5"), ["storage"]), {}, seed)
            self.succeed("convert", "in.h5", "-o", "zstd.h5", "--force", "--compress", "zstd", "--level", "7")
            self.assertEqual(self.succeed("compare", "zstd.h5", "in.h5")["comparison"]["differences"], [])

    def test_chunks_are_copied_as_stored_unless_their_filters_change(self):
        with h5py.File("in.h5", "w") as f:
            f.create_dataset("x", data=np.arange(9000) % 7, chunks=(1000,), compression=6, shuffle=True)
            stored = f["x"].id.read_direct_chunk((2000,))
        for options, action in (
            ([], "copied"),
            (["--compress", "gzip"], "copied"),
            (["--level", "1"], "repacked"),
        ):
            (row,) = self.succeed("convert", "in.h5", "-o", "out.h5", "--force", *options)["datasets"]
            with h5py.File("out.h5") as f:
                same = f["x"].id.read_direct_chunk((2000,)) == stored
                self.assertEqual((row["action"], same), (action, action == "copied"))
                self.assertEqual(f["x"].compression_opts, 6 if same else 1)

    def test_new_chunks_keep_the_level_of_gzip_without_shuffle(self):
        with h5py.File("in.h5", "w") as f:
            f.create_dataset("x", data=np.arange(9000), chunks=(1000,), compression=9)
        self.succeed("convert", "in.h5", "--chunks", "3000", "-o", "out.h5")
        with h5py.File("out.h5") as f:
            self.assertEqual((f["x"].chunks, f["x"].compression_opts, f["x"][-1]), ((3000,), 9, 8999))

    def test_a_struct_takes_chunks_and_a_level_and_stays_sparse(self):
        fill = np.array((7, (1, 2), b"abc"), STRUCT)
        with h5py.File("in.h5", "w") as f:
            rows = f.create_dataset("rows", (10**6,), STRUCT, chunks=(100,), maxshape=(None,), fillvalue=fill)
            rows[999_999] = rows[5] = np.zeros((), STRUCT)
            put(f, "numbers", np.arange(24).reshape(4, 6))
        self.succeed("convert", "in.h5::/rows", "--level", "3", "--chunks", "768", "-o", "out.h5::/t")
        self.succeed("convert", "in.h5::/numbers", "--level", "9", "--chunks", "3,99", "-o", "out.h5::/n")
        with h5py.File("out.h5", "a") as f, h5py.File("in.h5") as source:
            self.assertEqual((f["n"].chunks, f["n"].compression_opts), ((3, 6), 9))
            self.assertEqual(
                (f["t"].chunks, f["t"].compression_opts, f["t"].id.get_num_chunks()), ((768,), 3, 3)
            )
            np.testing.assert_array_equal(f["t"][...], source["rows"][...])
            f["t"].resize((10**6 + 1,))
            self.assertEqual(f["t"][10**6], fill)

    def test_a_huge_dataset_costs_only_what_is_written(self):
        with h5py.File("in.h5", "w") as f:
            f.create_dataset("x", (10**7, 10**7), "f8", chunks=(10, 10), fillvalue=2)[5_000_003, 77] = 1.5
        for options in ["--compress", "gzip"], ["--to", "float32"]:
            self.succeed("convert", "in.h5", *options, "-o", "out.h5", "--force")
            with h5py.File("out.h5") as f:
                self.assertEqual(f["x"].id.get_num_chunks(), 1)
                self.assertEqual(f["x"][5_000_003, 76:79].tolist() + [f["x"][0, 0]], [2, 1.5, 2, 2])

    def test_links_and_virtual_datasets_resolve_from_another_folder(self):
        for folder in "a", "b/c":
            os.makedirs(folder)
        with h5py.File("a/part.h5", "w") as f:
            f["v"] = [1, 2, 3]
        Path("a/raw.bin").write_bytes(bytes([9, 8, 7]))
        with h5py.File("a/in.h5", "w") as f:
            f["g/own"], f["other"] = [4, 5, 6], [7, 8, 9]
            f["g/far"], f["g/up"] = h5py.ExternalLink("part.h5", "/v"), h5py.SoftLink("/other")
            f["g/near"] = h5py.SoftLink("/g/own")
            f.create_dataset("g/raw", (3,), "u1", external=[("raw.bin", 0, 3)])
            layout = h5py.VirtualLayout((4, 3), "i8")
            for row, source in enumerate([("part.h5", "v"), (".", "g/own"), (".", "/other")]):
                layout[row] = h5py.VirtualSource(*source, (3,))
            f.create_virtual_dataset("g/all", layout, fillvalue=-1)
        for source, copy, top in (
            ("", "whole.h5", "g"),
            ("::/g", "root.h5", "/"),
            ("::/g", "deep.h5::/x/y", "x/y"),
        ):
            self.succeed("convert", "a/in.h5" + source, "-o", "b/c/" + copy)
            with h5py.File("b/c/" + copy.split("::")[0]) as f:
                g = f[top]
                self.assertEqual(g["all"][...].tolist(), [[1, 2, 3], [4, 5, 6], [7, 8, 9], [-1] * 3])
                self.assertEqual([g[name][0] for name in ("far", "up", "near", "raw")], [1, 7, 4, 9])
                self.assertEqual(
                    (g["all"].is_virtual, g.get("far", getlink=True).filename), (True, "../../a/part.h5")
                )
        self.assertEqual(self.succeed("compare", "b/c/whole.h5", "a/in.h5")["comparison"]["differences"], [])
        self.refuse("not_allowed", "convert", "a/in.h5", "-o", "a/part.h5", "--force")

    def test_virtual_sources_may_have_a_percent_sign_and_none_of_a_series_is_replaced(self):
        os.mkdir("5%")
        for value, name in enumerate(["part0.h5", "part1.h5", "5%/9%.h5"]):
            with h5py.File(name, "w") as f:
                f["v"] = [value]
        one, endless = h5py.h5s.create_simple((1,)), h5py.h5s.create_simple((0,), (h5py.h5s.UNLIMITED,))
        endless.select_hyperslab((0,), (h5py.h5s.UNLIMITED,), (1,), (1,))
        for name, space, source in ("5%/in.h5", one, b"9%%.h5"), ("series.h5", endless, b"part%b.h5"):
            with h5py.File(name, "w") as f:
                properties = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
                properties.set_virtual(space, source, b"v", one)
                h5py.h5d.create(f.id, b"all", h5py.h5t.STD_I64LE, space, dcpl=properties)
        self.succeed("convert", "5%/in.h5", "-o", "out.h5")
        self.succeed("convert", "series.h5", "-o", "5%/series.h5")
        for name, values in ("out.h5", [2]), ("5%/series.h5", [0, 1]):
            with h5py.File(name) as f:
                self.assertEqual(f["all"][...].tolist(), values)
        self.refuse("not_allowed", "convert", "series.h5", "-o", "part1.h5", "--force")

    def test_a_file_is_not_replaced_by_what_one_of_its_links_leads_to(self):
        h5py.File("far.h5", "w").close()
        with h5py.File("in.h5", "w") as f:
            f["own"], f["link"] = 1, h5py.ExternalLink("far.h5", "/")
        self.refuse("not_allowed", "convert", "in.h5::/link", "-o", "in.h5", "--force")

    def test_what_a_group_refers_to_comes_along_or_stays_in_reach(self):
        with h5py.File("in.h5", "w") as f:
            put(f, "time", [1.0, 2]).make_scale("time")
            for name in "g/x", "other":
                put(f, name, [5, 6]).dims[0].attach_scale(f["time"])
            f["g"].attrs.update({"cell": put(f, "refs/a", 3).ref, "root": f.ref})
        for copy in "out.h5::/one", "out.h5::/two", "in.h5::/beside":
            self.succeed("convert", "in.h5::/g", "-o", copy)
        for name, users in ("out.h5", ["/one/x", "/two/x"]), ("in.h5", ["/g/x", "/other", "/beside/x"]):
            with h5py.File(name) as f:
                self.assertEqual([f[user].name for user, _ in f["time"].attrs["REFERENCE_LIST"]], users)
                group = f[users[-1]].parent
                self.assertEqual((group["x"].dims[0][0].name, f[group.attrs["cell"]][()]), ("/time", 3))
                self.assertEqual(bool(group.attrs["root"]), name == "in.h5")

    def test_a_refusal_leaves_every_file_as_it_was(self):
        with h5py.File("in.h5", "w") as f:
            f["g/x"] = [1e6, 1]
        Path("notes.txt").write_text("mine")
        before = Path("in.h5").read_bytes()
        for status, *words in [
            ("already_exists", "in.h5", "-o", "in.h5"),
            ("not_allowed", "in.h5::/g", "-o", "in.h5", "--force"),
            ("not_hdf5", "in.h5", "-o", "notes.txt", "--force"),
            ("value_out_of_range", "in.h5", "--to", "float16", "-o", "in.h5", "--force"),
            ("invalid_argument", "in.h5", "--part", "abs", "-o", "out.h5"),
            ("invalid_argument", "in.h5", "--level", "10", "-o", "out.h5"),
            ("invalid_argument", "in.h5", "--compress", "lz4", "--level", "2", "-o", "out.h5"),
            ("invalid_argument", "in.h5", "--chunks", "0", "-o", "out.h5"),
            ("invalid_argument", "in.h5::/g/x", "--chunks", "1,1", "-o", "out.h5::/x"),
            ("invalid_argument", "in.h5::/g/x", "-o", "out.h5"),
        ]:
            self.refuse(status, "convert", *words)
        self.assertEqual((sorted(os.listdir()), Path("in.h5").read_bytes()), (["in.h5", "notes.txt"], before))
        self.succeed("convert", "in.h5", "--to", "float32", "-o", "in.h5", "--force")
        with h5py.File("in.h5") as f:
            self.assertEqual((f["g/x"].dtype, f["g/x"][0]), ("f4", 1e6))


class Converting(CliCase):
    def test_a_type_applies_to_its_own_kind_and_the_worst_loss_comes_first(self):
        random = np.random.default_rng(3)
        floats = {"tiny": 1e-6 * random.random(50), "w": random.normal(size=(40, 50)), "exact": np.ones(3)}
        with h5py.File("in.h5", "w") as f:
            f.update(
                floats | {"steps": [1, 2**20], "iq": [0.1 + 2j], "rows": np.zeros(2, STRUCT), "flag": [True]}
            )
            put(f, "scale", random.random(40)).make_scale()
            f["w"].dims[0].attach_scale(f["scale"])
            f["plot/q"] = put(f, "angle", random.random(4))
            f["plot"].attrs["axes"] = "q"
            types = {name: each.dtype for name, each in f.items() if name != "plot"}
        for to, dtype, names in (
            ("int32", "i4", ["steps"]),
            ("complex64", "c8", ["iq"]),
            ("float16", "f2", floats),
        ):
            rows = self.succeed("convert", "in.h5", "--to", to, "-o", "out.h5", "--force")["datasets"]
            with h5py.File("out.h5") as f:
                self.assertEqual(
                    {name: f[name].dtype for name in types}, types | dict.fromkeys(names, np.dtype(dtype))
                )
        self.assertEqual(len(rows), len(types))
        with h5py.File("out.h5") as f:
            for row, (name, values) in zip(rows, floats.items(), strict=False):
                np.testing.assert_array_equal(f[name], values.astype("f2"))
                errors = abs(values - values.astype("f2"))
                self.assertEqual(
                    (row["path"], row["loss"]["changed"]), ("/" + name, np.count_nonzero(errors))
                )
                self.assertEqual(row["loss"]["relative_error"], errors.max() / abs(values).max())
        lone = self.succeed("convert", "in.h5::/w", "--to", "float16", "-o", "w.h5::/w")
        self.assertEqual(lone["loss"], rows[1]["loss"])

    def test_netcdf_keeps_its_dimensions_order_and_missing_values(self):
        values = write_climate("in.nc")
        self.succeed("convert", "in.nc", "--compress", "gzip", "--chunks", "2,100", "-o", "packed.nc")
        self.assertEqual(read_netcdf("packed.nc"), read_netcdf("in.nc"))
        self.refuse("not_supported", "convert", "in.nc", "--to", "float16", "-o", "half.nc")
        self.succeed("convert", "in.nc", "--to", "float32", "-o", "single.nc")
        self.succeed("convert", "in.nc::/ocean", "--to", "float32", "-o", "ocean.nc")
        self.succeed("convert", "in.nc::/ocean", "--to", "float32", "-o", "packed.nc::/second")
        for name, path in ("single.nc", "ocean/"), ("ocean.nc", ""), ("packed.nc", "second/"):
            with netCDF4.Dataset(name, "a") as f:
                z, short = f[path + "z"], f[path + "short"]
                self.assertEqual((z.dimensions, z.dtype, f[path + "lon"].dtype), (("time", "x"), "f4", "f8"))
                self.assertEqual(z.ncattrs(), ["_FillValue", "units", "coordinates", "comment"])
                self.assertEqual(z[:].tolist(), values.astype("f4").tolist())
                self.assertEqual(short[:].tolist(), [z[0].tolist(), *[[None] * 600] * 2])
                self.assertEqual((f["x"][1], f[path + "packed"][3]), (1.1, 3))
                z[3] = 1

    def test_a_mark_that_does_not_fit_is_replaced(self):
        with h5py.File("in.h5", "w") as f:
            put(f, "x", [1, 1e20, 3], _FillValue=1e20, valid_min=2.0, units="m")
        self.succeed("convert", "in.h5", "--to", "float16", "-o", "out.h5")
        with h5py.File("out.h5") as f:
            np.testing.assert_array_equal(f["x"], [np.nan, np.nan, 3])
            self.assertEqual(
                (list(f["x"].attrs), np.isnan(f["x"].attrs["_FillValue"])), (["_FillValue", "units"], True)
            )

    def test_a_virtual_dataset_reads_as_before(self):
        with h5py.File("in.h5", "w") as f:
            f["free"] = [0.1]
            for source in put(f, "z", [1 + 2j, 3j]), put(f, "x", [1, -9999.1], _FillValue=-9999.1):
                layout = h5py.VirtualLayout((2,), source.dtype)
                layout[:] = h5py.VirtualSource(".", source.name, (2,))
                f.create_virtual_dataset(source.name + "_view", layout).attrs.update(source.attrs)
        for options, free in (["--complex-as", "matlab"], "f8"), (["--to", "float32"], "f4"):
            self.succeed("convert", "in.h5", *options, "-o", "out.h5", "--force")
            with h5py.File("out.h5") as f:
                self.assertEqual((f["z_view"][...].tolist(), f["free"].dtype), ([1 + 2j, 3j], free))
                self.assertEqual(f["x_view"][1], f["x_view"].attrs["_FillValue"])

    def test_matlab_keeps_its_header_and_gets_the_new_class(self):
        with h5py.File("in.mat", "w", userblock_size=512) as f:
            put(f, "x", np.ones((40, 40)), MATLAB_class=np.bytes_("double"))
            put(f, "sparse/data", [0.1])
        header = b"MATLAB 7.3 MAT-file, by a test".ljust(512, b".")
        Path("in.mat").write_bytes(header + Path("in.mat").read_bytes()[512:])
        self.refuse("not_supported", "convert", "in.mat", "--compress", "zstd", "-o", "out.mat")
        self.succeed("convert", "in.mat", "--to", "float32", "--compress", "gzip", "-o", "out.mat")
        self.assertEqual(Path("out.mat").read_bytes()[:512], header)
        with h5py.File("out.mat") as f:
            self.assertEqual(
                (f["x"].attrs["MATLAB_class"], f["x"].dtype, f["x"][...].sum()), (b"single", "f4", 1600)
            )
            self.assertEqual(f["sparse/data"].dtype, "f8")


@unittest.skipUnless(os.environ.get("H5PRISM_CORPUS"), "H5PRISM_CORPUS names no folder")
class Corpus(CliCase):
    def test_every_file_that_opens_is_copied_and_repacked(self):
        copied = 0
        for path in sorted(Path(os.environ["H5PRISM_CORPUS"]).glob("*/*")):
            listing = self.reply("ls", path, "-r")
            if "error" in listing or any(each["kind"] == "unknown" for each in listing["objects"]):
                continue
            if h5py.version.hdf5_version_tuple < (2,) and "need a newer HDF5" in str(listing):
                continue
            if IS_OLD_H5PY and path.name == "h5ex_t_cpxcmpd.h5":  # It crashes on reading the original.
                continue
            with self.subTest(path.name):
                self.check(path)
                copied += 1
        self.assertGreater(copied, 100)

    def check(self, path):
        source = Description(path)
        with h5py.File(path) as f:
            header = path.read_bytes()[: f.userblock_size]
        readable = "error" not in self.reply("compare", path, path)
        for name, options, ignoring in ("copy", [], []), ("packed", ["--compress", "gzip"], ["storage"]):
            copy = name + path.suffix
            self.succeed("convert", path, "-o", copy, "--force", *options)
            self.assertEqual(source.differences(Description(copy), ignoring), {})
            self.assertEqual(Path(copy).read_bytes()[: len(header)], header)
            if path.suffix == ".nc":
                self.assertEqual(read_netcdf(copy), read_netcdf(path))
            # This also covers the filters and types that h5py cannot read.
            if readable:
                self.assertEqual(self.succeed("compare", copy, path)["comparison"]["differences"], [])


if __name__ == "__main__":
    unittest.main()

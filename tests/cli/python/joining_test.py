"""concat and stack, against NumPy and netCDF4-python."""

import os
import resource
import subprocess
import unittest

import h5py
import netCDF4
import numpy as np
from cli_case import CLI, CliCase, put


def write_months(days=(31, 28, 31, 30), calendars=None):
    """Each file is packed in its own way, and counts its time from its own first day."""
    random, dates, fields = np.random.default_rng(4), [], []
    for month, count in enumerate(days, 1):
        with netCDF4.Dataset(f"t_{month}.nc", "w") as file:
            for name, extent in ("time", None), ("lat", 5), ("lon", 6):
                file.createDimension(name, extent)
            file.createVariable("lat", "f4", "lat")[:] = [60, 30, 0, -30, -60]
            file.createVariable("lon", "f4", "lon")[:] = np.arange(6) * 60
            time = file.createVariable("time", "i4", "time")
            time.units = f"{'hours' if month % 2 == 0 else 'days'} since 2023-{month:02}-01"
            time.calendar = calendars[month - 1] if calendars else "standard"
            time[:] = np.arange(count) * (24 if month % 2 == 0 else 1)
            t = file.createVariable("t", "i2", ("time", "lat", "lon"), fill_value=-32767, zlib=True)
            t.setncatts({"scale_factor": 0.001 * month, "add_offset": 280.0 + month, "units": "K"})
            values = np.ma.array(
                random.uniform(270, 300, (count, 5, 6)), mask=random.random((count, 5, 6)) < 0.2
            )
            values[:, 1, 2] = np.ma.masked
            t[:] = values
            dates += list(netCDF4.num2date(time[:], time.units, time.calendar))
            fields.append(t[:])
    return dates, np.ma.concatenate(fields)


def write_run(name, lengths, seed=0):
    """A master file, and its frames in other files. Returns them as a masked array."""
    random = np.random.default_rng(seed)
    mask, parts = (random.random((6, 7)) < 0.2).astype("u4"), []
    with h5py.File(f"{name}_master.h5", "w") as master:
        for path, kind in ("entry", "entry"), ("entry/data", "data"), ("entry/detector", "detector"):
            master.create_group(path).attrs["NX_class"] = "NX" + kind
        master["entry/detector"].update({"pixel_mask": mask, "saturation_value": 2**32 - 9})
        for number, length in enumerate(lengths, 1):
            parts.append(random.integers(2**32 - 99, 2**32, (length, 6, 7), "u4"))
            with h5py.File(f"{name}_{number}.h5", "w") as file:
                file.create_dataset("frames", data=parts[-1], chunks=(1, 6, 7), compression="gzip")
            master[f"entry/data/data_{number:06}"] = h5py.ExternalLink(f"{name}_{number}.h5", "frames")
    frames = np.concatenate(parts)
    return np.ma.array(frames, mask=(frames > 2**32 - 9) | (mask != 0))


class Joining(CliCase):
    def computed(self, expression, *options):
        self.succeed("convert", expression, "-o", "out.h5::/r", "--force", *options)
        with h5py.File("out.h5") as file:
            values, fill = file["r"][()], file["r"].attrs.get("_FillValue")
        return np.ma.array(values, mask=fill is not None and (values == fill) | np.isnan(values))

    def assert_same(self, found, expected, message="", rtol=0):
        self.assertEqual(found.shape, expected.shape, message)
        np.testing.assert_array_equal(np.ma.getmaskarray(found), np.ma.getmaskarray(expected), message)
        if rtol:
            np.testing.assert_allclose(
                found.filled(0), np.ma.filled(expected, 0), rtol, rtol, err_msg=message
            )
        else:
            self.assertEqual(found.filled(0).tolist(), np.ma.filled(expected, 0).tolist(), message)

    def test_random_joins_agree_with_numpy(self):
        random = np.random.default_rng(17)
        for trial in range(60):
            shape, stacks = list(random.integers(1, 7, random.integers(1, 4))), trial % 3 == 0
            axis = int(random.integers(len(shape) + stacks))
            types = random.choice(["u1", "i1", "u2", ">i2", "i4", "u4", "i8", "f4", "f8"], 1 + trial % 2 * 2)
            parts = []
            for number in range(random.integers(1, 5)):
                if not stacks:
                    shape[axis] = random.integers(0 if number else 1, 6)
                values = random.integers(0, 9, shape).astype(random.choice(types))
                fill = random.choice([None, 0, 5]) if trial % 4 else None
                layout = {"chunks": tuple((n + 1) // 2 for n in shape), "compression": "gzip"}
                with h5py.File(f"p{trial}_{number * 5}.h5", "w") as file:
                    dataset = file.create_dataset(
                        "x", data=values, **(layout if values.size and number % 2 else {})
                    )
                    if fill is not None:
                        dataset.attrs["_FillValue"] = values.dtype.type(fill)
                parts.append(np.ma.array(values, mask=values == fill))
            whole = (np.ma.stack if stacks else np.ma.concatenate)(parts, axis)
            index = ", ".join(random.choice([":", "::-1", "1:", "::3", "-1", "-1::-2"], whole.ndim))
            name = "stack" if stacks else "concat"
            text = f"={name}({{p{trial}_*.h5::/x}}, axis={axis - trial % 2 * whole.ndim})"
            found = self.computed(f"{text}[None, {index}]", *["--memory", "1M"] * (trial % 2))
            self.assert_same(found, eval(f"whole[None, {index}]"), f"{text}[{index}]")
            if trial % 4 == 0:
                self.assertEqual(found.dtype, np.result_type(*parts).newbyteorder("="))

    def test_objects_match_in_natural_order_and_mix_with_expressions(self):
        with h5py.File("in.h5", "w") as file:
            for number in 10, 9, 100:
                put(file, f"run{number}/x", [number, 0])
            put(file, "a*", [7])
            put(file, "ab", [8])
        found = self.computed("=concat({in.h5::/run*/x[:1]}, {in.h5::/a*}, -{in.h5::/ab}, arange(1, 3))")
        self.assertEqual(found.tolist(), [9, 10, 100, 7, -8, 1, 2])
        self.assertEqual(self.computed("=stack([{in.h5::/run??/x[0]}, 3])").tolist(), [10, 3])

    def test_what_does_not_fit_is_named(self):
        for number, shape in enumerate([(2, 3), (5, 3), (2, 4)]):
            with h5py.File(f"p{number}.h5", "w") as file:
                put(file, "x", np.zeros(shape))
        message = self.refuse("tensor_mismatch", "sum", "=concat({p?.h5::/x})")
        self.assertIn("p2.h5::/x cannot be joined: its shape is 2 x 4", message)
        self.assertIn(
            "p1.h5::/x cannot be joined", self.refuse("tensor_mismatch", "sum", "=stack({p?.h5::/x})")
        )
        self.assertIn("No file matches q*.h5", self.refuse("file_io", "sum", "=concat({q*.h5::/x})"))
        self.assertIn("p0.h5::/y*", self.refuse("no_such_name", "sum", "=concat({p*.h5::/y*})"))
        self.refuse("invalid_expression", "sum", "=concat()")

    def test_a_year_of_monthly_files(self):
        dates, t = write_months()
        year = "concat({t_*.nc::/t})"
        weights = np.broadcast_to(np.cos(np.radians([60, 30, 0, -30, -60]))[:, None], t.shape)
        self.assert_same(self.computed(f"=mean({year}, axis=0)"), t.mean(0), rtol=1e-12)
        self.assert_same(self.computed(f"=std({year}, axis=0)"), t.std(0), rtol=1e-10)
        self.assert_same(self.computed(f"=median({year}, axis=0)"), np.ma.median(t, 0), rtol=1e-12)
        self.assert_same(self.computed(f"=count({year}, axis=(1, 2))"), t.count((1, 2)))
        months = np.ma.stack([month.mean(0) for month in np.split(t, [31, 59, 90])])
        self.assert_same(self.computed("=stack(mean({t_*.nc::/t}, axis=0))"), months, rtol=1e-12)
        by_area = f"=average({year}, axis=(1, 2), weights=cos(radians({{t_1.nc::/lat}}))[:, None])"
        self.assert_same(self.computed(by_area), np.ma.average(t, (1, 2), weights), rtol=1e-6)
        for name, expression in ("anomaly", f"=let t = {year}; t - mean(t, axis=0)"), ("area", by_area):
            self.succeed("convert", expression, "-o", f"{name}.nc::/r")
            with netCDF4.Dataset(f"{name}.nc") as file:
                self.assertEqual(list(netCDF4.num2date(file["time"][:], file["time"].units)), dates)
                self.assertEqual(file["r"].units, "K")
                if name == "anomaly":
                    self.assert_same(file["r"][:], t - t.mean(0), rtol=1e-10)
                    self.assertEqual(file["lat"][:].tolist(), [60, 30, 0, -30, -60])

    def test_weights_along_one_axis(self):
        _, t = write_months((3,))
        found = self.computed("=average({t_1.nc::/t}, axis=1, weights=[1, 2, 3, 4, 5])")
        self.assert_same(found, np.ma.average(t, 1, np.arange(1, 6)), rtol=1e-12)
        found = self.computed("=average(arange(6).reshape(2, 3) * (1 + 2j), weights=[1, 0, 3], axis=-1)")
        self.assertEqual(found.tolist(), [1.5 + 3j, 4.5 + 9j])
        self.assertEqual(self.sum("=average([1, 2, 6], weights=mask([1, 3, 9], [0, 0, 1]))"), [1.75])
        self.assertEqual(self.sum("=average([1, nan], weights=[1, 1])"), ["nan"])
        self.refuse("tensor_mismatch", "sum", "=average({t_1.nc::/t}, axis=(1, 2), weights=arange(6))")

    def test_weights_that_are_broadcast_stay_on_their_axis(self):
        values, weights = np.arange(27.0).reshape(3, 3, 3) ** 2, np.array([1, 2, 7])[:, None]
        np.save("x.npy", values)
        expected = np.ma.average(values, (1, 2), np.broadcast_to(weights, values.shape))
        text = "=average({x.npy}, axis=%s, weights=[1, 2, 7][:, None])"
        self.assert_same(self.computed(text % "(2, 1)"), expected, rtol=1e-12)
        self.refuse("tensor_mismatch", "sum", text % "(0, 1)")

    def test_coordinates_are_compared_with_their_units_and_at_both_ends(self):
        long, day = np.arange(70_000.0), "days since 2000-01-01"
        for first, second, are_same in [
            (([1, 2], {"units": "m"}), ([1, 2], {"units": "km"}), False),
            ((long, {}), (long + (long > 69_000), {}), False),
            (([1, 70], {"units": day}), ([1, 70], {"units": day, "calendar": "noleap"}), False),
            (([1, 2], {"units": day}), ([1, 2], {"units": day + " 00:00:00"}), True),
            (([-0.0, 1], {}), ([0.0, 1], {}), True),
        ]:
            for name, (steps, attributes) in ("a.h5", first), ("b.h5", second):
                with h5py.File(name, "w") as file:
                    put(file, "at", steps, **attributes).make_scale()
                    put(file, "x", np.zeros(len(steps), "u1")).dims[0].attach_scale(file["at"])
            notes = " ".join(self.succeed("sum", "=stack({?.h5::/x})")["notes"])
            self.assertEqual("those of b.h5::/x differ" not in notes, are_same, second)

    def test_units_that_differ_are_noted_beside_a_part_that_has_none(self):
        with h5py.File("in.h5", "w") as file:
            for name, attributes in ("a", {}), ("b", {"units": "K"}), ("c", {"units": "degC"}):
                put(file, name, [1], **attributes)
        self.assertEqual(
            self.succeed("sum", "=concat({in.h5::/?})")["notes"],
            ["The result has no unit: in.h5::/b is in K, and in.h5::/c in degC."],
        )

    def test_the_errors_of_a_run_are_not_among_its_frames(self):
        write_run("a", [2, 1])
        with h5py.File("a_master.h5", "a") as file:
            put(file, "entry/data/data_errors", np.zeros((3, 6, 7)))
        plot = self.succeed("show", "a_master.h5")["default_plot"]
        self.assertEqual(self.succeed("show", plot)["shape"], [3, 6, 7])

    def test_axes_that_differ_lose_their_coordinates_with_a_note(self):
        write_months((2, 2), ["standard", "noleap"])
        with netCDF4.Dataset("t_2.nc", "a") as file:
            file["lat"][:] = file["lat"][::-1]
            file["t"].units = "degC"
        notes = " ".join(self.succeed("convert", "=concat({t_*.nc::/t})", "-o", "out.nc::/r")["notes"])
        for text in "axis lat has no coordinates: those of t_2.nc", "axis time has no", "no unit":
            self.assertIn(text, notes)
        with netCDF4.Dataset("out.nc") as file:
            self.assertEqual(set(file.variables), {"r", "lon"})
            self.assertNotIn("units", file["r"].ncattrs())
        self.assertIn("its calendar is", self.refuse("tensor_mismatch", "sum", "=concat({t_*.nc::/time})"))

    def test_a_masked_run_is_summed_exactly_over_all_its_files(self):
        first, second = write_run("a", [4, 4, 3]), write_run("b", [2, 5], 1)
        plot = self.succeed("show", "a_master.h5")["default_plot"]
        for source, frames in (
            (plot, first),
            ("=concat({?_master.h5::/entry/data/data_*})", np.ma.concatenate([first, second])),
        ):
            sums = frames.sum(0, "u8")
            reply = self.succeed("sum", source, "--axis", "0")
            self.assertEqual(reply["results"][0]["values"], [v or "nan" for v in sums.ravel().tolist()])
            self.assertIn(f"{frames.mask.sum()} values are missing", " ".join(reply["notes"]))
        self.assert_same(
            self.computed("=stack({a_master.h5::/entry/data/data_*[0]}, axis=1)"), first[::4].swapaxes(0, 1)
        )

    def test_a_thousand_files_need_few_descriptors(self):
        compact = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        compact.set_layout(h5py.h5d.COMPACT)
        layouts = [{}, {"compression": "gzip"}, {"dcpl": compact}]
        os.mkdir("many")
        for number in range(1000):
            with h5py.File(f"many/{number}.h5", "w") as file:
                put(file, "time", [number], units="s").make_scale()
                frames = file.create_dataset("x", data=np.full((1, 3), number), **layouts[number % 3])
                frames.dims[0].attach_scale(file["time"])
        self.succeed_within(64, "sum", "=concat({many/*.h5::/x})", "--axis", "1", "-o", "out.h5::/r")
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["r"], 3 * np.arange(1000))
            np.testing.assert_array_equal(file["r"].dims[0][0], np.arange(1000))

    def test_an_archive_of_many_folders_keeps_its_times(self):
        archive = "/".join(["a" * 250] * 9)  # A list of the files would be too long for an expression.
        for day in range(130):
            os.makedirs(f"{archive}/year_{day // 10}", exist_ok=True)
            with h5py.File(f"{archive}/year_{day // 10}/day_{day}.h5", "w") as file:
                put(file, f"time_{day}", [day], units="d").make_scale()
                put(file, "x", [0]).dims[0].attach_scale(file[f"time_{day}"])
        self.succeed("convert", f"=concat({{{archive}/*/*.h5::/x}})[::-1]", "-o", "out.h5::/r")
        with h5py.File("out.h5") as file:
            np.testing.assert_array_equal(file["r"].dims[0][0], np.arange(130)[::-1])

    def succeed_within(self, descriptors, *words):
        def limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (descriptors, descriptors))

        done = subprocess.run([CLI, *words], capture_output=True, text=True, preexec_fn=limit)
        self.assertEqual(done.returncode, 0, done.stderr)


class Hints(CliCase):
    def test_a_pattern_outside_an_expression_suggests_concat(self):
        self.assertIn("'=concat({t_*.nc::/t})'", self.refuse("file_io", "sum", "t_*.nc::/t"))
        self.assertNotIn("concat", self.refuse("file_io", "sum", "t_1.nc::/t"))


if __name__ == "__main__":
    unittest.main()

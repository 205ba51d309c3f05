"""Writes the sample files of recipes.md. The data is simulated, and laid out as real files of each kind are.

    python3 samples.py FOLDER

It needs NumPy, h5py and netCDF4.
"""

import argparse
import calendar
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import netCDF4
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
# Unlike Generator, this gives the same numbers in every version of NumPy.
Random = np.random.RandomState


def bell(distance: Array, width: float) -> Array:
    return np.asarray(np.exp(-0.5 * (distance / width) ** 2))


def nexus_group(parent: h5py.Group, name: str, kind: str) -> h5py.Group:
    group = parent.create_group(name)
    group.attrs["NX_class"] = kind
    return group


def write_detector_run(folder: Path, random: Random) -> None:
    """Powder rings on a detector with gaps between its modules. The beam is lost for three frames."""
    y, x = np.mgrid[:160, :200]
    radius = np.hypot(y - 70, x - 92)
    rings = {24: 9, 39: 5, 47: 7, 68: 3, 83: 4, 104: 2}
    rate = 0.3 + 3 * bell(radius, 35) + sum(height * bell(radius - at, 1.1) for at, height in rings.items())
    rate[radius < 7] = 0.02  # The beamstop.
    beam = np.ones(80)
    beam[41:44] = 0.05
    frames = random.poisson(beam[:, None, None] * rate).astype("u4")

    gap, noisy = 1, 16  # Bits of a NeXus pixel mask.
    mask = np.zeros(rate.shape, "u4")
    mask[100:106] = mask[:, 130:133] = gap
    mask[30, 50] = noisy
    frames[:, mask == gap] = 2**32 - 1
    frames[:, mask == noisy] = 60_000

    with h5py.File(folder / "run_master.h5", "w") as master:
        entry = nexus_group(master, "entry", "NXentry")
        detector = nexus_group(nexus_group(entry, "instrument", "NXinstrument"), "detector", "NXdetector")
        detector["pixel_mask"] = mask
        links = nexus_group(entry, "data", "NXdata")
        for number, part in enumerate(np.split(frames, 4), 1):
            name = f"run_data_{number:06}.h5"
            with h5py.File(folder / name, "w") as file:
                file.create_dataset("entry/data/data", data=part, chunks=(1, *rate.shape), compression="gzip")
            links[f"data_{number:06}"] = h5py.ExternalLink(name, "entry/data/data")


def write_tomography_scan(folder: Path, random: Random) -> None:
    """A ball with three dense grains and a pore, in the Data Exchange layout."""
    theta = np.arange(180.0)
    angle = np.radians(theta)[:, None, None]
    z, u = np.mgrid[-16:16, -80:80]
    # The x, y and z of the centre, the radius, and the absorption of one pixel's length.
    balls = [(0, 0, 0, 66, 0.006), (35, 10, 0, 9, 0.04), (-20, 42, 2, 6, 0.06), (-8, -25, -3, 5, 0.07)]
    balls.append((-38, -14, 0, 15, -0.006))
    absorption = np.zeros((len(theta), *z.shape))
    for x0, y0, z0, radius, density in balls:
        across = u - x0 * np.cos(angle) - y0 * np.sin(angle)
        absorption += 2 * density * np.sqrt(np.maximum(radius**2 - across**2 - (z - z0) ** 2, 0))
    beam = 20_000 * bell(u, 90) * random.normal(1, 0.06, z.shape)
    dark = random.normal(100, 4, z.shape)

    with h5py.File(folder / "scan.h5", "w") as file:
        lit = {
            "data": np.exp(-absorption),
            "data_white": np.ones((10, 1, 1)),
            "data_dark": np.zeros((5, 1, 1)),
        }
        for name, transmission in lit.items():
            file[f"exchange/{name}"] = random.poisson(dark + beam * transmission).astype("u2")
        file["exchange/theta"] = theta
        file["exchange/theta"].attrs["units"] = "degrees"
        file["exchange/theta"].make_scale("theta")
        file["exchange/data"].dims[0].attach_scale(file["exchange/theta"])


def write_climate_files(folder: Path, random: Random) -> None:
    """A year of daily temperatures on an imaginary planet, a file a month, packed into 16 bits."""
    lat, lon = np.arange(-88.0, 90, 4), np.arange(2.0, 360, 4)
    north, east = np.meshgrid(lat, lon, indexing="ij")
    continents = [(52, 90, 17, 42), (45, 260, 16, 22), (-25, 300, 18, 13), (-27, 135, 10, 17)]
    land = sum(bell(north - y, height) * bell(east - x, width) for y, x, height, width in continents)
    sine = np.sin(np.radians(north))
    first_day = 0
    for month in range(1, 13):
        days = first_day + np.arange(calendar.monthrange(2023, month)[1])
        first_day += len(days)
        season = -np.cos(2 * np.pi * (days - 15) / 365)[:, None, None]
        kelvin = 301 - 42 * sine**2 + season * sine * (5 + 24 * land)
        with netCDF4.Dataset(folder / f"t2m_{month:02}.nc", "w") as file:
            axes = {
                "time": (days, "days since 2023-01-01"),
                "lat": (lat, "degrees_north"),
                "lon": (lon, "degrees_east"),
            }
            for name, (values, units) in axes.items():
                file.createDimension(name, len(values))
                axis = file.createVariable(name, "f8", (name,))
                axis.units = units
                axis[:] = values
            t2m = file.createVariable("t2m", "i2", tuple(axes), zlib=True, fill_value=-32767)
            t2m.setncatts({"units": "K", "scale_factor": 0.01, "add_offset": 273.15})
            t2m[:] = kelvin + random.normal(0, 1.5, kelvin.shape)


def write_test_vector(folder: Path, random: Random) -> None:
    """One slot of 64-QAM at four antennas, in cuPHY's layout. A narrowband signal interferes with it."""

    def noise(*shape: int) -> Array:
        return np.asarray(random.normal(size=shape) + 1j * random.normal(size=shape)) / 2**0.5

    def pairs(values: Array, part: str) -> Array:
        return np.rec.fromarrays([values.real, values.imag], dtype=[("re", part), ("im", part)])

    antennas, symbols, subcarriers = 4, 14, 612
    levels = (2 * random.randint(8, size=(2, symbols, subcarriers)) - 7) / np.sqrt(42)
    sent = levels[0] + 1j * levels[1]
    channel = np.fft.fft(noise(antennas, 4) * [0.8, 0.5, 0.3, 0.15], subcarriers)
    received = channel[:, None] * sent + 0.04 * noise(antennas, symbols, subcarriers)
    received[..., 400:404] += 0.6 * noise(antennas, symbols, 4)
    with h5py.File(folder / "slot.h5", "w") as file:
        file.update(DataRx=pairs(received, "f2"), H=pairs(channel, "f4"), X=pairs(sent, "f4"))


def write_solver_results(folder: Path, random: Random) -> None:
    """Heat spreading in a plate. The new build rounds differently, and gets one case's edge wrong."""
    for build, date in ("reference", "2024-03-01"), ("new", "2024-06-12"):
        (folder / build).mkdir(exist_ok=True)
        for case, source in ("centre", (32, 48)), ("edge", (24, 86)):
            plate = np.full((64, 96), 300.0)
            for _ in range(400):
                plate[source] = 400
                plate[1:-1, 1:-1] = (
                    plate[:-2, 1:-1] + plate[2:, 1:-1] + plate[1:-1, :-2] + plate[1:-1, 2:]
                ) / 4
                if (build, case) == ("new", "edge"):
                    plate[:, -1] = plate[:, -2]
            if build == "new":
                plate *= random.normal(1, 1e-14, plate.shape)
            with h5py.File(folder / build / f"{case}.h5", "w") as file:
                file.attrs["date"] = date
                file["temperature"] = plate
                file["temperature"].attrs["units"] = "K"


def write_model(folder: Path, random: Random) -> None:
    """A checkpoint in Keras' layout: three dense layers, and Adam's two moments for each weight."""
    with h5py.File(folder / "model.h5", "w") as file:
        for layer, (inputs, outputs) in enumerate([(784, 256), (256, 64), (64, 10)], 1):
            for name, shape in ("kernel", (inputs, outputs)), ("bias", (outputs,)):
                path = f"dense_{layer}/{name}"
                file[f"model_weights/{path}"] = random.normal(0, np.sqrt(2 / inputs), shape).astype("f4")
                gradient = random.normal(0, 1e-4, shape).astype("f4")
                file[f"optimizer_weights/{path}/m"] = gradient
                file[f"optimizer_weights/{path}/v"] = gradient**2


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the sample files of h5prism's recipes.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for write in (
        write_detector_run,
        write_tomography_scan,
        write_climate_files,
        write_test_vector,
        write_solver_results,
        write_model,
    ):
        write(folder, Random(1))


if __name__ == "__main__":
    main()

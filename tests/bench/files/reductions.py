"""A deviation, a mean over many files and a spectrogram, with NumPy, SciPy, Dask, xarray and CuPy.

peers.py says what a job provides.
"""

import dataclasses
import os
from pathlib import Path

import numpy as np
from gpu_peer import batches, on_gpu, summing
from peers import Job
from tiles import Reader, Source, shared_arrays


def dask_threads():
    return {"scheduler": "threads", "num_workers": len(os.sched_getaffinity(0))}


class Deviation(Job):
    """Of each pixel of 16-bit frames."""

    def words(self):
        return ["sum", *self.sources, "--axis=0", "--op=std", f"--output={self.output}.h5::/y"]

    def forms(self):
        return ["plain pool", "pool", "Dask", *["CuPy pool"] * self.has_gpu]

    def tolerance(self, _expected):
        return 1e-9

    def sums(self, reader, shares):
        return shared_arrays(f"{self.output}-shared", [((shares, 2, *reader.shape[1:]), "f8")])[0]

    def add_share(self, share, number, shares, dtype):
        """The reference adds in float64. The tuned form takes float32, which cancels badly but is quicker."""
        with Reader(self.sources[0]) as reader:
            totals = np.zeros((2, *reader.shape[1:]), dtype)
            for place, tile in reader.tiles(share):
                for frame in tile.astype(dtype):
                    totals[0][place[1:]] += frame
                    frame *= frame
                    totals[1][place[1:]] += frame
            self.sums(reader, shares)[number] = totals

    def run(self, form, workers):
        if form == "CuPy pool":
            values = on_gpu(self.sources, self.output, workers)
            squares = summing("T x, float64 mean", "(x - mean) * (x - mean)")(values, values.mean(0), axis=0)
            return {"y": ((squares / len(values)) ** 0.5).astype("f4").get()}
        with Reader(self.sources[0]) as reader:
            if form == "Dask":
                import dask.array

                frames = dask.array.from_array(reader.dataset, chunks=(8, -1, -1))
                return {"y": frames.std(0).compute(**dask_threads())}
            shares, dtype = reader.shares(workers.count), "f8" if "plain" in form else "f4"
            workers.map(self.add_share, [(share, n, len(shares), dtype) for n, share in enumerate(shares)])
            mean, square = self.sums(reader, len(shares)).sum(0) / reader.shape[0]
            return {"y": np.sqrt(np.maximum(square - mean**2, 0))}


class MeanOfMonths(Job):
    """The mean over all days of twelve files."""

    @property
    def folder(self):
        return Path(self.sources[0].file).parent

    def words(self):
        days = f"=concat({{{self.folder}/month-*.h5::/x}})"
        return ["sum", days, "--axis=0", "--op=mean", f"--output={self.output}.h5::/y"]

    def forms(self):
        return ["plain pool", "pool", "xarray", *["CuPy pool"] * self.has_gpu]

    def tolerance(self, _expected):
        return 1e-12

    def add_months(self, paths, dtype):
        total = count = None
        for path in paths:
            with Reader(Source(str(path), chunks=self.sources[0].chunks)) as reader:
                if total is None:
                    total, count = np.zeros(reader.shape[1:], dtype), np.zeros(reader.shape[1:], "u2")
                fill = reader.dataset.attrs["_FillValue"]
                for place, tile in reader.tiles(reader.box):
                    for day in tile:
                        is_valid = day != fill
                        day *= is_valid
                        total[place[1:]] += day
                        count[place[1:]] += is_valid
        return total, count

    def run(self, form, workers):
        paths = sorted(self.folder.glob("month-*.h5"))
        if form == "CuPy pool":
            days = on_gpu(
                [Source(str(path), chunks=self.sources[0].chunks) for path in paths], self.output, workers
            )
            with Reader(Source(str(paths[0]))) as reader:
                is_valid = days != reader.dataset.attrs["_FillValue"][0]
            total, count = (days * is_valid).sum(0).get(), is_valid.sum(0).get()
            return {"y": np.ma.array(total / np.maximum(count, 1), mask=count == 0)}
        if form == "xarray":
            import xarray

            with xarray.open_mfdataset(paths, engine="netcdf4", chunks={"time": -1}) as year:
                return {"y": year["x"].mean("time").compute(**dask_threads()).values}
        shares = [paths[number :: workers.count] for number in range(min(workers.count, len(paths)))]
        parts = workers.map(self.add_months, [(share, "f8" if "plain" in form else "f4") for share in shares])
        total, count = (sum(layers) for layers in zip(*parts, strict=True))
        return {"y": np.ma.array(total / np.maximum(count, 1), mask=count == 0)}


@dataclasses.dataclass(frozen=True)
class Spectrogram(Job):
    """In decibels. Its mean over the frames is the result, so that writing it does not count."""

    length: int = 1024
    hop: int = 512

    def words(self):
        frames = f"frames({{{self.sources[0]}}}, {self.length}, {self.hop})"
        decibels = f"=10*log10(abs(fft({frames} * hann({self.length})))**2)"
        return ["sum", decibels, "--axis=0", "--op=mean", f"--output={self.output}.h5::/y"]

    def forms(self):
        return ["pool", "Dask", *["CuPy pool"] * self.has_gpu]

    def tolerance(self, _expected):
        return 1e-3

    def decibels(self, frames, window):
        import scipy.fft

        power = np.abs(scipy.fft.fft(frames * window, overwrite_x=True))
        return np.log10(power, out=power)

    def frames_of(self, samples):
        return np.lib.stride_tricks.sliding_window_view(samples, self.length)[:: self.hop]

    def add_frames(self, first, end, window):
        total, at_once = np.zeros(self.length), 64
        with Reader(self.sources[0]) as reader:
            for start in range(first, end, 8 * at_once):
                last = min(start + 8 * at_once, end) - 1
                frames = self.frames_of(reader.read([range(start * self.hop, last * self.hop + self.length)]))
                for row in range(0, len(frames), at_once):
                    total += self.decibels(frames[row : row + at_once], window).sum(0)
        return total

    def with_cupy(self, window, count, workers):
        import cupy

        samples, window = on_gpu(self.sources, self.output, workers), cupy.asarray(window)
        strides = self.hop * samples.itemsize, samples.itemsize
        frames = cupy.lib.stride_tricks.as_strided(samples, (count, self.length), strides)
        total = sum(cupy.log10(abs(cupy.fft.fft(some * window))).sum(0) for some in batches(frames))
        return {"y": cupy.asnumpy(20 * total / count)}

    def run(self, form, workers):
        window = np.hanning(self.length).astype("f4")
        with Reader(self.sources[0]) as reader:
            count = (reader.shape[0] - self.length) // self.hop + 1
        if form == "CuPy pool":
            return self.with_cupy(window, count, workers)
        if form == "Dask":
            import dask

            tasks = [
                dask.delayed(self.add_frames)(n, min(n + 4096, count), window) for n in range(0, count, 4096)
            ]
            return {"y": 20 * sum(dask.compute(*tasks, **dask_threads())) / count}
        edges = [count * number // workers.count for number in range(workers.count + 1)]
        totals = workers.map(self.add_frames, [(*edges[n : n + 2], window) for n in range(workers.count)])
        return {"y": 20 * sum(totals) / count}

"""The mean of a flat-fielded scan with h5py and NumPy, numexpr or CuPy. peers.py says what a job provides."""

import numexpr
import numpy as np
from gpu_peer import on_gpu, summing
from peers import Job
from tiles import Reader, shared_arrays

STRIP_VALUES = 1 << 15  # A few strips of float64 fit a core's cache.


class FlatField(Job):
    """The sources are the projections, the dark frames and the flat frames. All forms compute in float64."""

    def words(self):
        data, dark, flat = (f"{{{source}}}" for source in self.sources)
        expression = f"=let d = mean({dark}, axis=0); -log(({data} - d) / (mean({flat}, axis=0) - d))"
        return ["sum", expression, "--axis=0", "--op=mean", f"--output={self.output}.h5::/y"]

    def tolerance(self, _expected):
        return 1e-11

    def forms(self):
        return ["plain pool", "pool", "numexpr pool", *["CuPy pool"] * self.has_gpu]

    def shared(self, frame, shares):
        """The mean dark frame, the mean flat frame less that, and each share's total."""
        return shared_arrays(
            f"{self.output}-shared", [(frame, "f8"), (frame, "f8"), ((shares, *frame), "f8")]
        )

    def run(self, form, workers):
        if form == "CuPy pool":
            return self.with_cupy(workers)
        with Reader(self.sources[0]) as reader:
            shares, (count, *frame) = reader.shares(workers.count, 0), reader.shape
        dark, span, totals = self.shared(frame, len(shares))
        workers.map(self.average, [(1, frame), (2, frame)])
        span -= dark
        workers.map(
            self.add_share, [(form, share, number, len(shares)) for number, share in enumerate(shares)]
        )
        return {"y": totals.sum(0) / -count}

    def with_cupy(self, workers):
        import cupy

        data, dark, flat = (on_gpu([source], self.output, workers) for source in self.sources)
        dark = dark.mean(0)
        span = flat.mean(0) - dark
        total = summing("T x, float64 dark, float64 span", "log((x - dark) / span)")(data, dark, span, axis=0)
        return {"y": cupy.asnumpy(total / -len(data))}

    def average(self, index, frame):
        with Reader(self.sources[index]) as reader:
            np.divide(reader.read().sum(0, "u4"), reader.shape[0], out=self.shared(frame, 1)[index - 1])

    def add_share(self, form, share, number, shares):
        numexpr.set_num_threads(1)
        with Reader(self.sources[0]) as reader:
            frame = reader.shape[1:]
            dark, span, total = self.shared(frame, shares)
            dark, span, total = dark.ravel(), span.ravel(), total[number].ravel()
            total[:] = 0
            strip = np.empty(STRIP_VALUES)
            # Several frames are read at once, so that each strip of the means serves them all from the cache.
            for _, slab in reader.slabs(share, (8, *frame)):
                frames = slab.reshape(len(slab), -1)
                if form == "plain pool":
                    total += np.log((frames - dark) / span).sum(0)
                    continue
                for first in range(0, total.size, STRIP_VALUES):
                    d, s, t = (array[first : first + STRIP_VALUES] for array in (dark, span, total))
                    y = strip[: d.size]
                    for x in frames[:, first : first + STRIP_VALUES]:
                        if form == "pool":
                            t += np.log(np.divide(np.subtract(x, d, out=y), s, out=y), out=y)
                        else:
                            numexpr.evaluate("t + log((x - d) / s)", {"t": t, "x": x, "d": d, "s": s}, out=t)

"""The jobs on whole files, whose peers are HDF5's own h5repack and h5diff."""

import dataclasses
import os
import subprocess
import zlib

import h5py
from peers import Job


@dataclasses.dataclass(frozen=True)
class Repack(Job):
    """Both sides keep the chunk shape. h5prism's file may be smaller, or at most 2% larger."""

    level: int  # Of gzip after a shuffle. With 0 the filters stay.

    def words(self):
        options = ["--compress=gzip", f"--level={self.level}"] * bool(self.level)
        return ["convert", self.sources[0].file, *options, f"--output={self.output}.h5"]

    def forms(self):
        return ["h5repack"]

    def tolerance(self, expected):
        return 0.02 if expected.dtype.kind == "f" else 0

    def found(self, _reply, expected, _workers):
        size = float(os.path.getsize(f"{self.output}.h5"))
        with h5py.File(f"{self.output}.h5") as file:
            top = file[self.sources[0].name]
            datasets = top.values() if isinstance(top, h5py.Group) else [top]
            checksums = [zlib.crc32(dataset[...].tobytes()) for dataset in datasets]
        return {"checksums": checksums, "size": max(size, float(expected["size"])) if expected else size}

    def run(self, _form, _workers):
        filters = ["-f", "SHUF", "-f", f"GZIP={self.level}"] * bool(self.level)
        subprocess.run(["h5repack", *filters, self.sources[0].file, f"{self.output}.h5"], check=True)


class Diff(Job):
    def words(self):
        return ["compare", *(source.file for source in self.sources)]

    def forms(self):
        return ["h5diff"]

    def found(self, reply, _names, _workers):
        return {"exit status": min(reply["comparison"]["mismatches"], 1)}

    def run(self, _form, _workers):
        return {"exit status": subprocess.run(["h5diff", "-q", *self.words()[1:]]).returncode}

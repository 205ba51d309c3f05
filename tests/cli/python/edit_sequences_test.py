"""Seeded random edits give the file that h5py gives, and an accident at any step loses nothing."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import h5py
import numpy as np
from cli_case import CLI
from edit_case import EditCase, contents

COLOURS = {"red": 0, "green": 5, "blue": -3}
TYPES = [
    *map(np.dtype, ["i1", ">i2", "u4", "i8", ">u8", "f2", "f4", ">f8", "c8", "c16", "?", "S6"]),
    h5py.string_dtype(),
    h5py.enum_dtype(COLOURS, basetype="i2"),
    np.dtype([("id", "u2"), ("pos", [("x", "f4"), ("y", ">f8")]), ("gains", "i4", (2, 3)), ("tag", "S3")]),
    np.dtype([("n", "i8"), ("name", h5py.string_dtype())]),
]
STORAGE = [
    {},
    {"chunks": True},
    {"compression": "gzip", "shuffle": True},
    {"compression": "lzf"},
    {"fletcher32": True},
]


def random_values(random, dtype, shape):
    values = np.zeros(shape, dtype)
    if dtype.names:
        for name in dtype.names:
            values[name] = random_values(random, dtype[name].base, shape + dtype[name].shape)
    elif h5py.check_enum_dtype(dtype):
        values[...] = random.choice(list(COLOURS.values()), shape)
    elif dtype.kind in "SO":
        for at in np.ndindex(shape):
            values[at] = "".join(random.choice(list('ab,]"\\ 1'), random.integers(0, 4))).encode()
    elif dtype.kind in "iu":
        native = dtype.newbyteorder("=")
        values[...] = random.integers(np.iinfo(native).min, np.iinfo(native).max, shape, native, True)
    elif dtype.kind == "b":
        values[...] = random.integers(0, 2, shape)
    else:
        values[...] = random.normal(size=shape) * 100 + (
            1j * random.normal(size=shape) if dtype.kind == "c" else 0
        )
    return values


def spell(value, dtype):
    if isinstance(value, np.ndarray) and value.ndim > 0:
        return "[" + ", ".join(spell(item, dtype) for item in value) + "]"
    if dtype.names:
        return (
            "{" + ", ".join(f"{name}: {spell(value[name], dtype[name].base)}" for name in dtype.names) + "}"
        )
    if h5py.check_enum_dtype(dtype):
        return next(name for name, number in COLOURS.items() if number == value)
    if dtype.kind in "SO":
        return '"' + value.decode().replace("\\", "\\\\").replace('"', '\\"') + '"'
    return repr(value.item())


def typed(values, dtype):
    """One string stands as it is."""
    return values[()].decode() if values.ndim == 0 and dtype.kind in "SO" else spell(values[()], dtype)


def make_file(path, random):
    latest = random.integers(2) == 1
    options = {"libver": ("v110", "v110"), "track_order": True} if latest else {"userblock_size": 512}
    with h5py.File(path, "w", **options) as file:
        for number, dtype in enumerate(TYPES):
            shape = tuple(int(extent) for extent in random.integers(1, 6, random.integers(0, 4)))
            storage = STORAGE[random.integers(len(STORAGE))] if shape and not dtype.hasobject else {}
            group = ["", "g/", "g/h/", "k/"][number % 4]
            dataset = file.create_dataset(f"{group}d{number}", shape, dtype, **storage)
            dataset[...] = random_values(random, dtype, shape)


class RandomEdits:
    """Makes each edit with h5py, and spells it for the command line."""

    def __init__(self, file, random):
        self.file, self.random, self.count = file, random, 0

    def pick(self, items):
        return items[self.random.integers(len(items))]

    def paths(self, kind=h5py.HLObject, file=None):
        found = []
        (file or self.file).visititems(
            lambda name, item: found.append("/" + name) if isinstance(item, kind) else None
        )
        return found

    def new_path(self, outside=None):
        self.count += 1
        groups = [
            path
            for path in self.paths(h5py.Group)
            if not (outside and (path + "/").startswith(outside + "/"))
        ]
        return self.pick(["", *groups]) + self.pick(["", f"/made{self.count}"]) + f"/new {self.count}"

    def set_values(self):
        path = self.pick(self.paths(h5py.Dataset))
        dataset = self.file[path]
        whole = dataset[...]
        part, dtype = whole, dataset.dtype
        while dtype.names and self.random.integers(3) != 0:
            name = self.pick(dtype.names)
            path, part, dtype = f"{path}/{name}", part[name], dtype[name].base
        index, words = [], []
        for extent in part.shape:
            start, step = int(self.random.integers(extent)), self.pick([0, 1, 1, 2, -1, -2])
            index.append(slice(start, None, step) if step else start)
            words.append(f"{start}::{step}" if step else str(start - extent * self.pick([0, 1])))
        shape = part[(*index, ...)].shape
        shape = tuple(
            self.pick([extent, extent, 1]) for extent in shape[self.random.integers(len(shape) + 1) :]
        )
        values = random_values(self.random, dtype, shape)
        part[(*index, ...)] = values
        dataset[...] = whole
        return ["--set", path + (f"[{', '.join(words)}]" if words else ""), typed(values, dtype)]

    def set_attribute(self):
        path = self.pick(["/", *self.paths()])
        name, text, value = self.pick(
            [
                ("count", "-7", -7),
                ("count", "[1, 2, 3]", [1, 2, 3]),
                ("gain", "0.1", 0.1),
                ("gain", "[[1.5, 2], [3, 4]]", [[1.5, 2], [3, 4]]),
                ("z", "1-2j", 1 - 2j),
                ("ok", "true", True),
                ("title", "5 µm, [sic]", "5 µm, [sic]"),
                ("title", "", ""),
            ]
        )
        self.file[path].attrs.pop(name, None)
        self.file[path].attrs[name] = value
        return ["--set", f"{path}@{name}", text]

    def remove_attribute(self):
        held = [(path, name) for path in ["/", *self.paths()] for name in self.file[path].attrs]
        if not held:
            return self.set_attribute()
        path, name = self.pick(held)
        value = self.file[path].attrs.pop(name)
        if self.random.integers(2):
            return ["--delete", f"{path}@{name}"]
        self.count += 1
        self.file[path].attrs[f"was@{self.count}"] = value
        return ["--move", f"{path}@{name}", f"{path}@was@{self.count}"]

    def move(self):
        old = self.pick(self.paths())
        new = self.new_path(old)
        self.file.move(old, new)
        return ["--move", old, new]

    def delete(self):
        path = self.pick(self.paths())
        if all((each + "/").startswith(path + "/") for each in self.paths(h5py.Dataset)):
            return self.group()
        del self.file[path]
        return ["--delete", path]

    def group(self):
        path = self.new_path()
        self.file.create_group(path)
        return ["--group", path]

    def copy(self):
        with h5py.File("other.h5") as other:
            source, new = self.pick(self.paths(file=other)), self.new_path()
            other.copy(source, self.file, new)
        return ["--copy", "other.h5::" + source, new]

    def next(self):
        kinds = [self.set_attribute, self.remove_attribute, self.move, self.delete, self.group, self.copy]
        return self.pick([*kinds, *[self.set_values] * 5])()


class EditSequences(EditCase):
    def prepare(self, seed, count):
        """Makes a.h5, and right.h5 with the edits that it returns."""
        random = np.random.default_rng(seed)
        make_file("a.h5", random)
        make_file("other.h5", random)
        shutil.copy("a.h5", "right.h5")
        with h5py.File("right.h5", "r+") as file:
            edits = RandomEdits(file, random)
            return [edits.next() for _ in range(count)]

    def test_random_edits_give_the_file_that_h5py_gives(self):
        for seed in range(int(os.environ.get("H5PRISM_EDIT_SEEDS", "12"))):
            with self.subTest(seed=seed):
                edits = self.prepare(seed, 30)
                for first in range(0, 30, 10):
                    self.edit(*(word for edit in edits[first : first + 10] for word in edit))
                self.assertEqual(contents("a.h5"), contents("right.h5"))

    def check_accidents(self, attempt):
        """`attempt(words, step)` runs the command, and returns whether the accident came too late."""
        words = [word for edit in self.prepare(100, 12) for word in edit]
        old, right, names = Path("a.h5").read_bytes(), contents("right.h5"), sorted(os.listdir())
        unchanged = 0
        for step in range(1000):
            Path("a.h5").write_bytes(old)
            finished = attempt([CLI, "edit", "a.h5", *words], step)
            if Path("a.h5").read_bytes() == old and not finished:
                unchanged += 1
            else:
                self.assertEqual(contents("a.h5"), right)
            if finished:
                break
        self.assertTrue(finished)
        self.assertGreater(unchanged, 5)
        self.assertEqual(sorted(os.listdir()), names)

    def test_a_full_disk_at_any_size_loses_nothing(self):
        def attempt(command, step):
            def limit():
                signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_FSIZE, (2048 * step,) * 2)

            done = subprocess.run(command, capture_output=True, preexec_fn=limit)
            if done.returncode != 0:
                self.assertIn(b"[write_failed]", done.stderr)
            return done.returncode == 0

        self.check_accidents(attempt)

    def test_a_kill_at_any_moment_loses_nothing(self):
        def attempt(command, step):
            # The pipe ends only once the worker has gone too.
            with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as process:
                time.sleep(0.002 * 1.08**step)
                os.killpg(process.pid, signal.SIGKILL)
                process.communicate()
            return process.returncode == 0

        self.check_accidents(attempt)


if __name__ == "__main__":
    unittest.main()

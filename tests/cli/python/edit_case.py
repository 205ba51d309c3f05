"""What the tests of `edit` share."""

import os
from pathlib import Path

import h5py
import numpy as np
from cli_case import CliCase


def plain(file, value):
    """A value as lists that compare exactly, with references as their targets' contents."""
    if isinstance(value, h5py.Reference):
        return ("reference", file[value].attrs.get("id", file[value].name)) if value else None
    if isinstance(value, np.void) and value.dtype.names:
        return [plain(file, value[name]) for name in value.dtype.names]
    if isinstance(value, np.ndarray):
        return [plain(file, item) for item in value]
    return repr(value)


def contents(path):
    """Every link, type, attribute and value of a file, as h5py reads them."""
    found = {}

    def visit(file, item, name):
        entry = found[name] = {
            key: (str(item.attrs.get_id(key).dtype), plain(file, item.attrs[key])) for key in item.attrs
        }
        if isinstance(item, h5py.Dataset):
            entry[None] = (str(item.dtype), item.shape, item.chunks, item.compression, plain(file, item[()]))
        for key in item if isinstance(item, h5py.Group) else ():
            link = item.get(key, getlink=True)
            if isinstance(link, h5py.HardLink):
                visit(file, item[key], f"{name}/{key}")
            else:
                found[f"{name}/{key}"] = link.path

    with h5py.File(path) as file:
        visit(file, file, "")
    return found


class EditCase(CliCase):
    def edit(self, *words, file="a.h5"):
        """The notes of all edits, as one text."""
        return " ".join(
            note for each in self.succeed("edit", file, *words)["edits"] for note in each["notes"]
        )

    def refuse_edit(self, status, *words, file="a.h5"):
        """The message of edits that must fail, and leave the folder as it is."""
        before = Path(file).read_bytes(), sorted(os.listdir())
        message = self.refuse(status, "edit", file, *words)
        self.assertEqual((Path(file).read_bytes(), sorted(os.listdir())), before)
        return message

    def read(self, path, attribute=None, file="a.h5"):
        with h5py.File(file) as opened:
            value = opened[path][()] if attribute is None else opened[path].attrs[attribute]
        return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value

"""Writes tables with h5py as pandas' HDFStore does. A table is a dict of columns, and an index."""

import pickle

import h5py
import numpy as np


class Categories:
    def __init__(self, codes, labels):
        self.codes, self.labels = np.int8(codes), np.array(labels)


def pickled(value):
    return np.bytes_(pickle.dumps(value, 0))


def stored(values):
    """Dates are stored as their counts, and text as UTF-8."""
    if values.dtype.kind == "O":
        return np.array([("nan" if each is None else each).encode() for each in values])
    return (
        np.char.encode(values)
        if values.dtype.kind == "U"
        else values.view("i8")
        if values.dtype.kind in "Mm"
        else values
    )


def kind_of(values):
    return {"U": "string", "O": "object", "i": "integer", "f": "float"}.get(
        values.dtype.kind, values.dtype.name
    )


def blocks_of(columns):
    """The names of the columns of each type. Their order is not that of the table."""
    blocks = {}
    for name, values in reversed(columns.items()):
        blocks.setdefault(name if isinstance(values, Categories) else values.dtype, []).append(name)
    return blocks.values()


def put_array(group, name, values, /, **attributes):
    if values.dtype.kind == "O":
        dataset = group.create_dataset(name, (1,), h5py.vlen_dtype("u1"))
        dataset[0] = np.frombuffer(pickle.dumps(values, 4), "u1")
    elif values.dtype.kind == "b":
        dataset = h5py.Dataset(
            h5py.h5d.create(group.id, name.encode(), h5py.h5t.STD_B8LE, h5py.h5s.create_simple(values.shape))
        )
        dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, np.ascontiguousarray(values, "u1"), h5py.h5t.STD_B8LE)
    else:
        dataset = group.create_dataset(name, data=stored(values))
    if values.dtype.kind in "Mm":
        attributes["value_type"] = values.dtype.name
    dataset.attrs.update(attributes, transposed=np.uint8(1))


def put_index(group, key, index, name=None):
    """A dict of levels makes a MultiIndex."""
    group.attrs[f"{key}_variety"] = "multi" if isinstance(index, dict) else "regular"
    if not isinstance(index, dict):
        return put_array(group, key, index, kind=kind_of(index), name=name or pickled(None))
    group.attrs[f"{key}_nlevels"] = len(index)
    for number, (level, values) in enumerate(index.items()):
        labels, codes = np.unique(values, return_inverse=True)
        put_array(group, f"{key}_level{number}", labels[::-1], kind=kind_of(labels), name=level)
        put_array(group, f"{key}_label{number}", np.int8(len(labels) - 1 - codes))


def write_fixed(f, path, columns, index, index_name=None):
    group = f.create_group(path)
    blocks = blocks_of(columns)
    group.attrs.update(pandas_type="frame", encoding="UTF-8", nblocks=len(blocks))
    put_index(group, "axis0", np.array(list(columns)))
    put_index(group, "axis1", index, index_name)
    for number, names in enumerate(blocks):
        put_index(group, f"block{number}_items", np.array(names))
        put_array(group, f"block{number}_values", np.stack([columns[name] for name in names], 1))
    return group


def write_fixed_series(f, path, name, values, index):
    group = f.create_group(path)
    group.attrs.update(pandas_type="series", name=name or pickled(None))
    put_index(group, "index", index)
    put_array(group, "values", values)


def write_table(f, path, columns, index, index_name=None, data_columns=False, kind="frame_table"):
    group = f.create_group(path)
    fields, attributes = {"index": stored(index)}, {"index_kind": kind_of(index)}
    for number, names in enumerate([[name] for name in columns] if data_columns else blocks_of(columns)):
        field, first = names[0] if data_columns else f"values_block_{number}", columns[names[0]]
        if isinstance(first, Categories):
            labels = {"values": first.labels}
            write_table(
                group, f"meta/{field}/meta", labels, np.arange(len(first.labels)), None, True, "series_table"
            )
            attributes[f"{field}_meta"] = "category"
        parts = [getattr(columns[name], "codes", columns[name]) for name in names]
        block = np.stack([stored(part) for part in parts], 1)
        fields[field] = (block[:, 0] if data_columns else block).astype(
            "u1" if block.dtype == bool else block.dtype
        )
        attributes |= {f"{field}_kind": pickled(names), f"{field}_dtype": parts[0].dtype.name}
    rows = np.zeros(len(index), [(name, values.dtype, values.shape[1:]) for name, values in fields.items()])
    for name, values in fields.items():
        rows[name] = values
    group.create_dataset("table", data=rows, maxshape=(None,)).attrs.update(attributes)
    group.attrs.update(
        pandas_type=kind, nan_rep="nan", levels=1, non_index_axes=pickled([(1, list(columns))])
    )
    group.attrs["info"] = pickled({"index": {"index_name": index_name}})
    return group

"""Describes an HDF5 file through h5py's low-level calls, so that a copy can be checked against its source."""

import hashlib
import math

import h5py
import numpy as np
from h5py import h5a, h5d, h5l, h5o, h5p, h5r, h5s, h5t

MOST_VALUES = 5_000_000
IS_OLD_H5PY = h5py.version.version_tuple < (3, 8)
# Past these, an old h5py gives stray memory in place of a filter's parameters.
MOST_PARAMETERS = 16 if IS_OLD_H5PY else None
UNREADABLE = (OSError, TypeError, ValueError, KeyError, RuntimeError, NotImplementedError)


def links_of(group):
    """In the order of their creation, if the group keeps that."""
    names = []
    tracked = group.get_create_plist().get_link_creation_order() & h5p.CRT_ORDER_TRACKED
    group.links.iterate(names.append, idx_type=h5py.h5.INDEX_CRT_ORDER if tracked else h5py.h5.INDEX_NAME)
    return names


def describe_type(stored):
    kind = stored.get_class()
    if kind == h5t.COMPOUND:
        members = range(stored.get_nmembers())
        return sorted((stored.get_member_name(i), describe_type(stored.get_member_type(i))) for i in members)
    if kind in (h5t.ARRAY, h5t.VLEN):
        return kind, describe_type(stored.get_super())
    return kind, stored.get_size(), kind in (h5t.INTEGER, h5t.FLOAT) and stored.get_order()


def is_direct(stored):
    kind = stored.get_class()
    if kind == h5t.COMPOUND:
        return all(is_direct(stored.get_member_type(i)) for i in range(stored.get_nmembers()))
    if kind == h5t.ARRAY:
        return is_direct(stored.get_super())
    return kind not in (h5t.VLEN, h5t.REFERENCE) and not (kind == h5t.STRING and stored.is_variable_str())


class Description(dict):
    """Maps (path, aspect) to a value. What h5py cannot read is None."""

    def __init__(self, name, top="/"):
        self.paths = {}
        with h5py.File(name) as self.file:
            self.objects = []
            self.walk(self.file[top].id, b"")
            for path, opened in self.objects:
                self.add_object(path, opened)

    def walk(self, opened, path):
        self.paths[h5o.get_info(opened).addr] = path
        self.objects.append((path, opened))
        if not isinstance(opened, h5py.h5g.GroupID):
            return
        self[path, "links"] = links_of(opened)
        for name in self[path, "links"]:
            own, link = path + b"/" + name, opened.links.get_info(name)
            if link.type != h5l.TYPE_HARD:
                self[own, "link"] = link.type, link.type == h5l.TYPE_SOFT and opened.links.get_val(name)
            elif link.u in self.paths:
                self[own, "link"] = self.paths[link.u]
            else:
                self.walk_into(opened, name, own)

    def walk_into(self, group, name, path):
        try:
            child = h5o.open(group, name)
        except UNREADABLE:
            self[path, "values"] = None
        else:
            self.walk(child, path)

    def plain(self, value):
        """References become the paths that they lead to."""
        if isinstance(value, h5py.Reference):
            if not value:
                return None
            target = self.paths.get(h5o.get_info(h5r.dereference(value, self.file.id)).addr, "outside")
            if not isinstance(value, h5py.RegionReference):
                return target
            region = h5r.get_region(value, self.file.id)
            return target, region.get_select_npoints(), region.get_select_bounds()
        if isinstance(value, np.ndarray | np.void) and value.dtype.names:
            return [self.plain(value[name]) for name in value.dtype.names]
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return [self.plain(item) for item in value.flat]
        return value.tobytes() if isinstance(value, np.ndarray | np.generic) else value

    def digest(self, opened, read):
        try:
            if opened.shape is None or not 0 < math.prod(opened.shape) <= MOST_VALUES:
                return "not read"
            stored = opened.get_type()
            if is_direct(stored):
                raw = np.zeros(opened.shape, f"V{stored.get_size()}")
                read(raw, stored)
                return hashlib.sha1(raw.tobytes()).hexdigest()
            values = np.zeros(opened.shape, opened.dtype)
            read(values, h5t.py_create(opened.dtype))
            return self.plain(values)
        except UNREADABLE:
            return None

    def add_values(self, path, opened, read):
        stored = opened.get_type()
        self[path, "type"] = (
            describe_type(stored),
            stored.committed() and self.paths.get(h5o.get_info(stored).addr),
        )
        self[path, "shape"] = str(opened.shape)
        self[path, "values"] = self.digest(opened, read)

    def add_object(self, path, opened):
        names = []
        tracked = opened.get_create_plist().get_attr_creation_order() & h5p.CRT_ORDER_TRACKED
        h5a.iterate(
            opened, names.append, index_type=h5py.h5.INDEX_CRT_ORDER if tracked else h5py.h5.INDEX_NAME
        )
        self[path, "attributes"] = names
        for name in names:
            try:
                attribute = h5a.open(opened, name)
                self.add_values(path + b"@" + name, attribute, attribute.read)
            except UNREADABLE:
                self[path + b"@" + name, "values"] = None
        if isinstance(opened, h5d.DatasetID):
            try:
                self.add_values(path, opened, lambda to, stored: opened.read(h5s.ALL, h5s.ALL, to, stored))
            except UNREADABLE:
                self[path, "values"] = None
            creation = opened.get_create_plist()
            if creation.get_layout() == h5d.CHUNKED:
                self[path, "limits"] = opened.get_space().get_simple_extent_dims(True)
                filters = [creation.get_filter(i) for i in range(creation.get_nfilters())]
                self[path, "storage"] = (
                    creation.get_chunk(),
                    [(each[0], each[2][:MOST_PARAMETERS]) for each in filters],
                )

    def differences(self, copy, ignoring=()):
        """What the copy lacks or has otherwise, among all that could be read of this file."""
        return {
            key: (value, copy.get(key))
            for key, value in self.items()
            if value is not None and key[1] not in ignoring and copy.get(key) != value
        }

"""Sparse matrices as arrays, against the same matrices in full."""

import os
import unittest

import h5py
import numpy as np
from cli_case import CliCase, put

CORPUS = os.environ.get("H5PRISM_CORPUS")
FORMATS = "csr", "csc", "old", "10x", "matlab"


def compressed(lines, rng):
    """The starts, places and values of a matrix's rows. The places of a row come in any order."""
    rows, places = np.nonzero(lines)
    order = np.lexsort((rng.random(len(rows)), rows))
    starts = np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=len(lines)))])
    return starts, places[order], lines[rows, places][order]


def write_parts(f, name, form, shape, parts, **storage):
    group = f.create_group(name)
    names = ("jc", "ir", "data") if form == "matlab" else ("indptr", "indices", "data")
    index_type = {"matlab": "u8", "csr": "i4", "old": ">u4"}.get(form, "i8")
    for member, values, dtype in zip(names, parts, (index_type, index_type, None), strict=True):
        group.create_dataset(member, data=np.array(values).astype(dtype or np.array(values).dtype), **storage)
    if form == "matlab":
        group.attrs.update(MATLAB_class=np.bytes_("double"), MATLAB_sparse=np.uint64(shape[1]))
    elif form == "10x":
        put(group, "shape", shape, "i4")
        put(group, "barcodes", [b"ACGT"] * shape[1])
    elif form == "old":
        group.attrs.update(h5sparse_format="csr", h5sparse_shape=shape)
    else:
        group.attrs.update({"encoding-type": f"{form}_matrix", "shape": shape})
    return group


def write_sparse(f, name, form, full, rng, **storage):
    lines = full.T if form in ("csc", "10x") else full
    return write_parts(f, name, form, full.shape, compressed(lines, rng), **storage)


def random_matrix(rng, shape, dtype, density):
    values = rng.integers(1, 100, shape) * (1 + 2j if np.dtype(dtype).kind == "c" else 1)
    return (values * (rng.random(shape) < density)).astype(dtype)


class Sparse(CliCase):
    def exported(self, source, *options):
        self.succeed("export", source, "-o", "out.npy", "--force", *options)
        return np.load("out.npy")

    def test_any_slice_is_that_of_the_full_matrix(self):
        rng = np.random.default_rng(1)

        def index(extent):
            if rng.random() < 0.2:
                return str(rng.integers(extent))
            return f"{rng.integers(extent)}::{rng.choice([1, 1, 2, 7, -1, -3])}"

        for form, dtype in zip(
            FORMATS * 2, ["f4", "i4", "u1", "i8", "f8", "c8", "f8", "i2", "u2", "c16"], strict=True
        ):
            shape = tuple(int(extent) for extent in rng.integers(1, 700, 2))
            full = random_matrix(rng, shape, dtype, rng.choice([0.003, 0.4]))
            full[0, 0] = 1
            with h5py.File("a.h5", "w") as f:
                write_sparse(
                    f, "X", form, full, rng, **({"compression": "gzip"} if rng.random() < 0.5 else {})
                )
            shown = self.succeed("show", "a.h5::/X")
            self.assertEqual((shown["shape"], shown["dtype"]), (list(shape), full.dtype.name))
            for cut in [":"] + [f"{index(shape[0])}, {index(shape[1])}" for _ in range(3)]:
                found = self.exported(f"a.h5::/X[{cut}]")
                np.testing.assert_array_equal(found, eval(f"full[{cut}]"), err_msg=f"{form} {shape} {cut}")

    def test_every_job_takes_one(self):
        rng = np.random.default_rng(2)
        full = random_matrix(rng, (300, 900), "f4", 0.1)
        with h5py.File("a.h5", "w") as f:
            f["full"] = full
            for form in "csr", "csc":
                write_sparse(f, form, form, full, rng)
        for source in "a.h5::/csr", "a.h5::/csc":
            self.assertEqual(self.sum(source, "--axis", "0"), full.sum(0).tolist())
            self.assertEqual(self.sum(source, "--axis", "1", "--op", "max"), full.max(1).tolist())
            found = self.succeed("stats", source)["stats"]
            self.assertEqual((found["count"], found["zeros"]), (full.size, np.sum(full == 0)))
            for other in "a.h5::/full", "a.h5::/csr":
                self.assertEqual(self.succeed("compare", source, other)["comparison"]["mismatches"], 0)
            self.succeed("convert", source, "--to", "int16", "-o", "b.h5::/x", "--force")
            with h5py.File("b.h5") as f:
                np.testing.assert_array_equal(f["x"], full)
            np.testing.assert_array_equal(self.exported(f"={{{source}}}.T + 1"), full.T + 1)
            np.testing.assert_array_equal(self.exported(f"{source}[where c5 > 0]"), full[full[:, 5] > 0])
        self.assertEqual(self.succeed("show", "a.h5::/csr", "--raw")["kind"], "group")
        self.assertEqual(len(self.succeed("ls", "a.h5::/csr")["objects"]), 3)

    def test_sums_and_statistics_of_entries_are_those_of_the_full_matrix(self):
        """The larger matrices have several blocks of entries. Some values share a place, and some are 0."""
        rng = np.random.default_rng(3)
        for form, dtype in zip(
            FORMATS * 2, ["f4", "i4", "u2", "i8", "f8", "i2", "f8", "u8", "f4", "i4"], strict=True
        ):
            shape = tuple(int(extent) for extent in rng.integers(8, rng.choice([30, 900]), 2))
            by_columns = form in ("csc", "10x")
            line_count, place_count = shape[::-1] if by_columns else shape
            count = int(line_count * place_count * rng.choice([0.02, 0.3, 6 if shape[0] < 30 else 0.5])) + 1
            lines, places = (
                np.sort(rng.integers(0, line_count - 2, count)),
                rng.integers(0, place_count, count),
            )
            values = rng.integers(0 if np.dtype(dtype).kind == "u" else -3, 5, count).astype(dtype)
            full = np.zeros(shape, "i8")
            np.add.at(full, (places, lines) if by_columns else (lines, places), values.astype("i8"))
            starts = np.searchsorted(lines, np.arange(line_count + 1))
            with h5py.File("a.h5", "w") as f:
                write_parts(f, "X", form, shape, (starts, places, values), chunks=True, compression="gzip")
            for cut in ":", "3:, 2:-1", "1::3, 4:", "2:, 1::2":
                with self.subTest(form=form, dtype=dtype, cut=cut):
                    self.check_sums_and_statistics(f"a.h5::/X[{cut}]", eval(f"full[{cut}]"))

    def check_sums_and_statistics(self, source, full):
        for axis in 0, 1:
            self.assertEqual(self.sum(source, "--axis", str(axis)), full.sum(axis).tolist())
            np.testing.assert_allclose(
                self.sum(source, "--axis", str(axis), "--op", "mean"), full.mean(axis), 1e-15
            )
        self.assertEqual(self.sum(source), [full.sum()])
        found = self.succeed("stats", source, "--bins", "4", "--range", "-2.5,1.5")["stats"]
        places = [list(np.unravel_index(at, full.shape)) for at in (full.argmin(), full.argmax())]
        self.assertEqual([found["min_index"], found["max_index"]], places)
        self.assertEqual((found["count"], found["zeros"]), (full.size, np.sum(full == 0)))
        np.testing.assert_allclose([found["mean"], found["std"]], [full.mean(), full.std()], 1e-12, 1e-15)
        self.assertEqual(found["histogram"]["counts"], np.histogram(full, 4, (-2.5, 1.5))[0].tolist())

    def test_scattered_entries_cost_no_more_than_their_number(self):
        """Every box of these million million values has entries."""
        side, each = 1_000_000, 5
        places = (np.arange(side)[:, None] * 7919 % (side // each) + np.arange(each) * (side // each)).ravel()
        with h5py.File("a.h5", "w") as f:
            write_parts(
                f, "x", "csr", (side, side), (np.arange(side + 1) * each, places, np.ones(side * each, "u1"))
            )
        np.testing.assert_array_equal(self.exported("=sum({a.h5::/x}, axis=0)"), np.bincount(places))
        self.assertEqual(self.succeed("stats", "a.h5::/x")["stats"]["zeros"], side * (side - each))
        self.assertEqual(self.sum("a.h5::/x", "--memory", "32M"), [side * each])

    def test_sums_of_entries_neither_wrap_nor_overflow(self):
        with h5py.File("a.h5", "w") as f:
            for name, value in ("i", np.int64(2**62)), ("f", 1.5e308):
                write_parts(f, name, "csr", (2, 4), ([0, 3, 3], [0, 1, 3], np.full(3, value)))
        self.assertEqual(self.sum("a.h5::/i[:, :2]", "--axis", "0"), [2**62, 2**62])
        self.assertIn("rounded to float64", str(self.succeed("sum", "a.h5::/i")["notes"]))
        self.assertEqual(self.sum("a.h5::/i"), [3.0 * 2**62])
        self.assertEqual(self.sum("a.h5::/f", "--axis", "1", "--op", "mean"), [1.125e308, 0])

    def test_groups_with_other_barcodes_differ(self):
        for name in "a.h5", "b.h5":
            with h5py.File(name, "w") as f:
                write_parts(f, "x", "10x", (2, 1), ([0, 1], [1], [5]))["barcodes"][0] = name.encode()
        for a, b, equal in (
            ("a.h5::/x", "a.h5::/x", True),
            ("a.h5::/x", "b.h5::/x", False),
            ("a.h5::/x[:]", "b.h5::/x", True),
        ):
            self.assertEqual(self.succeed("compare", a, b)["comparison"]["mismatches"] == 0, equal, (a, b))

    def test_a_conversion_says_that_it_leaves_the_barcodes(self):
        with h5py.File("a.h5", "w") as f:
            write_parts(f, "x", "10x", (2, 1), ([0, 1], [1], [5]))
        self.assertIn("other members", str(self.succeed("convert", "a.h5::/x", "-o", "b.h5::/x")["notes"]))
        self.succeed("convert", "a.h5::/x", "--raw", "-o", "b.h5::/whole")
        with h5py.File("b.h5") as f:
            self.assertEqual((f["x"][:].tolist(), f["whole/barcodes"][0]), ([[0], [5]], b"ACGT"))

    def test_empty_boxes_cost_nothing(self):
        """Going through these million million values would take hours."""
        side, places = 1_000_000, [999_999, 17, 500_000]
        starts = np.searchsorted([3, 3, 700_000], np.arange(side + 1))
        with h5py.File("a.h5", "w") as f:
            for form in "csr", "csc":
                write_parts(f, form, form, (side, side), (starts, places, [5, 7, 11]))
        for form, at in ("csr", [700_000, 500_000]), ("csc", [500_000, 700_000]):
            self.assertEqual(self.sum(f"a.h5::/{form}"), [23])
            found = self.succeed("stats", f"a.h5::/{form}")["stats"]
            self.assertEqual((found["zeros"], found["max_index"]), (side * side - 3, at))

    def test_values_in_one_place_add_up(self):
        with h5py.File("a.h5", "w") as f:
            write_parts(f, "x", "csr", (1, 3), ([0, 3], [2, 0, 2], [1.5, 4, 2]))
            write_parts(f, "big", "csr", (1, 3), ([0, 2], [1, 1], np.uint8([200, 100])))
            write_parts(f, "half", "csr", (1, 3), ([0, 4], [1, 1, 0, 1], np.float16([0, 0.5, 2, 1])))
        self.assertEqual(self.exported("a.h5::/x").tolist(), [[4, 0, 3.5]])
        self.refuse("value_out_of_range", "sum", "a.h5::/big")
        self.assertEqual(self.sum("a.h5::/half"), [3.5])

    def test_damaged_indices_are_named(self):
        cases = {
            "indices[1] is 3, but that axis has 3": ([0, 1, 2], [0, 3], [1, 2]),
            "indices[0] is -1": ([0, 1, 2], [-1, 0], [1, 2]),
            "indptr[2] is 1, which is less": ([0, 2, 1], [0, 1], [1, 2]),
            "indptr[2] is 9, but it has 2 values": ([0, 1, 9], [0, 1], [1, 2]),
            "indptr[2] is 2, but it has 1 values": ([0, 1, 2], [0, 1], [1]),
            "indptr[0] is 1": ([1, 1, 2], [0, 1], [1, 2]),
            "'indptr' has 2 values, and its shape needs 3": ([0, 2], [0, 1], [1, 2]),
        }
        for message, parts in cases.items():
            with h5py.File("a.h5", "w") as f:
                write_parts(f, "x", "csr", (2, 3), parts)
            self.assertIn(message, self.refuse("damaged", "sum", "a.h5::/x"))
            self.assertEqual(len(self.succeed("ls", "a.h5::/x")["objects"]), 3)

    @unittest.skipUnless(CORPUS, "H5PRISM_CORPUS is not set")
    def test_real_files(self):
        for name, path, transposed in (
            ("anndata/adata_v0.7.8.h5ad", "X", False),
            ("10x/filtered_feature_bc_matrix.h5", "matrix", True),
            ("10x/multiple_genomes.h5", "another_genome", True),
            ("matlab/sparse.mat", "sparse_random", False),
            ("matlab/sparse.mat", "sparse_logical", False),
        ):
            found = self.exported(f"{CORPUS}/{name}::/{path}")
            lines = found.T if transposed else found
            with h5py.File(f"{CORPUS}/{name}") as f:
                names = ("jc", "ir", "data") if name.endswith(".mat") else ("indptr", "indices", "data")
                starts, places, values = (f[path][member][...] for member in names)
            full = np.zeros_like(lines)
            full[np.repeat(np.arange(len(lines)), np.diff(starts).astype(int)), places] = values
            np.testing.assert_array_equal(lines, full)
        self.assertEqual(
            self.exported(f"{CORPUS}/matlab/sparse.mat::/sparse_zeros").tolist(), [[0] * 20] * 20
        )


if __name__ == "__main__":
    unittest.main()

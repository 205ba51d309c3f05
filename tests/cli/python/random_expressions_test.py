"""Seeded random expressions against NumPy: types, ranks, broadcasting, slices, missing values and budgets."""

import dataclasses
import operator
import os
import random
import unittest

import h5py
import numpy as np
from cli_case import CliCase, OnGpu

SEEDS = range(int(os.environ.get("H5PRISM_SEEDS", 250)))
TYPES = "i1", "u1", "i2", ">u2", "i4", "u4", "i8", "u8", "f2", "f4", ">f8", "c8", "c16", "?"
EPSILON = 1e-6  # A few roundings to float32.


@dataclasses.dataclass
class Case:
    """An expression and its right values. Integers are int64, since the inputs are small."""

    text: str
    values: np.ndarray
    missing: np.ndarray
    error: float = 0  # The most by which a value may be off. Only exact values are compared or rounded.

    def __post_init__(self):
        self.values, self.missing = map(np.array, np.broadcast_arrays(self.values, self.missing))
        self.values[self.missing] = 0

    @property
    def size(self):
        return float(np.abs(self.values.astype(complex)).max(initial=0))

    @property
    def kind(self):
        return self.values.dtype.kind

    @property
    def numbers(self):
        return self.values.astype("i8") if self.kind == "b" else self.values

    def moved(self, text, move):
        return Case(text, move(self.values), move(self.missing), self.error)


def rounded(text, values, missing, error):
    case = Case(text, values, missing, error)
    if case.kind in "fc":
        case.error += EPSILON * (case.size + 1)
    return case


class Generator:
    def __init__(self, seed, file, largest):
        self.draw, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.file, self.largest = file, largest

    def shape(self):
        rank = self.draw.randint(0, 4) if self.largest < 100 else self.draw.randint(2, 3)
        longest = round(self.largest ** (1 / rank) * 1.5) if self.largest >= 100 else 5
        return tuple(self.draw.randint(longest // 3, longest) for _ in range(rank))

    def dataset(self, shape):
        dtype = np.dtype(self.draw.choice(TYPES))
        values = self.numbers.integers(0 if dtype.kind in "ub" else -9, 2 if dtype.kind == "b" else 10, shape)
        if dtype.kind in "fc":
            values = values / 4 + (1j * self.numbers.integers(-5, 6, shape) if dtype.kind == "c" else 0)
        options = {}
        if shape and self.draw.random() < 0.5:
            options["chunks"] = tuple(self.draw.randint(extent // 8 + 1, extent) for extent in shape)
            options["compression"] = self.draw.choice([None, "lzf"])
        dataset = self.file.create_dataset(str(len(self.file)), data=np.array(values, dtype), **options)
        missing = False
        if dtype.kind in "iuf" and self.draw.random() < 0.3:
            dataset.attrs["_FillValue"] = dtype.type(2)
            missing = values == 2
        return Case(
            f"{{in.h5::{dataset.name}}}", np.array(values, bool if dtype.kind == "b" else None), missing
        )

    def partner(self, case, depth):
        """An operand that broadcasts with the case."""
        if self.draw.random() < 0.25:
            number = self.draw.choice([0, 1, 3, -2, 0.5, -1.25, 2j])
            return Case(f"({number})", np.array(number), False)
        shape = case.values.shape[self.draw.randint(0, case.values.ndim) * self.draw.randint(0, 1) :]
        other = self.dataset(tuple(1 if self.draw.random() < 0.25 else max(extent, 1) for extent in shape))
        return self.unary(other, depth) if self.draw.random() < 0.3 else other

    def condition(self, case):
        other = self.dataset(tuple(max(extent, 1) for extent in case.values.shape[-2:]))
        return Case(f"(real({other.text}) > 0)", other.numbers.real > 0, other.missing)

    def unary(self, x, _depth):
        v, t = x.numbers, x.text
        exact = {"-{}": -v, "real({})": v.real, "conj({})": v.conj()}
        if x.kind != "c":
            exact |= {"abs({})": abs(v), "clip({}, -1, 2)": np.clip(v, -1, 2)}
        if x.kind != "c" and not x.error:
            exact |= {"floor({})": v // 1, "round({})": np.round(v), "not {}": v == 0}
            exact |= {"astype({}, 'int64')": v.astype("i8"), "(-1 < {} <= 2)": (v > -1) & (v <= 2)}
        smooth = {
            "sqrt(abs({}) + 1)": np.sqrt(abs(v) + 1),
            "log(abs({}) + 1)": np.log(abs(v) + 1),
            "exp(-abs({}))": np.exp(-abs(v)),
            "sin(real({}))": np.sin(v.real),
            "imag({})": v.imag.astype(float),
        }
        form = self.draw.choice([*exact, *smooth, "isnan"])
        if form == "isnan":
            return Case(f"isnan({t})", x.missing, False)
        if form in exact:
            return Case(f"({form.format(t)})", exact[form], x.missing, x.error)
        return rounded(form.format(t), smooth[form], x.missing, x.error + EPSILON * x.size)

    def binary(self, a, depth):
        b = self.partner(a, depth)
        if self.draw.random() < 0.5:
            a, b = b, a
        x, y, missing, kinds = a.numbers, b.numbers, a.missing | b.missing, {a.kind, b.kind}
        error = a.error + b.error + EPSILON * (a.size + b.size) * bool(kinds & set("fc"))
        rules = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": None}
        if "c" not in kinds and not a.error and not b.error:
            rules |= {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "and": np.logical_and}
        if kinds <= set("ib"):
            rules |= {"//": operator.floordiv, "%": operator.mod, "&": operator.and_, "|": operator.or_}
        sign = self.draw.choice(list(rules))
        text = f"({a.text} {sign} {b.text})"
        if sign == "/":
            return rounded(
                f"({a.text} / (abs({b.text}) + 1))", x / (abs(y) + 1), missing, error * (a.size + 1)
            )
        if sign in ("//", "%"):
            return Case(text, rules[sign](x, np.where(y == 0, 1, y)), missing | (y == 0))
        if sign == "*":
            error *= a.size + b.size + 1
        return Case(text, rules[sign](x, y), missing, error if sign in "+-*" else 0)

    def choice(self, x, depth):
        condition = self.condition(x)
        if self.draw.random() < 0.5:
            missing = x.missing | condition.missing | condition.values
            return Case(f"mask({x.text}, {condition.text})", x.values, missing, x.error)
        y = self.partner(x, depth)
        values = np.where(condition.values, x.numbers, y.numbers)
        missing = condition.missing | np.where(condition.values, x.missing, y.missing)
        return Case(f"where({condition.text}, {x.text}, {y.text})", values, missing, x.error + y.error)

    def index(self, extent):
        if extent and self.draw.random() < 0.2:
            return str(self.draw.randint(-extent, extent - 1))
        step = self.draw.choice(["", "", 2, 3, -1, -2])
        start, stop = self.draw.randint(0, extent // 3), self.draw.randint(extent * 2 // 3 + 1, extent + 2)
        start, stop = (stop, start) if step in (-1, -2) else (start, stop)
        return f"{self.draw.choice(['', start])}:{self.draw.choice(['', stop])}:{step}"

    def subscript(self, x, _depth):
        parts = [self.index(extent) for extent in x.values.shape]
        if parts and x.values.size and self.draw.random() < 0.4:
            axis = self.draw.randrange(len(parts))
            extent = x.values.shape[axis]
            parts[axis] = str(
                [self.draw.randint(-extent, extent - 1) for _ in range(self.draw.randint(1, 5))]
            )
        if self.draw.random() < 0.3:
            first = self.draw.randint(0, len(parts))
            parts[first : self.draw.randint(first, len(parts))] = ["..."]
        if not parts or self.draw.random() < 0.3:
            parts.insert(self.draw.randint(0, len(parts)), "None")
        index = f"[{', '.join(parts)}]"
        return x.moved(x.text + index, lambda values: values[eval("np.s_" + index)])

    def rearrangement(self, x, _depth):
        shape, way = x.values.shape, self.draw.randrange(3)
        if way == 0 or not shape or not x.values.size:
            order = tuple(self.draw.sample(range(len(shape)), len(shape)))
            return x.moved(f"transpose({x.text}, {order})", lambda values: values.transpose(order))
        axis = self.draw.randrange(len(shape))
        if way == 1:
            part = self.draw.choice([n for n in range(1, 200) if np.prod(shape[axis:]) % n == 0])
            new = (*shape[:axis], *self.draw.sample([part, -1], 2))
            return x.moved(f"{x.text}.reshape{new}", lambda values: values.reshape(new))
        length = self.draw.randint(1, shape[axis])
        hop = self.draw.randint(length // 2 + 1, length + 1)
        indices = np.arange(0, shape[axis] - length + 1, hop)[:, None] + np.arange(length)
        return x.moved(
            f"frames({x.text}, {length}, {hop}, axis={axis})", lambda values: values.take(indices, axis)
        )

    def reduction(self, x, _depth):
        if not x.values.size:
            return x
        axes = tuple(
            self.draw.sample(
                range(x.values.ndim),
                self.draw.randint(min(x.values.ndim, 1), x.values.ndim // 2 + (x.values.ndim > 0)),
            )
        )
        name = self.draw.choice(["sum", "mean"] + ["min", "max"] * (x.kind != "c"))
        keeps = self.draw.random() < 0.5
        masked = np.ma.array(x.numbers[None], mask=x.missing[None])
        result = getattr(masked, name)(tuple(axis + 1 for axis in axes), keepdims=keeps)
        terms = x.values.size // result.size if name == "sum" else 1
        text = f"{name}({x.text}, axis={axes}, keepdims={keeps})"
        case = Case(text, result.data[0], np.ma.getmaskarray(result)[0], x.error * terms)
        case = rounded(text, case.values, case.missing, case.error) if name == "mean" else case
        if not keeps or self.draw.random() < 0.5:
            return case
        text = f"(let x = {x.text}; x - {name}(x, axis={axes}, keepdims=True))"
        error = x.error + case.error + EPSILON * (x.size + case.size) * (case.kind in "fc")
        return Case(text, x.numbers - case.values, x.missing | case.missing, error)

    def expression(self):
        case = self.dataset(self.shape())
        steps = (
            self.unary,
            self.binary,
            self.binary,
            self.choice,
            self.subscript,
            self.rearrangement,
            self.reduction,
        )
        for depth in range(self.draw.randint(1, 6)):
            case = self.draw.choice(steps)(case, depth)
        return case


class RandomExpressions(CliCase):
    def export(self, expression, *options):
        self.succeed("export", "=" + expression, "-o", "out.npy", "--force", *options)

    def check(self, seed, largest, *options):
        with h5py.File("in.h5", "w") as file:
            case = Generator(seed, file, largest).expression()
        with self.subTest(seed=seed, expression=case.text):
            self.export(case.text, *options)
            found = np.load("out.npy")
            self.assertEqual(found.shape, case.values.shape)
            np.testing.assert_array_equal(np.isnan(found), case.missing)
            np.testing.assert_allclose(
                np.nan_to_num(found.astype(complex)), case.values, rtol=0, atol=case.error
            )
            if not case.missing.any():
                self.assertEqual(found.dtype.kind.replace("u", "i"), case.kind.replace("b", "i"))
            if largest > 100 and case.kind != "c" and not case.missing.all():
                (total,) = self.sum("=" + case.text, *options)
                self.assertAlmostEqual(total, case.values.sum(), delta=case.error * found.size)

    def test_small_arrays_agree_with_numpy(self):
        for seed in SEEDS:
            self.check(seed, 10)

    def test_arrays_of_many_tiles_agree_with_numpy_within_a_tiny_budget(self):
        for seed in SEEDS[::8]:
            self.check(seed, 400_000, *["--memory=1M"] * (seed % 16 == 0))


class RandomExpressionsOnGpu(OnGpu, RandomExpressions):
    def export(self, expression, *options):
        self.compute(expression, *options)
        self.succeed("export", "out.h5::/r", "-o", "out.npy", "--force")


if __name__ == "__main__":
    unittest.main()

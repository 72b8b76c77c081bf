"""Inputs of every kind can be varied: into others of their own kind, and alike in every process."""

import array
import collections
import dataclasses
import datetime
import decimal
import pickle
import sys

import numpy as np
import pandas
import pytest
import scipy.sparse
import torch
from driving import ROOT

sys.path.append(str(ROOT / "backends/callables"))
from arguments import pickled
from varying import variations_of, varied

RANDOM = np.random.default_rng(0)
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Config:
    size: int
    rate: float


class Node:
    def __init__(self):
        self.values, self.links = RANDOM.random(5), [self, self]


def frame():
    columns = {
        "a": RANDOM.random(9),
        "b": np.arange(9),
        "c": list("abcdefghi"),
        "d": pandas.array([1, None, 2] * 3),
    }
    return pandas.DataFrame(columns | {"e": pandas.Categorical(list("xyz") * 3)})


INPUTS = {
    "floats": RANDOM.random((4, 9)),
    "halves": RANDOM.random(50).astype(np.float16),
    "complex": RANDOM.random(50) * 1j,
    "pixels": RANDOM.integers(0, 256, (9, 9), np.uint8),
    "extreme integers": np.int8([-128, 127, 5, 0] * 9),
    "zeros": np.zeros(9),
    "booleans": RANDOM.random(50) < 0.5,
    "NaN": np.array([1, np.nan, np.inf, 2, 3] * 4),
    "broadcast": np.broadcast_to(RANDOM.random(9), (3, 9)),
    "dates": np.arange("2020-01", "2022-01", dtype="datetime64[M]"),
    "records": np.array([(n, n / 2) for n in range(20)], "i4,f8"),
    "words": np.array(list("abcdefghij")),
    "masked": np.ma.masked_greater(RANDOM.random(20), 0.7),
    "sparse": scipy.sparse.random_array((20, 20), density=0.3, format="csr", rng=0),
    "frame": frame(),
    "series": frame()["a"],
    "index": pandas.Index(RANDOM.permutation(50)),
    "range index": pandas.RangeIndex(50),
    "tensor": torch.rand(9, 9).T,
    "bfloat16": torch.rand(20).bfloat16().requires_grad_(),
    "module": torch.nn.Linear(4, 4),
    "list": RANDOM.random(20).tolist(),
    "NumPy's numbers": list(RANDOM.random(20)),
    "huge integers": [3**n for n in range(60)],
    "lists": RANDOM.random((5, 5)).tolist(),
    "arrays": list(RANDOM.random((5, 5))),
    "points": [Point(n, -n) for n in range(20)],
    "dicts": [{"id": n} for n in range(20)],
    "dict": {f"key{n}": n * n for n in range(20)},
    "set": {f"word{n}" for n in range(40)},
    "deque": collections.deque(range(20)),
    "range": range(3, 300, 7),
    "array": array.array("d", range(20)),
    "text": "naïve words " * 40,
    "bytes": bytes(range(256)) * 2,
    "sentence": "the quick brown fox",
    "decimals": [decimal.Decimal(n) / 7 for n in range(20)],
    "days": [datetime.date(2020, 1, day) for day in range(1, 21)],
    "config": Config(1000, 0.5),
    "pair": (640, 480),
    "cycle": Node(),
    "integer": 30,
    "zero": 0,
    "float": 0.25,
}


def content(value):
    """A tensor pickles its address too."""
    if isinstance(value, torch.nn.Module):
        value = value.weight
    return repr(value.tolist()) if isinstance(value, torch.Tensor) else pickle.dumps(value)


@pytest.mark.parametrize("name", INPUTS)
def test_each_timed_variation_is_new(name):
    stored = pickled((INPUTS[name],))
    made = {each: varied(stored, *each)[0] for each in variations_of(stored)}
    timed = [
        value
        for (kind, _), value in made.items()
        if kind in ("original", "resampled", "rescaled", "settings")
    ]

    assert len({content(value) for value in timed}) >= 5
    assert all(isinstance(INPUTS[name], type(value)) for value in timed)
    assert all(content(varied(stored, *each)[0]) == content(value) for each, value in made.items())


def test_what_is_sorted_stays_sorted_and_what_is_paired_stays_paired():
    x = RANDOM.integers(0, 1000, 200)
    stored = pickled((np.sort(x), [f"{n}" for n in x], [f"{n}!" for n in x]))
    for step in range(1, 6):
        ordered, left, right = varied(stored, "resampled", step)
        assert (np.diff(ordered) >= 0).all()
        assert [word + "!" for word in left] == right


@pytest.mark.parametrize("text", ["out", "localhost", "my file", "/a/b c d", "a b c.txt", "http://x y z"])
def test_text_that_may_name_something_is_left_as_it_is(text):
    stored = pickled((text, ("host", 8000)))
    assert {varied(stored, *each) for each in variations_of(stored) if each[0] != "word"} == {
        (text, ("host", 8000))
    }


@pytest.mark.parametrize("value", [["cp", "a", "b"], {"from": "a", "to": "b", "mode": "w"}])
def test_a_few_strings_keep_their_places(value):
    stored = pickled((value, np.arange(9)))
    assert all(varied(stored, *each)[0] == value for each in variations_of(stored))

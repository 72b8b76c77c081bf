"""Small models and data for the tests of lower precisions."""

import numpy as np
from graphs import normal, save

CLASSES = 6


def cnn(folder, name="cnn.onnx", second=None):
    text = f"""(float[N, 3, 8, 8] x) => (float[N, {CLASSES}] logits) {{
        [first] a = Conv<pads = [1, 1, 1, 1]>(x, w1)
        b = Relu(a)
        [second] c = Conv(b, w2)
        d = Relu(c)
        e = Flatten(d)
        [third] logits = Gemm<transB = 1>(e, w3, bias)
    }}"""
    second = normal(8, 8, 3, 3, seed=2) if second is None else second
    third = normal(288, CLASSES, seed=3)
    return save(
        folder / name,
        text,
        w1=normal(8, 3, 3, 3, seed=1) / 5,
        w2=second / 8,
        w3=(third - third.mean(0)).T / 2,
        bias=normal(CLASSES),
    )


def pictures(folder, count=400, name="x.npy", seed=0):
    np.save(folder / name, normal(count, 3, 8, 8, seed=seed))
    return name


def fragile(folder, samples=120):
    """Its second layer has weights of 1,000 that meet only zeros, and round its others to 0 in int8."""
    text = """(float[N, 16] x) => (float[N, 16] y) {
        [one] a = MatMul(x, w1)
        b = Relu(a)
        [two] c = MatMul(b, w2)
        d = Tanh(c)
        [three] y = MatMul(d, w3)
    }"""
    first, second = normal(16, 16, seed=1) / 4, normal(16, 16, seed=2) / 4
    first[:, 0], second[0] = 0, 1000
    np.save(folder / "x.npy", normal(samples, 16))
    return save(folder / "fragile.onnx", text, w1=first, w2=second, w3=normal(16, 16, seed=3) / 4)


def by_name(outcome):
    return {row["name"]: row for row in outcome.rows}


def lopsided(folder, channels=8):
    """One channel between its convolutions is 300 times the others, which then round to 0 in int8."""
    text = """(float[N, 4, 8, 8] x) => (float[N, 8, 8, 8] y) {
        [first] a = Conv<pads = [1, 1, 1, 1]>(x, w1, b1)
        b = Relu(a)
        [second] y = Conv(b, w2)
    }"""
    first, bias = normal(channels, 4, 3, 3, seed=1) / 6, normal(channels, seed=2) / 4
    second = normal(8, channels, 1, 1, seed=3) / channels**0.5
    first[0], bias[0], second[:, 0] = first[0] * 300, bias[0] * 300, second[:, 0] / 300
    np.save(folder / "x.npy", normal(400, 4, 8, 8))
    return save(folder / "lopsided.onnx", text, w1=first, b1=bias, w2=second)

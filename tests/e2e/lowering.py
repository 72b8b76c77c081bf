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

"""Data and labels in every form give what the clean file gives.

The model's scores are its inputs, so the loss shows exactly which values reached it with which label.
"""

import gzip
import struct

import numpy as np
import pytest
from graphs import normal, save, vectors
from onnx import numpy_helper

X = np.random.default_rng(0).integers(0, 9, (12, 6)).astype(np.float32)
# Most are right, since labels that a model does not beat chance on are inconclusive.
LABELS = X.argmax(1)
LABELS[-1] = min(set(range(6)) - set(LABELS))
LOSS = np.mean(np.log(np.exp(X).sum(1)) - X[np.arange(12), LABELS])


@pytest.fixture
def model(tmp_path):
    np.save(tmp_path / "x.npy", X)
    np.save(tmp_path / "y.npy", LABELS)
    return save(tmp_path / "m.onnx", "(float[N, 6] x) => (float[N, 6] scores) { scores = Identity(x) }")


def score(bakeoff, model, data="x.npy", labels="y.npy", *flags):
    return bakeoff.run(
        model, "--data", data, "--labels", labels, "--batch=5", *flags, backends=["onnxruntime"]
    )


def assert_scored(outcome):
    accuracy = outcome.agreed().rows[0]["accuracy"]
    assert accuracy["loss"] == pytest.approx(LOSS)
    assert (accuracy["top1"], accuracy["samples"]) == (np.mean(X.argmax(1) == LABELS), 12)


def idx(array):
    return (
        struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.astype(np.uint8).tobytes()
    )


def pb(array):
    return numpy_helper.from_array(array, "some old name").SerializeToString()


def saved(function, *arrays, **named):
    def write(path):
        with path.open("wb") as file:
            function(file, *arrays, **named)

    return write


def folder_of(suffix, write):
    def write_all(path):
        path.mkdir()
        (path / ".DS_Store").write_bytes(b"\0\0\0\1Bud1")
        (path / "README.txt").write_text("Twelve samples")
        for index, sample in enumerate(X):
            write(sample)(path / f"{index + 1}{suffix}")

    return write_all


def holding(content):
    return lambda path: path.write_bytes(content)


def table(delimiter, spell):
    return "".join(delimiter.join(map(spell, row)) + "\r\n" for row in X)


FORMS = {
    "clean.npy": saved(np.save, X),
    "fortran.npy": saved(np.save, np.asfortranarray(X)),
    "big-endian.npy": saved(np.save, X.astype(">f4")),
    "double.npy": saved(np.save, X.astype(np.float64)),
    "named.npz": saved(np.savez, x=X),
    "compressed.npz": saved(np.savez_compressed, X),
    "images-idx3-ubyte": holding(idx(X.reshape(12, 2, 3))),
    "images-idx3-ubyte.gz": holding(gzip.compress(idx(X))),
    "all.pb": holding(pb(X)),
    "npy-files": folder_of(".npy", lambda sample: saved(np.save, sample)),
    "npz-files": folder_of(".NPZ", lambda sample: saved(np.savez, x=sample[None])),
    "pb-files": folder_of(".pb", lambda sample: holding(pb(sample))),
    "plain.csv": holding(table(",", str).encode()),
    "excel.csv": holding(
        ("Scores\r\n\r\na;b;c;d;e;f\r\n" + table(";", lambda v: f"{v:.1f}".replace(".", ","))).encode(
            "utf-8-sig"
        )
    ),
    "unicode.txt": holding(table("\t", str).encode("utf-16")),
    "savetxt.txt": saved(np.savetxt, X, header="a b c d e f"),
}


@pytest.mark.parametrize("name", FORMS)
def test_data(bakeoff, model, tmp_path, name):
    FORMS[name](tmp_path / name)
    outcome = score(bakeoff, model, name)

    assert_scored(outcome)
    assert ("were cast" in outcome.stdout) == ("double" in name or "idx" in name)


LABEL_FORMS = {
    "column.npy": saved(np.save, LABELS[:, None].astype(np.float32)),
    "one-hot.npy": saved(np.save, np.eye(6)[LABELS]),
    "labels-idx1-ubyte.gz": holding(gzip.compress(idx(LABELS))),
    "lines.txt": holding("\n".join(map(str, LABELS)).encode()),
    "excel.csv": holding(
        ("Truth\r\n\r\nID;LABEL\r\n" + "".join(f"{i};{c}\r\n" for i, c in enumerate(LABELS))).encode(
            "utf-8-sig"
        )
    ),
}


@pytest.mark.parametrize("name", LABEL_FORMS)
def test_labels(bakeoff, model, tmp_path, name):
    LABEL_FORMS[name](tmp_path / name)
    assert_scored(score(bakeoff, model, labels=name))


def class_folders(root, names):
    for index, (sample, label) in enumerate(zip(X, LABELS, strict=True)):
        (root / names[label]).mkdir(parents=True, exist_ok=True)
        np.save(root / names[label] / f"{index}.npy", sample)
    (root / ".DS_Store").write_bytes(b"\0")
    return root


@pytest.mark.parametrize("names", ["012345", "abcdef"])
def test_a_folder_for_each_class_holds_samples_and_labels(bakeoff, model, tmp_path, names):
    folder = class_folders(tmp_path / "set", names)
    assert_scored(bakeoff.run(model, "--labels", folder, backends=["onnxruntime"]))


def test_class_names_give_folders_and_words_their_numbers(bakeoff, model, tmp_path):
    ids = [f"n{9 - number}" for number in range(6)]
    (tmp_path / "names.txt").write_text(
        "".join(f"{id} animal, beast\r\n" for id in ids), encoding="utf-8-sig"
    )
    (tmp_path / "words.txt").write_text("\n".join(ids[label] for label in LABELS))
    folder = class_folders(tmp_path / "set", ids)

    assert_scored(score(bakeoff, model, folder, folder, "--class-names=names.txt"))
    assert_scored(score(bakeoff, model, "x.npy", "words.txt", "--class-names=names.txt"))
    score(bakeoff, model, labels="words.txt").refused("--class-names")
    (folder / "n9").rename(folder / "n3")
    score(bakeoff, model, folder, folder, "--class-names=names.txt").refused('"n3"', "no line")


def test_labels_that_do_not_fit_are_refused(bakeoff, model, tmp_path):
    np.save(tmp_path / "short.npy", LABELS[:11])
    np.save(tmp_path / "other.npy", np.arange(12))

    score(bakeoff, model, labels="short.npy").refused("11 labels for 12 samples")
    score(bakeoff, model, labels="other.npy").refused("classes are 0 to 5")
    bakeoff.run(model, "--labels=y.npy").refused("needs --data")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(idx(X))[:-20], "cut off"),
        (idx(X)[:-1], "cut off"),
        (b"PK\3\4", "damaged"),
        (b"\0\1\2", "neither"),
        (b"1,2\n3,4", "2 columns"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,  # gzip holds the time.
)
def test_a_damaged_file_is_refused_before_the_race(bakeoff, model, tmp_path, content, words):
    (tmp_path / "data").write_bytes(content)
    bakeoff.run(model, "--data=data").refused("data", words)


def test_a_lossy_cast_to_integers_is_an_error(bakeoff, tmp_path):
    np.save(tmp_path / "x.npy", [[1.0], [2.5]])
    bakeoff.run(
        save(tmp_path / "m.onnx", "(int64[N, 1] x) => (int64[N, 1] y) { y = Neg(x) }"), "--data=x.npy"
    ).refused("cannot hold")


def test_a_table_feeds_a_model_with_one_input_a_column(bakeoff, tmp_path):
    text = """(string[N, 1] town, float[N, 1] age) => (int64[N, 1] label) {
        code = ai.onnx.ml.LabelEncoder<keys_strings = ["Oslo", "Köln"], values_floats = [100.0, 200.0]>(town)
        sum = Add(code, age)
        label = Cast<to = 7>(sum)
    }"""
    (tmp_path / "t.csv").write_text("Age;Label;Town\n1,5;101;Oslo\n2,5;202;Köln\n3;103;OSLO\n4;104;Oslo\n")
    outcome = score(bakeoff, save(tmp_path / "m.onnx", text), "t.csv", "t.csv").agreed()

    assert outcome.rows[0]["accuracy"]["top1"] == 0.75
    assert '"OSLO", which the model does not know; it knows "Oslo"' in outcome.stdout


def test_a_folder_of_test_data_sets_is_checked_whole(bakeoff, double, tmp_path):
    (tmp_path / "sets").mkdir()
    for index, factor in enumerate([2, 2, 3]):
        x = normal(1, 4, seed=index)
        vectors(tmp_path / f"sets/test_data_set_{index}", [x], [factor * x])
        assert bakeoff.run(double, "--data=sets", backends=["onnxruntime"]).code == (factor == 3)


def test_data_larger_than_memory_streams(bakeoff, model, tmp_path):
    huge = np.lib.format.open_memmap(tmp_path / "huge.npy", "w+", np.float32, (10**10, 6))
    huge[:12] = X
    del huge
    bakeoff.run(model, "--data=huge.npy", backends=["onnxruntime"]).agreed()
    (tmp_path / "huge.npy").unlink()


class Trap:
    def __reduce__(self):
        return open, ("sprung", "w")


def test_an_object_array_is_loaded_only_when_trusted(bakeoff, model, tmp_path):
    np.save(tmp_path / "trap.npy", np.array([Trap()]))
    np.save(tmp_path / "objects.npy", X.astype(object))

    score(bakeoff, model, "trap.npy").refused("--trust-pickle")
    assert not (tmp_path / "sprung").exists()
    assert_scored(score(bakeoff, model, "objects.npy", "y.npy", "--trust-pickle"))

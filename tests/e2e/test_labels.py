"""Labels meet the output and the classes that their author meant, or the run says why it cannot tell."""

import json

import numpy as np
import onnx
import pytest
from graphs import graph, normal, save
from shipping import evaluate

pytestmark = pytest.mark.quick
ORT = ["onnxruntime"]
CLASSES = np.arange(120) % 3


def perfect(bakeoff, classes=3, shift=0, **metadata):
    """Writes samples of CLASSES, and a model whose answer to each is its class plus `shift`."""
    np.save(bakeoff.folder / "x.npy", np.eye(3, dtype=np.float32)[CLASSES] + normal(120, 3) / 20)
    model = graph(
        f"(float[N, 3] x) => (float[N, {classes}] y) {{ y = MatMul(x, w) }}",
        w=9 * np.eye(3, classes, shift, dtype=np.float32),
    )
    onnx.helper.set_model_props(model, metadata)
    onnx.save(model, bakeoff.folder / "m.onnx")


def score(bakeoff, labels, *flags):
    (bakeoff.folder / "labels.txt").write_text("".join(f"{label}\r\n" for label in labels))
    return bakeoff.run("m.onnx", "--data=x.npy", "--labels=labels.txt", *flags, backends=ORT)


def top1(outcome):
    return outcome.agreed().rows[0]["accuracy"]["top1"]


@pytest.mark.parametrize(("features", "answer"), [("embedding", "logits"), ("a", "b")])
def test_the_scored_output_is_the_answer_and_not_the_first(bakeoff, features, answer):
    first, second, x = normal(16, 32), normal(32, 10, seed=1), normal(200, 16, seed=2)
    save(
        bakeoff.folder / "m.onnx",
        f"""(float[N, 16] x) => (float[N, 32] {features}, float[N, 10] {answer}) {{
            h = MatMul(x, u) {features} = Relu(h) {answer} = MatMul({features}, v) }}""",
        u=first,
        v=second,
    )
    np.save(bakeoff.folder / "x.npy", x)
    labels = (np.maximum(x @ first, 0) @ second).argmax(1)

    outcome = score(bakeoff, labels)
    assert top1(outcome) == 1
    assert f'The labels score output "{answer}"' in outcome.said
    assert score(bakeoff, labels, f"--output={features}").code == 3
    score(bakeoff, labels, "--output=other").refused('no output "other"', f'"{answer}"')


@pytest.mark.parametrize(
    ("model", "labels", "said"),
    [
        ({"classes": 4, "shift": 1}, CLASSES, "the label plus 1"),
        ({}, CLASSES + 1, "the label less 1"),
        ({}, np.array([-1, 5, 70])[CLASSES], "in rising order"),
    ],
)
def test_a_common_numbering_that_scores_far_better_is_taken_and_named(bakeoff, model, labels, said):
    perfect(bakeoff, **model)
    outcome = score(bakeoff, labels)
    assert top1(outcome) == 1
    assert said in outcome.said


def test_class_names_may_leave_out_the_background(bakeoff):
    perfect(bakeoff, classes=4, shift=1)
    (bakeoff.folder / "names.txt").write_text("pear\napple\nfig\n")
    assert top1(score(bakeoff, np.array(["pear", "apple", "fig"])[CLASSES], "--class-names=names.txt")) == 1


@pytest.mark.parametrize(("shift", "first"), [(1, 1), (1, 0), (0, 0)])
def test_a_list_with_one_name_too_few_names_each_class_rightly(bakeoff, shift, first):
    perfect(bakeoff, classes=4, shift=shift)
    (bakeoff.folder / "names.txt").write_text("pear\napple\nfig\n")

    score(bakeoff, CLASSES + first, "--class-names=names.txt", "--out=made").agreed()

    assert evaluate(bakeoff.folder / "made", "Predictor()(np.float32([1, 0, 0]))")["name"] == "pear"


def test_folders_named_by_number_leave_the_models_names_in_place(bakeoff):
    perfect(bakeoff, names=repr({0: "pear", 1: "apple", 2: "fig"}))
    for index, sample in enumerate(np.load(bakeoff.folder / "x.npy")[:30]):
        (folder := bakeoff.folder / f"classes/{CLASSES[index]}").mkdir(parents=True, exist_ok=True)
        np.save(folder / f"{index}.npy", sample)

    bakeoff.run("m.onnx", "--labels=classes", "--out=made", backends=ORT).agreed()

    assert evaluate(bakeoff.folder / "made", "Predictor()(np.float32([1, 0, 0]))")["name"] == "pear"


@pytest.mark.parametrize("where", ["config", "metadata"])
def test_words_are_numbered_as_the_model_says_in_any_letter_case(bakeoff, where):
    names = {0: "PEAR", 1: "APPLE", 2: "FIG"}
    perfect(bakeoff, **({"names": repr(names)} if where == "metadata" else {}))
    if where == "config":
        (bakeoff.folder / "config.json").write_text(json.dumps({"id2label": names}))
    assert top1(score(bakeoff, np.array(["pear", "Apple", "fig"])[CLASSES])) == 1


@pytest.mark.empty_cache
def test_words_in_no_known_order_are_refused_before_any_conversion_and_the_advice_works(bakeoff):
    perfect(bakeoff)
    words = np.array(["pear", "apple", "fig"])[CLASSES]

    score(bakeoff, words, "--precision=int8").refused("--class-names")
    assert not list(bakeoff.cache.glob("artifacts/*"))

    (bakeoff.folder / "names.txt").write_text("pear\napple\nfig\n")
    assert top1(score(bakeoff, words, "--class-names=names.txt")) == 1


@pytest.mark.parametrize(("last", "kind"), [("Sigmoid", "probability"), ("Identity", "logit")])
def test_a_lone_score_is_a_choice_between_two_classes(bakeoff, last, kind):
    x, w = normal(200, 8), normal(8, 1, seed=1) / 4
    save(
        bakeoff.folder / "m.onnx",
        f"(float[N, 8] x) => (float[N, 1] p) {{ z = MatMul(x, w) p = {last}(z) }}",
        w=w,
    )
    np.save(bakeoff.folder / "x.npy", x)
    outcome = score(bakeoff, (x @ w > 0).ravel().astype(int))
    assert top1(outcome) == 1
    assert f"is one {kind}" in outcome.said


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.random.default_rng(0).permutation(CLASSES), "does not clearly beat chance"),
        (np.array([0, 2, 1])[CLASSES], "does not clearly beat chance|numbers its classes otherwise"),
    ],
    ids=["shuffled", "two classes traded"],
)
def test_an_accuracy_that_is_not_the_models_is_inconclusive(bakeoff, labels, cause):
    perfect(bakeoff)
    outcome = score(bakeoff, labels)
    assert outcome.code == 3
    assert any(words in outcome.said for words in cause.split("|")), outcome.stdout
    assert "Ship " not in outcome.stdout


def test_int8_that_loses_a_rare_class_fails_with_labels_too(bakeoff):
    # The first feature is large and does not matter. The second is small, and marks one sample in 125.
    labels = (np.arange(4000) % 125 == 0).astype(int)
    x = normal(4000, 16) / 20
    x[:, 0] = np.random.default_rng(0).uniform(0, 2000, 4000)
    x[:, 1] += labels
    w = np.zeros((16, 2), np.float32)
    w[1] = [-8, 8]
    save(
        bakeoff.folder / "m.onnx",
        "(float[N, 16] x) => (float[N, 2] logits) { logits = Gemm(x, w, b) }",
        w=w,
        b=np.float32([4, -4]),
    )
    np.save(bakeoff.folder / "x.npy", x)

    for flags in ([], ["--max-accuracy-drop=3"]):
        outcome = score(bakeoff, labels, "--precision=fp32,int8", *flags)
        assert outcome.column("status") == ["ok", "mismatch"]
        assert outcome.rows[1]["accuracy"]["top1"] > 0.99
        assert "gets 0 of the" in outcome.rows[1]["reason"]


def test_a_table_of_paths_is_joined_by_the_whole_path(bakeoff):
    perfect(bakeoff)
    rows = []
    for place, sample in enumerate(np.load(bakeoff.folder / "x.npy")):
        path = bakeoff.folder / "samples" / ["red", "green", "blue"][place % 3] / f"{place // 3}.npy"
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, sample)
        rows.append(f"{path.parent.name}/{path.name},{place % 3}\n")

    def run(rows):
        (bakeoff.folder / "labels.csv").write_text("file,label\n" + "".join(rows))
        return bakeoff.run("m.onnx", "--data=samples", "--labels=labels.csv", backends=ORT)

    assert top1(run(sorted(rows, reverse=True))) == 1
    run([rows[0].replace("red/", "pink/"), *rows[1:]]).refused("119 of the 120")

"""Classifiers, segmenters, rankers and the user's own metric, against SciPy and scikit-learn."""

import json

import numpy as np
import pytest
from detecting import SIDE, grey_photos, lookup_model
from graphs import normal, save
from lowering import fragile
from PIL import Image
from scipy import special, stats
from sklearn import metrics

ORT = ["onnxruntime"]
PHOTOS = ["--data=photos", "--preset=raw", "--fit=stretch"]


def table_model(folder, name, values, output="logits", is_int8=False, last="Identity"):
    """Its answer to sample k of x.npy is row k of `values`."""
    shape = ", ".join(map(str, ["N", *values.shape[1:]]))
    text = f"""(int64[N] x) => (float[{shape}] {output}) {{
        wide = Cast<to = 1>(zero)
        nothing = ReduceSum<keepdims = 0>(wide)
        rows = Gather(table, x)
        sum = Add(rows, nothing)
        {output} = {last}(sum)
    }}"""
    np.save(folder / "x.npy", np.arange(len(values)))
    zero = np.zeros((1, 1), np.int8 if is_int8 else np.int32)
    return save(folder / name, text, table=values.astype(np.float32), zero=zero)


def race_tables(bakeoff, tables, *flags, **options):
    models = [
        table_model(bakeoff.folder, f"{index}.onnx", values, is_int8=index > 0, **options)
        for index, values in enumerate(tables)
    ]
    return bakeoff.run(*models, "--data=x.npy", *flags, backends=ORT)


def task_of(row):
    return row["agreement"]["outputs"][0]["task"]


def divergences(before, after):
    return stats.entropy(special.softmax(before, 1), special.softmax(after, 1), axis=1)


def test_a_classifier_is_judged_by_its_kl_and_takes_more_samples_near_the_limit(bakeoff):
    logits, noise = 4 * normal(900, 10), normal(900, 10, seed=1)
    tables = [logits, logits + noise / 10 + 30, logits + 0.5 * noise, logits + 2 * noise]

    outcome = race_tables(bakeoff, tables, "--batch=16")

    assert outcome.column("status") == ["ok", "ok", "ok", "mismatch"], outcome.stdout
    assert [task_of(row)["samples"] for row in outcome.rows[1:]][1] == 768
    for row, values in zip(outcome.rows[1:], tables[1:], strict=True):
        own = divergences(logits, values)[: task_of(row)["samples"]]
        figure = task_of(row)["figures"][0]
        assert row["agreement"]["kl"] == figure["value"] == pytest.approx(own.mean(), rel=1e-3)
        interval = stats.t.interval(0.95, len(own) - 1, own.mean(), stats.sem(own))
        assert (figure["low"], figure["high"]) == pytest.approx(interval, rel=1e-3)
    assert 'The task is "classifier", from output "logits", because of its name' in outcome.said
    assert race_tables(bakeoff, tables[::3], "--batch=16", "--max-kl=2").code == 0


def test_recall_by_class_is_scikit_learns(bakeoff):
    logits = 4 * normal(300, 7)
    labels = (logits + 2 * normal(300, 7, seed=1)).argmax(1)
    np.save(bakeoff.folder / "y.npy", labels)

    accuracy = race_tables(bakeoff, [logits], "--labels=y.npy", "--batch=7").agreed().rows[0]["accuracy"]

    right = logits.argmax(1) == labels
    assert (
        (accuracy["metric"], accuracy["value"])
        == ("top1", accuracy["top1"])
        == ("top1", pytest.approx(right.mean()))
    )
    assert (accuracy["low"], accuracy["high"]) == pytest.approx(
        stats.binomtest(right.sum(), 300).proportion_ci(method="wilson")
    )
    recalls = metrics.recall_score(labels, logits.argmax(1), average=None)
    assert [each["value"] for each in accuracy["classes"]] == pytest.approx(recalls)
    assert accuracy["top5"] == pytest.approx(metrics.top_k_accuracy_score(labels, logits, k=5))
    assert accuracy["loss"] == pytest.approx(metrics.log_loss(labels, special.softmax(logits, 1)), rel=1e-4)


@pytest.mark.parametrize("form", ["array", "columns", "lists"])
def test_several_labels_a_sample_give_f1_and_a_kl_of_each(bakeoff, form):
    logits, names = 4 * normal(240, 3), ["red", "round", "ripe"]
    labels, near = logits + 2 * normal(240, 3, seed=1) > 0, logits + normal(240, 3, seed=2) / 10
    np.save(bakeoff.folder / "array", labels)
    (bakeoff.folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(names))}))
    lines = {
        "columns": ["ripe,round,red", *(",".join(map(str, row[::-1] * 1)) for row in labels)],
        "lists": ["id,label", *(f"{k},{'|'.join(np.array(names)[row])}" for k, row in enumerate(labels))],
    }
    (bakeoff.folder / "y.csv").write_text("\n".join(lines.get(form, [])))
    flag = "--labels=array.npy" if form == "array" else "--labels=y.csv"

    rows = race_tables(bakeoff, [logits, near], flag, "--batch=8", last="Sigmoid").answered().rows

    accuracy = rows[1]["accuracy"]
    assert accuracy["value"] == pytest.approx(metrics.f1_score(labels, near > 0, average="micro"))
    assert {each["name"]: each["value"] for each in accuracy["classes"]} == pytest.approx(
        dict(zip(names, metrics.recall_score(labels, near > 0, average=None), strict=True))
    )
    pairs = [np.stack([0 * each.ravel(), each.ravel()], 1) for each in (logits, near)]
    assert rows[1]["agreement"]["kl"] == pytest.approx(3 * divergences(*pairs).mean(), rel=1e-2)


@pytest.mark.parametrize("shape", [[192, 1], [1, 192, 1], [96, 2]])
def test_a_map_of_probabilities_has_no_top_answers(bakeoff, shape):
    text = f"(float[1, 3, 8, 8] x) => (float{shape} y) {{ flat = Reshape(x, s) y = Sigmoid(flat) }}"
    outcome = bakeoff.run(save(bakeoff.folder / "m.onnx", text, s=shape)).agreed()
    assert "top answers" not in outcome.stdout and 'The task is "other"' in outcome.said


def test_a_rankers_order_and_rank_correlation_are_scipys(bakeoff):
    scores = normal(200, 1)
    labels = np.round(2 * (scores + normal(200, 1, seed=1))) / 2
    tables = [scores, 3 * scores + normal(200, 1, seed=2) / 20, scores + normal(200, 1, seed=2)]
    (bakeoff.folder / "y.csv").write_text(
        "id,score\n" + "".join(f"{k},{v}\n" for k, v in enumerate(labels[:, 0]))
    )

    outcome = race_tables(bakeoff, tables, "--task=ranker", "--labels=y.csv")

    assert outcome.column("status") == ["ok", "ok", "mismatch"], outcome.stdout
    for row, own in zip(outcome.rows[1:], tables[1:], strict=True):
        assert row["accuracy"]["value"] == pytest.approx(stats.spearmanr(own, labels).statistic)
        order = (1 + stats.kendalltau(scores, own).statistic) / 2
        assert task_of(row)["figures"][0]["value"] == pytest.approx(order)


def test_an_embeddings_neighbours_are_scikit_learns(bakeoff):
    from sklearn.neighbors import NearestNeighbors

    tables = [normal(120, 16), normal(120, 16) + normal(120, 16, seed=1) / 25]

    row = race_tables(bakeoff, tables, output="embedding").agreed().rows[1]

    before, after = (
        NearestNeighbors(n_neighbors=10, metric="cosine").fit(each).kneighbors()[1] for each in tables
    )
    kept = np.mean([len(set(one) & set(other)) / 10 for one, other in zip(before, after, strict=True)])
    cosine = metrics.pairwise.cosine_similarity(*tables).diagonal().mean()
    assert [each["value"] for each in task_of(row)["figures"][::2]] == pytest.approx(
        [cosine, kept]
    ) and kept < 1


def test_the_users_metric_scores_and_decides(bakeoff):
    values = normal(100, 2, 3)
    targets = values + normal(100, 2, 3, seed=1)
    np.save(bakeoff.folder / "y.npy", targets)
    script = bakeoff.folder / "metric.py"
    script.write_text(
        "LOWER_IS_BETTER = True\ndef score(outputs, label):\n    return abs(outputs[0] - label).mean()"
    )
    tables, flags = (
        [values, (values + targets) / 2, 2 * values - targets],
        ["--labels=y.npy", "--metric=metric.py"],
    )

    outcome = race_tables(bakeoff, tables, *flags, "--batch=3", output="y")

    assert (
        outcome.column("status") == ["ok", "ok", "mismatch"]
        and outcome.rows[1]["agreement"]["verdict"] == "pass"
    )
    assert [row["accuracy"]["value"] for row in outcome.rows] == pytest.approx(
        [abs(each - targets).mean() for each in tables]
    )
    script.write_text("def score(outputs, label):\n    return outputs[0].argmax() == 'cat'")
    blind = race_tables(bakeoff, tables[:1], *flags, output="y")
    assert blind.code == 3 and "0 for every sample" in blind.said
    for text, words in (
        ("score = 3", "not callable"),
        ("scores = 3", "must define"),
        ("score = lambda *both: both[1]", "one finite"),
    ):
        script.write_text(text)
        race_tables(bakeoff, tables[:1], *flags, output="y").refused("metric.py", words)


def blocks(count, classes, seed=0):
    """Each map has 24 by 24 pixels, in blocks of 6."""
    return np.random.default_rng(seed).integers(0, classes, (count, 4, 4)).repeat(6, 1).repeat(6, 2)


def save_masks(folder, masks, sizes, mode):
    folder.mkdir()
    enlarged = []
    for number, (mask, size) in enumerate(zip(masks, sizes, strict=True)):
        image = Image.fromarray(mask.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)
        enlarged.append(np.asarray(image).ravel())
        if mode == "P":
            image.putpalette(np.random.default_rng(0).integers(0, 256, 768).tolist())
        image.convert(mode).save(folder / f"{number}{'_mask' * (mode == 'L')}.png")
    return np.concatenate(enlarged)


@pytest.mark.parametrize(("mode", "order"), [("P", (0, 3, 1, 2)), ("L", (0, 1, 2, 3)), ("RGB", (0, 3, 1, 2))])
def test_miou_is_scikit_learns_without_the_pixels_that_do_not_count(bakeoff, mode, order):
    sizes = grey_photos(bakeoff.folder / "photos", 6)
    truths = blocks(6, 5)
    found = np.where(blocks(6, 4, seed=1) == 0, 2, truths)
    wanted = save_masks(
        bakeoff.folder / "masks", np.where(blocks(6, 9, seed=2) == 0, 255, truths), sizes, mode
    )
    given = save_masks(bakeoff.folder / "found", found, sizes, "L")
    model = lookup_model(bakeoff.folder / "m.onnx", {"y": np.eye(5, dtype="f")[found].transpose(order)})

    accuracy = bakeoff.run(model, *PHOTOS, "--labels=masks", backends=ORT).agreed().rows[0]["accuracy"]

    expected = metrics.jaccard_score(wanted[wanted != 255], given[wanted != 255], average=None)
    assert [each["value"] for each in accuracy["classes"]] == pytest.approx(expected)
    assert (accuracy["metric"], accuracy["value"]) == ("miou", pytest.approx(expected.mean()))


def test_masks_that_do_not_fit_are_refused_and_white_is_class_1(bakeoff):
    sizes, truths = grey_photos(bakeoff.folder / "photos", 4), blocks(4, 2)
    model = lookup_model(bakeoff.folder / "m.onnx", {"y": 8 * truths[:, None].astype("f") - 4})
    save_masks(masks := bakeoff.folder / "masks", 255 * truths, sizes, "1")
    flags = [model, *PHOTOS, "--labels=masks"]

    assert bakeoff.run(*flags, backends=ORT).agreed().rows[0]["accuracy"]["value"] == 1
    for image, words in (
        (Image.new("L", sizes[1], 7), "classes up to 7"),
        (Image.new("RGB", sizes[1], "red"), "in colour"),
        (Image.new("L", sizes[0]), "its photo is 120x160"),
    ):
        image.save(masks / "1.png")
        bakeoff.run(*flags).refused(words)
    (masks / "1.png").unlink()
    bakeoff.run(*flags).refused("no mask for 1.png")


def test_a_segmenters_gate_sees_a_rare_class_and_predict_draws_its_mask(bakeoff):
    grey_photos(bakeoff.folder / "photos", 40)
    maps = blocks(40, 4)
    maps[::4, :2, :2] = 4
    edges = np.where(np.random.default_rng(0).random(maps.shape) < 0.05, np.roll(maps, 1, 2), maps)
    models = [
        lookup_model(bakeoff.folder / f"{index}.onnx", {"seg": np.eye(5, dtype="f")[own]}, is_int8=index > 0)
        for index, own in enumerate((maps, edges, maps % 4, np.roll(maps, 2, 2)))
    ]

    outcome = bakeoff.run(*models, *PHOTOS, backends=ORT)

    assert outcome.column("status") == ["ok", "ok", "mismatch", "mismatch"], outcome.stdout
    expected = metrics.jaccard_score(maps.ravel(), edges.ravel(), average=None)[:4].mean()
    assert task_of(outcome.rows[1])["figures"][0]["value"] == pytest.approx(expected)
    assert "loses 10 of the 10 areas of class 4" in outcome.rows[2]["reason"]

    said = bakeoff("predict", models[0], "photos/2.png", *PHOTOS[1:], "--json", "--draw=drawn").stdout
    shares = {each["class"]: each["share"] for each in json.loads(said)["predictions"][0]["areas"]}
    assert shares == pytest.approx({number: (maps[2] == number).mean() for number in np.unique(maps[2])})
    tinted = np.asarray(Image.open(bakeoff.folder / "drawn/2.png")).max(2) > 2
    assert tinted.shape == (SIDE // 2,) * 2 and (tinted[::2, ::2] == (maps[2] > 0)).all()


def test_a_mask_after_a_sigmoid_is_a_probability_whatever_its_name(bakeoff):
    text = """(float[1, 3, 8, 8] x) => (float[1, 1, 8, 8] logits) {
        grey = ReduceMean<axes = [1]>(x) shifted = Add(grey, shift) logits = Sigmoid(shifted) }"""
    model = save(bakeoff.folder / "m.onnx", text, shift=np.float32([[3]] * 2 + [[-3]] * 6))
    grey_photos(bakeoff.folder / "photos", 1)

    said = bakeoff("predict", model, "photos/0.png", "--preset=unit", "--task=segmenter", "--json").stdout

    assert {each["class"]: each["share"] for each in json.loads(said)["predictions"][0]["areas"]} == {
        0: 0.75,
        1: 0.25,
    }


def test_explain_ranks_layers_by_the_tasks_own_figure(bakeoff):
    model = fragile(bakeoff.folder, samples=400)
    flags = [
        "--precision=int8",
        "--data=x.npy",
        "--task=embedding",
        "--backend=onnxruntime",
        "--effort=quick",
    ]

    outcome = bakeoff("explain", model, *flags, f"--json={bakeoff.record}")

    way = outcome.rows[1]["explanation"]["way_out"]
    assert (way["figure"], way["kept"]) == ("cosine", ["two"]) and "loss of mean cosine" in outcome.said

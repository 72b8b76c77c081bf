"""Bundles that take texts of any length to their answers."""

import json
import sys

import numpy as np
import pytest
from driving import SETTLED_ONNX_RUNTIME
from graphs import normal
from shipping import SENTIMENT, evaluate, leaks_in, output_of, printed, ship, softmax, text_model

pytestmark = pytest.mark.quick

TOKENS = """(int64[N, seq] input_ids, int64[N, seq] attention_mask) => (float[N, seq, 4] last_hidden_state) {
    last_hidden_state = Gather(table, input_ids) }"""
REVIEWS = ["good", "bad bad good", "good " * 5 + "bad " * 25, "good " * 20]


def sentiment(review):
    shares = softmax(np.array([review.count("bad"), review.count("good")]) / 10)
    return {
        "class": shares.argmax(),
        "name": ["NEGATIVE", "POSITIVE"][shares.argmax()],
        "score": pytest.approx(shares.max(), abs=1e-5),
    }


@pytest.mark.parametrize(
    "backend", ["onnxruntime", "openvino", "openvino:shapes=buckets", "onnxruntime:host=native"]
)
def test_texts_longer_than_any_sample_are_answered_whole(bakeoff, tmp_path, backend):
    outcome = ship(bakeoff, text_model(tmp_path), "--data=reviews.txt", "--batch=3", backend=backend)
    bundle = tmp_path / "made"
    # This comes before any use of the bundle, since Python then leaves bytecode with its own paths.
    assert leaks_in(bundle, "secret", tmp_path) == []

    assert evaluate(bundle, f"Predictor()({REVIEWS})") == list(map(sentiment, REVIEWS))
    assert printed(sys.executable, bundle / "predict.py", *REVIEWS) == list(map(sentiment, REVIEWS))
    assert ("timed" in outcome.rows[0]["facts"]) == ("native" not in backend)
    buckets = json.loads((bundle / "settings.json").read_bytes())["buckets"]
    assert [shapes[0] for shapes in buckets] == ([[3, 8], [3, 16]] if "buckets" in backend else [])
    assert bakeoff("verify", bundle).code == 0


def test_the_lines_that_the_report_prints_work_and_a_cut_text_says_so(bakeoff, tmp_path):
    outcome = ship(bakeoff, text_model(tmp_path), "--data=reviews.txt")
    lines = [
        line.strip() for line in outcome.stdout.partition("`pip install ./made`, and then:\n")[2].splitlines()
    ]

    assert len(lines) == 3 and "\n".join(lines) in (tmp_path / "made/README.md").read_text()
    assert "NEGATIVE" in output_of(sys.executable, "-c", "\n".join([*lines, "print(answer)"]), cwd=tmp_path)
    assert evaluate(tmp_path / "made", "Predictor()('good ' * 38 + 'bad ' * 99)") == sentiment(
        "good " * 38
    ) | {"truncated": True}
    assert "a text or a tuple of two" in evaluate(tmp_path / "made", "Predictor()(3)")
    (answer,) = json.loads(bakeoff("predict", "made", "bad bad", "--json").stdout)["predictions"]
    assert (answer["text"], [each["name"] for each in answer["top"]]) == (
        ["bad bad"],
        ["NEGATIVE", "POSITIVE"],
    )
    assert "POSITIVE" in bakeoff("predict", "made", "reviews.txt").stdout
    bakeoff("predict", "made", "bad", "--precision=int8").refused("--precision is not for a bundle")


def test_a_list_of_lengths_keeps_its_subfolders_and_each_refuses_a_longer_text(bakeoff, tmp_path):
    outcome = ship(bakeoff, text_model(tmp_path), "--data=reviews.txt", "--dim=seq=10,16")
    part = (tmp_path / "made/seq-10").rename(tmp_path / "short")

    assert "refuses texts of more than 10 tokens" in outcome.said
    assert evaluate(part, "Predictor()('bad')") == sentiment("bad")
    assert "has 32 tokens, and this bundle takes at most 10" in evaluate(part, f"Predictor()({REVIEWS[2]!r})")
    assert evaluate(part, f"Predictor(max_tokens=10)({REVIEWS[2]!r})")["truncated"]


@pytest.mark.parametrize("batch", ["N", "4"])
def test_where_padding_would_change_the_answer_each_text_is_given_alone(bakeoff, tmp_path, batch):
    heedless = SENTIMENT.replace("Mul(rows, column)", "Identity(rows)").replace("[N,", f"[{batch},")
    ship(bakeoff, text_model(tmp_path, heedless), "--data=reviews.txt", "--batch=4")

    assert evaluate(tmp_path / "made", f"Predictor()({REVIEWS})") == list(map(sentiment, REVIEWS))


def test_a_model_needs_no_data_to_ship_with_its_tokenizer(bakeoff, tmp_path):
    ship(bakeoff, text_model(tmp_path), "--dim=seq=5")

    assert evaluate(tmp_path / "made", f"Predictor()({REVIEWS})") == list(map(sentiment, REVIEWS))


def test_int8_stays_open_too(bakeoff, tmp_path):
    text = SENTIMENT.replace(
        "logits = ReduceSum<keepdims = 0>(kept, axis)",
        "sum = ReduceSum<keepdims = 0>(kept, axis) logits = MatMul(sum, w)",
    )
    model = text_model(tmp_path, text, w=np.float32([[10, 0], [0, 10]]))
    (tmp_path / "reviews.txt").write_text("good\nbad bad\n" * 120)
    ship(bakeoff, model, "--data=reviews.txt", "--precision=int8", "--task=classifier", "--max-kl=0.5")

    assert [answer["name"] for answer in evaluate(tmp_path / "made", f"Predictor()({REVIEWS[2:]})")] == [
        "NEGATIVE",
        "POSITIVE",
    ]


@pytest.mark.parametrize(
    ("modules", "pooling", "rows"),
    [
        (None, None, [1, 4, 5, 2]),
        (["Pooling", "Normalize"], {"pooling_mode_cls_token": True}, [1]),
        (["Pooling"], {"pooling_mode": "lasttoken"}, [2]),
    ],
)
def test_an_embedding_is_pooled_as_the_models_own_files_say(bakeoff, tmp_path, modules, pooling, rows):
    table = normal(6, 4)
    model = text_model(tmp_path, TOKENS, table, classes=())
    if modules:
        (tmp_path / "modules.json").write_text(json.dumps([{"type": f"models.{name}"} for name in modules]))
        (tmp_path / "1_Pooling").mkdir()
        (tmp_path / "1_Pooling/config.json").write_text(json.dumps(pooling))
    else:
        assert "no predict.py, because no file says how" in ship(bakeoff, model, "--data=reviews.txt").said
    ship(bakeoff, model, "--data=reviews.txt", "--batch=2", *["--pooling=mean"] * (not modules))

    wanted = table[rows].mean(0)
    wanted /= 1 if modules == ["Pooling"] else np.linalg.norm(wanted)
    answers = evaluate(tmp_path / "made", "Predictor()(['good bad', 'good ' * 30])")
    assert answers[0] == {"embedding": pytest.approx(wanted, abs=1e-6)}
    if modules:
        prompts = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}
        (tmp_path / "config_sentence_transformers.json").write_text(json.dumps(prompts))
        assert "before each text" in ship(bakeoff, model, "--data=reviews.txt", "--pooling=mean").said
        (tmp_path / "config_sentence_transformers.json").unlink()
        (tmp_path / "modules.json").write_text('[{"type": "models.Pooling"}, {"type": "models.Dense"}]')
        assert (
            "no predict.py, because modules.json has a step Dense"
            in ship(bakeoff, model, "--data=reviews.txt").said
        )


def test_the_outputs_of_a_regression_are_not_taken_for_classes(bakeoff, tmp_path):
    model = text_model(tmp_path)
    config = {"problem_type": "regression", "id2label": {0: "valence", 1: "arousal"}}
    (tmp_path / "config.json").write_text(json.dumps(config))

    outcome = ship(bakeoff, model, "--data=reviews.txt")

    assert outcome.record["workloads"][0]["task"]["kind"] == "other"
    assert not (tmp_path / "made/predict.py").exists()


def test_a_ranker_takes_pairs(bakeoff, tmp_path):
    text = SENTIMENT.replace("attention_mask", "token_type_ids").replace("[N, 2]", "[N, 1]")
    model = text_model(tmp_path, text, np.float32([[0], [0], [0], [0], [2], [-1]]), classes=["LABEL_0"])
    (tmp_path / "pairs.tsv").write_text("query\tpassage\n" + "bad\tgood\ngood\tbad bad\n")
    ship(bakeoff, model, "--data=pairs.tsv")

    assert evaluate(tmp_path / "made", "Predictor()([('bad', 'good ' * 9), ('good', 'bad')])") == [
        {"score": 18},
        {"score": -1},
    ]
    assert "takes pairs of texts" in evaluate(tmp_path / "made", "Predictor()(['bad', 'good'])")
    for arguments in (["bad\tgood good"], ["bad", "good good"]):
        assert printed(sys.executable, tmp_path / "made/predict.py", *arguments) == [{"score": 4}]


@pytest.mark.parametrize("data", ["--data=reviews.txt", "--dim=seq=8"])
def test_padding_is_tried_on_the_side_that_the_tokenizer_pads(bakeoff, tmp_path, data):
    """The model reads the second position, where padding on the left would displace the first word."""
    model = text_model(
        tmp_path,
        SENTIMENT.replace("ReduceSum<keepdims = 0>(kept, axis)", "Gather<axis = 1>(kept, second)"),
        second=np.int64(1),
    )
    (tmp_path / "tokenizer_config.json").write_text('{"padding_side": "left"}')
    ship(bakeoff, model, data, "--batch=2")

    assert evaluate(tmp_path / "made", "Predictor()(['good', 'bad good good'])") == [
        sentiment("good"),
        sentiment("bad"),
    ]


def test_a_filled_input_follows_the_texts_length(bakeoff, tmp_path):
    text = SENTIMENT.replace("attention_mask)", "attention_mask, int64[N, seq] token_type_ids)", 1)
    model = text_model(
        tmp_path,
        text.replace(
            "rows = Gather(table, input_ids)",
            "ids = Mul(input_ids, token_type_ids) rows = Gather(table, ids)",
        ),
    )
    ship(bakeoff, model, "--data=reviews.txt", "--input=token_type_ids=1")

    assert evaluate(tmp_path / "made", f"Predictor()({REVIEWS})") == list(map(sentiment, REVIEWS))


def test_a_tuned_length_raises_the_limit_of_a_tokenizer_that_states_none(bakeoff, tmp_path):
    model = text_model(tmp_path)
    (tmp_path / "tokenizer_config.json").write_text("{}")
    (tmp_path / "reviews.txt").write_text("good\n" + "good bad " * 350 + "bad")
    ship(bakeoff, model, "--data=reviews.txt", "--dim=seq=1024")

    assert evaluate(tmp_path / "made", "Predictor()('bad good ' * 450 + 'good')")["name"] == "POSITIVE"


def test_a_tuning_for_throughput_calls_the_class_from_several_threads(bakeoff, tmp_path):
    flags = [
        "--data=reviews.txt",
        "--goal=throughput",
        "--batch=1,4",
        "--threads=2",
        "--concurrency=2",
        "--effort=quick",
    ]
    outcome = bakeoff(
        "tune", text_model(tmp_path), *flags, SETTLED_ONNX_RUNTIME + ",call=plain", "--out=made"
    )

    assert outcome.code == 0, outcome.stdout + outcome.stderr
    shared = "Predictor(model=Predictor().model.share())"
    assert evaluate(tmp_path / "made", f"{shared}({REVIEWS * 2})") == list(map(sentiment, REVIEWS * 2))

"""Text as --data, and models by name."""

import json
import socket

import numpy as np
import onnx
import pytest
from graphs import graph, normal, save
from tokenizers import Tokenizer, models, pre_tokenizers, processors

VOCABULARY = {"[PAD]": 0, "[UNK]": 1, "[SEP]": 2, "good": 10, "bad": 20}
# Its "label" is the sum of the ids that the mask lets through.
SUMS = """(int64[N, sequence_length] input_ids, int64[N, sequence_length] attention_mask)
    => (int64[N] label) {
    same = Gather(table, input_ids)
    kept = Mul(same, attention_mask)
    label = ReduceSum<keepdims = 0>(kept, axis)
}"""


@pytest.fixture
def model(tmp_path):
    tokenizer = Tokenizer(models.WordLevel(VOCABULARY, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("$A [SEP]", special_tokens=[("[SEP]", 2)])
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "text.txt").write_bytes("good\r\n\r\nbad good bad\r\n".encode("utf-8-sig"))
    return save(tmp_path / "m.onnx", SUMS, table=np.array([99, *range(1, 21)]), axis=[1])


def test_sentences_are_padded_and_cut_to_each_length_with_their_closing_token(bakeoff, model, tmp_path):
    (tmp_path / "cut.txt").write_text("12\n32\n")
    outcome = bakeoff.run(
        model, "--data=text.txt", "--labels=cut.txt", "--dim=seq=3,8", backends=["onnxruntime"]
    ).agreed()

    assert [row["shapes"]["input_ids"] for row in outcome.rows] == [[1, 3], [1, 8]]
    assert [row["accuracy"]["top1"] for row in outcome.rows] == [1, 0.5]
    assert "1 had to be cut" in outcome.stdout


def test_only_one_input_takes_the_tokens(bakeoff, model):
    text = SUMS.replace("(int64", "(int64[N, sequence_length] lang_ids, int64", 1)
    save(model, text, table=np.array([99, *range(1, 21)]), axis=[1])

    bakeoff("predict", model, "good").refused('input "lang_ids" has no others')


def test_predict_takes_sentences_as_they_are_typed_and_no_file_name_for_one(bakeoff, model):
    answers = json.loads(bakeoff("predict", model, "good bad", "bad", "--json").stdout)["predictions"]
    assert [(each["text"], each["outputs"][0]["max"]) for each in answers] == [
        (["good bad"], 32),
        (["bad"], 22),
    ]
    bakeoff("predict", model, "txet.txt").refused("txet.txt")


def test_without_a_length_the_longest_sentence_decides(bakeoff, model):
    assert bakeoff.run(model, "--data=text.txt").agreed().rows[0]["shapes"]["input_ids"] == [1, 4]


def test_a_tokenizer_elsewhere_must_be_named(bakeoff, model, tmp_path):
    (tmp_path / "tokenizer.json").rename(tmp_path / "words.json")

    bakeoff.run(model, "--data=text.txt").refused("--tokenizer")
    bakeoff.run(model, "--tokenizer=words.json").refused("needs --data")
    bakeoff.run(model, "--data=text.txt", "--tokenizer=words.json").agreed()


@pytest.fixture
def cross_encoder(tmp_path):
    """Its class is 1 if the second text of a pair is "good". The first text counts for little."""
    tokenizer = Tokenizer(
        models.WordLevel({"[PAD]": 0, "[CLS]": 1, "[SEP]": 2, "good": 3, "bad": 4}, "[PAD]")
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    return save(
        tmp_path / "m.onnx",
        """(int64[N, seq] input_ids, int64[N, seq] token_type_ids) => (float[N, 2] logits) {
            w = Gather(words, input_ids) s = Gather(segments, token_type_ids) m = Mul(w, s)
            logits = ReduceSum<keepdims = 0>(m, axis) }""",
        words=np.float32([[0, 0]] * 3 + [[0, 5], [5, 0]]),
        segments=np.float32([[0.1], [1]]),
        axis=[1],
    )


PAIRS = [
    ("good good good", "bad", 0),
    ("bad bad bad", "good", 1),
    ("good", "good", 1),
    ("bad", "bad", 0),
] * 10
TABLES = {
    "glue.tsv": "sentence1\tsentence2\tlabel\n" + "".join(f"{a}\t{b}\t{y}\n" for a, b, y in PAIRS),
    "excel.csv": "\ufeffLabel;Passage;Query\r\n" + "".join(f'{y};"{b}";{a}\r\n' for a, b, y in PAIRS),
    "hub.jsonl": "".join(json.dumps({"premise": a, "hypothesis": b, "label": y}) + "\n" for a, b, y in PAIRS),
}


@pytest.mark.parametrize("name", TABLES)
def test_one_table_holds_pairs_of_texts_and_their_labels(bakeoff, cross_encoder, tmp_path, name):
    (tmp_path / name).write_text(TABLES[name], newline="")
    outcome = bakeoff.run(cross_encoder, f"--labels={name}", backends=["onnxruntime"]).agreed()

    assert (outcome.rows[0]["accuracy"]["samples"], outcome.rows[0]["accuracy"]["top1"]) == (40, 1)
    assert "as a pair" in outcome.said


def test_pairs_are_refused_for_an_export_that_lost_its_token_types(bakeoff, model, cross_encoder, tmp_path):
    save(tmp_path / "m.onnx", SUMS, table=np.arange(21), axis=[1])
    (tmp_path / "config.json").write_text('{"type_vocab_size": 2}')
    (tmp_path / "pairs.txt").write_text("good\tbad\n")
    bakeoff.run("m.onnx", "--data=pairs.txt").refused("token_type_ids")


def test_the_tokenizers_config_is_obeyed(bakeoff, model, tmp_path):
    save(model, "(int64[N, seq] input_ids) => (int64[N, seq] y) { y = Identity(input_ids) }")
    config = {"model_max_length": 3, "padding_side": "left", "truncation_side": "left", "pad_token": "[UNK]"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(config))

    answers = json.loads(bakeoff("predict", model, "text.txt", "--json").stdout)["predictions"]
    assert [list(map(int, each["outputs"][0]["first"])) for each in answers] == [[1, 10, 2], [10, 20, 2]]


@pytest.fixture
def offline_hub(bakeoff, tmp_path):
    """The folder of the model "someone/tiny" in a hub cache of the test's own."""
    bakeoff.environment |= {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    repository = tmp_path / "hub/models--someone--tiny"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs/main").write_text("0" * 40)
    (repository / "snapshots" / ("0" * 40) / "onnx").mkdir(parents=True)
    return repository / "snapshots" / ("0" * 40)


def test_a_hub_name_says_which_file_it_chose_and_lets_the_user_pick(bakeoff, model, offline_hub, tmp_path):
    (offline_hub / "onnx/model.onnx").symlink_to(model)
    (offline_hub / "tokenizer.json").symlink_to(tmp_path / "tokenizer.json")
    save(offline_hub / "onnx/other.onnx", "(float[4] x) => (float[4] y) { y = Neg(x) }")

    usual = bakeoff.run("hf:someone/tiny", "--data=text.txt").agreed()
    assert "is the file onnx/model.onnx" in usual.stdout
    assert "/onnx/other.onnx" in usual.stdout
    assert bakeoff.run("hf:someone/tiny/onnx/other.onnx").agreed().rows[0]["shapes"] == {"x": [4]}
    bakeoff.run("hf:someone/tiny/absent.onnx").refused("/onnx/model.onnx")
    bakeoff.run("hf:someone/else").refused("not in the cache")


def test_a_hub_model_brings_the_weights_that_it_names_from_a_revision_with_slashes(bakeoff, offline_hub):
    model = graph("(float[1, 8] x) => (float[1, 64] y) { y = MatMul(x, w) }", w=normal(8, 64))
    (offline_hub / "onnx/parts").mkdir()
    apart = {"save_as_external_data": True, "location": "parts/weights.pb"}
    onnx.save(model, offline_hub / "onnx/model.onnx", **apart)
    for name in ("refs/pr/3", "my/branch"):
        (reference := offline_hub.parents[1] / "refs" / name).parent.mkdir(parents=True)
        reference.write_text(offline_hub.name)

    for name in ("@refs/pr/3", "@my%2Fbranch/onnx/model.onnx"):
        bakeoff.run("hf:someone/tiny" + name, backends=["onnxruntime"]).agreed()


def test_a_transformers_model_takes_and_gives_dictionaries(bakeoff, offline_hub):
    import transformers

    config = transformers.BertConfig(
        vocab_size=30, hidden_size=8, num_hidden_layers=1, num_attention_heads=2, intermediate_size=8
    )
    transformers.BertModel(config).save_pretrained(offline_hub)
    outcome = bakeoff.run(
        "hf:someone/tiny", "--dim=seq=5", "--batch=2", backends=["pytorch", "onnxruntime"]
    ).agreed()

    assert outcome.rows[1]["shapes"] == {"input_ids": [2, 5], "attention_mask": [2, 5]}
    assert [output["name"] for output in outcome.rows[1]["agreement"]["outputs"]] == [
        "output_last_hidden_state",
        "output_pooler_output",
    ]


@pytest.mark.extended
def test_published_models_by_name(bakeoff):
    minilm = bakeoff.run("hf:Xenova/all-MiniLM-L6-v2", "--dim=seq=16,128").agreed()
    assert [row["shapes"]["input_ids"] for row in minilm.rows[::2]] == [[1, 16], [1, 128]]
    assert "11,689,512" in bakeoff("inspect", "timm:resnet18.a1_in1k").stdout


@pytest.mark.parametrize("name", ["hf:someone/tiny", "timm:resnet18.a1_in1k"])
def test_a_hub_that_cannot_be_reached_is_asked_once(bakeoff, tmp_path, name):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        bakeoff.environment |= {"HF_ENDPOINT": endpoint, "HF_HUB_CACHE": str(tmp_path / "hub")}
        outcome = bakeoff.run(name)
    outcome.refused(f"{name}: it is not in the cache, and {endpoint} cannot be reached")
    assert "Retrying" not in "".join(log.read_text() for log in bakeoff.cache.glob("logs/*/*"))

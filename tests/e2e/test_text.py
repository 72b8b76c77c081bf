"""A text file as --data, and models by name."""

import numpy as np
import pytest
from graphs import save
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


def test_without_a_length_the_longest_sentence_decides(bakeoff, model):
    assert bakeoff.run(model, "--data=text.txt").agreed().rows[0]["shapes"]["input_ids"] == [1, 4]


def test_a_tokenizer_elsewhere_must_be_named(bakeoff, model, tmp_path):
    (tmp_path / "tokenizer.json").rename(tmp_path / "words.json")

    bakeoff.run(model, "--data=text.txt").refused("--tokenizer")
    bakeoff.run(model, "--tokenizer=words.json").refused("needs --data")
    bakeoff.run(model, "--data=text.txt", "--tokenizer=words.json").agreed()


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

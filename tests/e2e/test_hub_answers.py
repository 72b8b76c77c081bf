"""Hub models from raw sample to answer, beside their own libraries, which do not share bakeoff's mistakes."""

import json

import numpy as np
import pytest
from driving import run_script
from pictures import picture
from shipping import evaluate, ship, softmax

pytestmark = pytest.mark.extended
SST2 = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"


def expected(code, folder):
    """The script leaves its answers in `scores`."""
    run_script(
        f"import numpy, torch\ntorch.set_grad_enabled(False)\n{code}\nnumpy.save('scores', scores)", folder
    )
    return np.load(folder / "scores.npy")


def first_outputs(bakeoff, *arguments):
    outcome = bakeoff("predict", *arguments, "--json")
    assert outcome.code == 0, outcome.stderr
    return [each["outputs"][0] for each in json.loads(outcome.stdout)["predictions"]]


def assert_same_classes(outputs, logits, tolerance):
    for output, row in zip(outputs, logits, strict=True):
        assert output["top"][0]["class"] == row.argmax()
        scores = {each["class"]: each["score"] for each in output["top"]}
        assert list(scores.values()) == pytest.approx(row[list(scores)], abs=tolerance)


def test_a_reranker_scores_pairs_as_transformers_does(bakeoff, tmp_path):
    query = "How many people live in Berlin?"
    passages = ["Berlin has 3,520,031 registered inhabitants.", 'Paris is called "the city of light".']
    scores = expected(
        f"""
from transformers import AutoModelForSequenceClassification, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({RERANKER!r})
tokens = tokenizer([{query!r}] * 2, {passages}, padding=True, return_tensors="pt")
scores = AutoModelForSequenceClassification.from_pretrained({RERANKER!r})(**tokens).logits""",
        tmp_path,
    )
    (tmp_path / "pairs.tsv").write_text("query\tpassage\n" + "".join(f"{query}\t{it}\n" for it in passages))

    outputs = first_outputs(bakeoff, f"hf:{RERANKER}", "pairs.tsv")
    assert [output["mean"] for output in outputs] == pytest.approx(scores.ravel(), abs=1e-4)

    (tmp_path / "scored.tsv").write_text(f"{query}\t{passages[0]}\t4.5\n{query}\t{passages[1]}\t0.5\n")
    row = bakeoff.run(f"hf:{RERANKER}", "--labels=scored.tsv", backends=["pytorch"]).agreed().rows[0]
    assert (row["accuracy"]["metric"], row["accuracy"]["value"]) == ("spearman", 1)


def test_a_sentiment_model_names_its_classes_as_transformers_does(bakeoff, tmp_path):
    reviews = ["A CHARMING, often affecting journey.", "Dull, and twice too long " * 200, "Très naïve"]
    scores = expected(
        f"""
from transformers import AutoModelForSequenceClassification, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({SST2!r})
tokens = tokenizer({reviews}, padding=True, truncation=True, return_tensors="pt")
scores = AutoModelForSequenceClassification.from_pretrained({SST2!r})(**tokens).logits""",
        tmp_path,
    )
    (tmp_path / "reviews.txt").write_text("\n".join(reviews))

    outputs = first_outputs(bakeoff, f"hf:{SST2}", "reviews.txt")
    assert_same_classes(outputs, scores, 1e-4)
    assert [output["top"][0]["name"] for output in outputs[:2]] == ["POSITIVE", "NEGATIVE"]


PHOTO_MODELS = {
    "timm:resnet18.a1_in1k": """
import timm
model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
scores = model(timm.data.create_transform(**timm.data.resolve_model_data_config(model))(photo)[None])""",
    "hf:microsoft/resnet-50": """
from transformers import AutoImageProcessor, AutoModelForImageClassification
pixels = AutoImageProcessor.from_pretrained("microsoft/resnet-50", backend="pil")(photo, return_tensors="pt")
scores = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")(**pixels).logits""",
}


@pytest.mark.parametrize("name", PHOTO_MODELS)
def test_a_photo_gets_the_answer_that_the_models_own_library_gives(bakeoff, tmp_path, name):
    picture(401, 303).save(tmp_path / "photo.png")
    scores = expected("from PIL import Image\nphoto = Image.open('photo.png')" + PHOTO_MODELS[name], tmp_path)
    assert_same_classes(first_outputs(bakeoff, name, "photo.png"), scores, 1e-3)


def test_a_rerankers_bundle_takes_pairs_of_any_length_as_transformers_does(bakeoff, tmp_path):
    pairs = [("Where is Berlin?", "Berlin lies on the Spree. " * count) for count in (1, 9, 200)]
    scores = expected(
        f"""
from transformers import AutoModelForSequenceClassification, AutoTokenizer
tokenizer = AutoTokenizer.from_pretrained({RERANKER!r})
tokens = tokenizer(*map(list, zip(*{pairs})), padding=True, truncation=True, return_tensors="pt")
scores = AutoModelForSequenceClassification.from_pretrained({RERANKER!r})(**tokens).logits""",
        tmp_path,
    )
    ship(bakeoff, f"hf:{RERANKER}")

    answers = evaluate(tmp_path / "made", f"Predictor()({pairs})")

    assert [answer["score"] for answer in answers] == pytest.approx(scores.ravel(), abs=1e-3)
    assert ["truncated" in answer for answer in answers] == [False, False, True]


def test_a_timm_models_bundle_needs_no_data_to_answer_as_timm_does(bakeoff, tmp_path):
    picture(401, 303).save(tmp_path / "photo.png")
    name = "timm:resnet18.a1_in1k"
    (scores,) = expected(
        "from PIL import Image\nphoto = Image.open('photo.png')" + PHOTO_MODELS[name], tmp_path
    )
    ship(bakeoff, name)

    answer = evaluate(tmp_path / "made", "Predictor()('photo.png')")

    assert (answer["class"], answer["score"]) == (
        scores.argmax(),
        pytest.approx(softmax(scores).max(), abs=1e-4),
    )
    assert answer["name"]


def test_a_converted_copy_pools_and_cuts_as_the_model_that_it_was_made_from(bakeoff, tmp_path):
    texts = ["Berlin", "Berlin lies on the Spree. " * 30 + "Bread needs flour. " * 90]
    scores = expected(
        f"""
from transformers import AutoModel, AutoTokenizer
name = "sentence-transformers/all-MiniLM-L6-v2"
tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
tokens = [tokenizer(text, truncation=True, max_length=256, return_tensors="pt") for text in {texts}]
scores = torch.nn.functional.normalize(torch.cat([model(**each)[0].mean(1) for each in tokens]))""",
        tmp_path,
    )
    ship(bakeoff, "hf:Xenova/all-MiniLM-L6-v2", "--dim=seq=16")

    answers = evaluate(tmp_path / "made", f"Predictor()({texts})")

    assert np.array([answer["embedding"] for answer in answers]) == pytest.approx(scores, abs=1e-4)

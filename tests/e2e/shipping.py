"""Makes bundles, and uses them as an application does."""

import json
import os
import subprocess
import sys
import textwrap
import zipfile
from pathlib import Path

import numpy as np
import pytest
from graphs import normal, save
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WITH_THIS_PYTHON = os.environ | {"PYTHON": sys.executable}
WORDS = {"[PAD]": 0, "[CLS]": 1, "[SEP]": 2, "[UNK]": 3, "good": 4, "bad": 5}
# The logits are the sum of the rows of those words that the mask lets through.
SENTIMENT = """(int64[N, seq] input_ids, int64[N, seq] attention_mask) => (float[N, 2] logits) {
    rows = Gather(table, input_ids) mask = Cast<to = 1>(attention_mask) column = Unsqueeze(mask, last)
    kept = Mul(rows, column) logits = ReduceSum<keepdims = 0>(kept, axis) }"""
VOTES = np.float32([[9, 0], [0, 0], [0, 0], [0.01, 0], [0, 0.1], [0.1, 0]])
PHOTO_CLASSIFIER = (
    """(float[N, 3, 16, 16] x) => (float[N, 3] logits) { flat = Flatten(x) logits = MatMul(flat, w) }"""
)
PHOTO_WEIGHTS = normal(768, 3) / 10


def contents_of(folder):
    """Each file's bytes by its name, and those of each member of an archive."""
    for file in filter(Path.is_file, folder.rglob("*")):
        yield file.name, file.read_bytes()
        if zipfile.is_zipfile(file):
            with zipfile.ZipFile(file) as archive:
                yield from ((member, archive.read(member)) for member in archive.namelist())


def leaks_in(folder, *secrets):
    secrets = [secret if isinstance(secret, bytes) else str(secret).encode() for secret in secrets]
    return [
        (name, secret) for name, content in contents_of(folder) for secret in secrets if secret in content
    ]


def output_of(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def ship(bakeoff, *arguments, backend="onnxruntime", out="made"):
    bakeoff.environment.pop("PYTHONDONTWRITEBYTECODE", None)  # It would hide bytecode that bakeoff leaves.
    outcome = bakeoff.run(*arguments, "--threads=1", f"--out={out}", backends=[backend])
    assert outcome.code == 0, outcome.stdout + outcome.stderr
    return outcome


def evaluate(bundle, expression, python=sys.executable):
    """Returns what an application without bakeoff gets from the expression, or the text of its error."""
    code = f"""
        import json, sys
        import numpy as np
        sys.modules["bakeoff"] = None
        from {bundle.name} import *
        try:
            result = {expression}
        except (TypeError, ValueError) as error:
            result = str(error)
        print(json.dumps(result, default=lambda array: array.tolist()))"""
    return json.loads(output_of(python, "-c", textwrap.dedent(code), cwd=bundle.parent))


def printed(*command):
    return [json.loads(line) for line in output_of(*command).splitlines()]


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(-1, keepdims=True)


def text_model(folder, text=SENTIMENT, table=VOTES, classes=("NEGATIVE", "POSITIVE"), **weights):
    """Its tokenizer cuts texts at 40 tokens, and the longest of its data has 9."""
    tokenizer = Tokenizer(models.WordLevel(WORDS, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text('{"model_max_length": 40}')
    (folder / "config.json").write_text(json.dumps({"id2label": dict(enumerate(classes))}))
    reviews = [f"{'good ' * (number % 4)}{'bad ' * (number % 3)}a secret" for number in range(24)]
    (folder / "reviews.txt").write_text("\n".join(reviews))
    return save(folder / "m.onnx", text, table=table, axis=[1], last=[2], **weights)


def photo_model(folder):
    (folder / "names.txt").write_text('cat\ndog "Rex"\nvache à lait\n')
    model = save(folder / "m.onnx", PHOTO_CLASSIFIER, w=PHOTO_WEIGHTS)
    return [model, "--preset=unit", "--fit=stretch", "--filter=bilinear", "--class-names=names.txt"]


def photo_answer(image):
    """Returns the answer of the photo model, by way of Pillow."""
    pixels = np.asarray(image.resize((16, 16), 2), np.float32).transpose(2, 0, 1) / 255
    shares = softmax(pixels.ravel() @ PHOTO_WEIGHTS)
    name = ["cat", 'dog "Rex"', "vache à lait"][shares.argmax()]
    return {"class": shares.argmax(), "name": name, "score": pytest.approx(shares.max(), abs=1e-5)}

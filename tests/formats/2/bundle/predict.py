"""Predictor takes a text to its answer. As a program, it prints a line of JSON for each argument."""

from typing import Any

import numpy as np
from tokenizers import Tokenizer



"""BasePredictor is what the classes for photos, texts and arrays have in common."""

import argparse
import importlib.util
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

Answer = dict[str, Any]
Folder = str | os.PathLike[str] | None


def load_module(path: Path) -> Any:
    """It is loaded by its path, since an application or another bundle may have a module of the same name."""
    spec = importlib.util.spec_from_file_location(f"bundle_{path.stem}", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class BasePredictor:
    def __init__(self, folder: Folder = None, *, top: int = 0, model: Any = None) -> None:
        """`folder` is the bundle's, by default this file's. With `top`, a classifier lists that many classes.

        Threads may share a predictor, and then take turns. One that is made with `model=other.model.share()`
        runs beside the other.
        """
        self.folder = Path(folder or Path(__file__).parent).resolve()
        self.task = json.loads((self.folder / "task.json").read_bytes())
        self.model = model or load_module(self.folder / "model.py").Model()
        self._top = top
        self._turn = threading.Lock()
        place, port = next(pair for pair in enumerate(self.task["inputs"]) if pair[1]["takes"] != "constant")
        self._batch: int = port["shape"][port["batch_axis"]]
        self._is_batch_fixed = "batch" not in self.model.settings["inputs"][place]["axes"]

    def __call__(self, sample: Any) -> Any:
        """Returns a sample's answer, or for a list of samples the list of their answers."""
        samples = [self._checked(each) for each in (sample if isinstance(sample, list) else [sample])]
        answers: list[Answer] = []
        with self._turn:
            # The model gets the batch size that it was tuned and judged at.
            for first in range(0, len(samples), self._batch):
                part = samples[first : first + self._batch]
                filling = part[-1:] * (self._batch - len(part)) if self._is_batch_fixed else []
                answers += self._answers(part + filling)[: len(part)]
        return answers if isinstance(sample, list) else answers[0]

    def _checked(self, sample: Any) -> Any:
        """Returns it as `_answers` takes it, or raises an error that says what a sample is."""
        raise NotImplementedError

    def _answers(self, samples: list[Any]) -> list[Answer]:
        raise NotImplementedError

    def _name(self, number: int) -> str | None:
        names = self.task["class_names"]
        return names[number] or None if 0 <= number < len(names) else None

    def _answer(self, values: Any) -> Answer:
        """The values are each class's probability, an embedding or one score."""
        if self.task["task"] == "embedding":
            return {"embedding": values.tolist()}
        if self.task["task"] == "ranker":
            return {"score": float(values[0])}

        def entry(number: int) -> Answer:
            return {"class": int(number), "name": self._name(number), "score": float(values[number])}

        answer = entry(values.argmax())
        if self._top:
            answer["top"] = list(map(entry, np.argsort(-values, kind="stable")[: self._top]))
        if self.task["multi_label"]:
            answer["labels"] = list(map(entry, np.flatnonzero(values > 0.5)))
        return answer


def plain(value: Any) -> Any:
    return value.tolist()


def print_answers(
    predictor: Callable[[], BasePredictor], form: str, parse: Callable[[Any, list[str]], list[Any]]
) -> None:
    """This is the program predict.py. `parse` makes samples of the arguments, given the predictor."""
    parser = argparse.ArgumentParser(description="Prints each sample's answer as one line of JSON.")
    parser.add_argument("samples", nargs="+", metavar="SAMPLE", help=form)
    arguments = parser.parse_args().samples
    try:
        predict = predictor()
        answers = predict(parse(predict, arguments))
    except (OSError, TypeError, ValueError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    for answer in answers:
        print(json.dumps(answer, default=plain))



"""These functions make a call's constant inputs, and read scores or embeddings from its outputs."""

from typing import Any

import numpy as np


def constant_input(port: dict[str, Any], batch: int) -> Any:
    shape = [batch if axis == port["batch_axis"] else size for axis, size in enumerate(port["shape"])]
    return np.resize(np.array(port["values"]).astype(port["dtype"]), shape)


def _pooled(task: dict[str, Any], rows: Any, mask: Any) -> Any:
    tokens = rows.reshape(len(rows), -1, task["width"])
    if mask is None or mask.shape != tokens.shape[:2]:
        mask = np.ones(tokens.shape[:2], bool)
    kept = [own[counts != 0] for own, counts in zip(tokens, mask, strict=True)]
    pooling = task["pooling"]
    vectors = np.array(
        [own.mean(0) if pooling == "mean" else own[0 if pooling == "cls" else -1] for own in kept]
    )
    lengths = np.sqrt((vectors * vectors).sum(1, keepdims=True))
    return vectors / np.maximum(lengths, 1e-30) if task["normalises"] else vectors


def _probabilities(activation: str, scores: Any) -> Any:
    """A lone score is that of class 1."""
    if activation == "sigmoid":
        scores = np.exp(-np.logaddexp(0, -scores))
    elif activation == "softmax":
        scores = np.exp(scores - scores.max(1, keepdims=True))
        scores /= scores.sum(1, keepdims=True)
    return np.hstack([1 - scores, scores]) if scores.shape[1] == 1 else scores


def answer_values(task: dict[str, Any], outputs: list[Any], batch: int, mask: Any = None) -> Any:
    """Returns a row for each sample, of its classes' probabilities, its embedding or its score."""
    rows = np.asarray(outputs[task["output"]], np.float32).reshape(batch, -1)
    steps = task["quantisations"][task["output"]]
    if (steps["scale"], steps["zero_point"]) != (1, 0):
        rows = (rows - steps["zero_point"]) * steps["scale"]
    if task["task"] == "classifier":
        rows = _probabilities(task["activation"], rows)
    elif task["task"] == "embedding":
        rows = _pooled(task, rows, mask)
    if not np.isfinite(rows).all():
        raise ValueError("the model's answer holds a value that is not a finite number")
    return rows



"""TextEncoder turns texts, or pairs of them, into the arrays that a model takes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# For fewer samples, the tokenizer's threads cost more than they save, and disturb the model's.
LEAST_PARALLEL_SAMPLES = 64


class TextEncoder:
    """`settings` are the part "text" of a bundle's task.json. Texts are cut to `limit` tokens."""

    def __init__(self, tokenizer: Any, settings: dict[str, Any], limit: int) -> None:
        self._tokenizer, self._settings = tokenizer, settings
        tokenizer.no_padding()
        tokenizer.enable_truncation(
            limit, strategy=settings["truncation_strategy"], direction=settings["truncation_side"]
        )

    def encode(self, samples: Sequence[Sequence[str]]) -> list[Any]:
        """Each sample is a sequence of one text or two."""
        if self._settings["lower_case"]:
            samples = [[text.lower() for text in sample] for sample in samples]
        if len(samples) < LEAST_PARALLEL_SAMPLES:
            return [self._tokenizer.encode(*sample) for sample in samples]
        return list(
            self._tokenizer.encode_batch([each[0] if len(each) == 1 else tuple(each) for each in samples])
        )

    def usual_length(self, longest: int) -> int:
        multiple: int = self._settings["multiple"]
        return int(self._settings["length"]) or -(-longest // multiple) * multiple

    def pad(self, encodings: list[Any], length: int) -> None:
        own = self._settings
        for encoding in encodings:
            encoding.pad(
                length, direction=own["padding_side"], pad_id=own["pad_id"], pad_type_id=own["pad_type_id"]
            )


def token_array(encodings: list[Any], part: str, batch_axis: int, dtype: Any = np.int64) -> Any:
    """`part` is "ids", "attention_mask", "type_ids" or "positions". The encodings have one length."""
    if part == "positions":
        # Padding on the left takes up no positions.
        mask = token_array(encodings, "attention_mask", 0)
        rows = np.maximum(0, np.arange(mask.shape[1]) - mask.argmax(1, keepdims=True)).astype(dtype)
    else:
        rows = np.array([getattr(encoding, part) for encoding in encodings], dtype)
    return np.ascontiguousarray(rows.T) if batch_axis else rows



class Predictor(BasePredictor):
    """A sample is a text, or a tuple of two. The answer for one that had to be cut has "truncated"."""

    def __init__(
        self, folder: Folder = None, *, max_tokens: int = 0, top: int = 0, model: Any = None
    ) -> None:
        """Texts are cut to the model's own limit, or to `max_tokens` if that is less."""
        super().__init__(folder, top=top, model=model)
        self._text = self.task["text"]
        limit = min(max_tokens or self._text["limit"], self._text["limit"])
        self.encoder = TextEncoder(
            Tokenizer.from_file(str(self.folder / "tokenizer.json")), self._text, limit
        )
        parts = [port["takes"] for port in self.task["inputs"]]
        self._ids = parts.index("ids")
        axis = 1 - self.task["inputs"][self._ids]["batch_axis"]
        self._is_open = bool(self.model.settings["inputs"][self._ids]["axes"][axis])
        self._lengths = sorted(shapes[self._ids][axis] for shapes in self.model.settings["buckets"])
        if self._is_open and not self._text["may_pad"]:  # A neighbour's length would change a text's answer.
            self._batch = self._batch if self._is_batch_fixed else 1

    def _checked(self, sample: Any) -> Any:
        texts = (sample,) if isinstance(sample, str) else sample
        if (
            not isinstance(texts, list | tuple)
            or len(texts) not in (1, 2)
            or not all(isinstance(text, str) for text in texts)
        ):
            raise TypeError(f"a sample is a text or a tuple of two, and not {sample!r:.60}")
        if len(texts) == 1 and self._text["needs_pairs"]:
            raise ValueError(
                "the model takes pairs of texts; give each as a tuple, or to predict.py with a tab in it"
            )
        if len(texts) == 2 and not self._text["takes_pairs"]:
            raise ValueError(
                "the model was exported without token_type_ids, so it cannot take pairs of texts"
            )
        return texts

    def _length_for(self, longest: int) -> int:
        if fitting := [length for length in self._lengths if length >= longest]:
            return int(fitting[0])
        if self._is_open:
            return self.encoder.usual_length(longest)
        raise ValueError(
            f"a text has {longest} tokens, and this bundle takes at most {self._lengths[-1]}; "
            f"Predictor(max_tokens={self._lengths[-1]}) cuts texts to that"
        )

    def inputs_for(self, encodings: list[Any], length: int) -> list[Any]:
        self.encoder.pad(encodings, length)
        return [
            constant_input(port, len(encodings))
            if port["takes"] == "constant"
            else token_array(encodings, port["takes"], port["batch_axis"], port["dtype"])
            for port in self.task["inputs"]
        ]

    def _answers(self, samples: list[Any]) -> list[Answer]:
        encodings = self.encoder.encode(samples)
        if min(map(len, encodings)) == 0:
            raise ValueError("a text is empty, and the model's tokenizer adds no token of its own")
        outputs = self.model(self.inputs_for(encodings, self._length_for(max(map(len, encodings)))))
        mask = (
            np.array([encoding.attention_mask for encoding in encodings])
            if self.task["task"] == "embedding"
            else None
        )
        answers = list(map(self._answer, answer_values(self.task, outputs, len(samples), mask)))
        for answer, encoding in zip(answers, encodings, strict=True):
            if encoding.overflowing:
                answer["truncated"] = True
        return answers


def typed_texts(predictor: Predictor, arguments: list[str]) -> list[Any]:
    """A tab parts a pair's texts. Without any, a model that needs pairs takes the arguments two by two."""
    if predictor.task["text"]["needs_pairs"] and len(arguments) % 2 == 0 and "\t" not in "".join(arguments):
        return list(zip(arguments[::2], arguments[1::2], strict=True))
    return [argument.split("\t", 1) for argument in arguments]


if __name__ == "__main__":
    print_answers(Predictor, "a text, or two with a tab between them", typed_texts)


"""BasePredictor is what the classes for photos, texts and arrays have in common."""

import argparse
import heapq
import importlib.util
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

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
        self._least_batch = 1 if "batch" in self.model.settings["inputs"][place]["axes"] else self._batch

    def __call__(self, sample: Any) -> Any:
        """Returns a sample's answer, or for a list of samples the list of their answers."""
        samples = [self._checked(each) for each in (sample if isinstance(sample, list) else [sample])]
        answers: list[Answer] = []
        with self._turn:
            # The model gets the batch size that it was tuned and judged at.
            for first in range(0, len(samples), self._batch):
                part = samples[first : first + self._batch]
                filling = part[-1:] * (self._least_batch - len(part))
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

    def _answer(self, values: list[float]) -> Answer:
        """The values are each class's probability, an embedding or one score."""
        if self.task["task"] == "embedding":
            return {"embedding": values}
        if self.task["task"] == "ranker":
            return {"score": values[0]}

        def entry(number: int) -> Answer:
            return {"class": number, "name": self._name(number), "score": values[number]}

        answer = entry(values.index(max(values)))
        if self._top:
            answer["top"] = list(
                map(entry, heapq.nlargest(self._top, range(len(values)), values.__getitem__))
            )
        if self.task["multi_label"]:
            answer["labels"] = [entry(number) for number, value in enumerate(values) if value > 0.5]
        return answer


def plain(value: Any) -> Any:
    return value.tolist()


def print_answers(
    predictor: Callable[[], Any], form: str, parse: Callable[[Any, list[str]], list[Any]]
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

"""The step behind `bakeoff predict BUNDLE`, which has the bundle's own class answer."""

import json
import sys
from typing import Any

import numpy as np

from bakeoff.backend import Made, SourceError, Step, import_file
from bakeoff.bundle.predictor import plain


def _areas(mask: Any, names: list[str], top: int) -> list[dict[str, Any]]:
    numbers, counts = np.unique(mask[mask >= 0], return_counts=True)
    return [
        {"class": number, "name": names[number] if number < len(names) else None, "share": count / mask.size}
        for count, number in sorted(zip(counts.tolist(), numbers.tolist(), strict=True), reverse=True)[:top]
    ]


def convert(step: Step) -> Made:
    sys.dont_write_bytecode = True
    top = int(step.options["top"])
    predictor = import_file(step.source / "predict.py", "bakeoff_bundle").Predictor
    takes_sound = json.loads((step.source / "task.json").read_bytes())["sample"] == "sound"
    predict = predictor() if takes_sound else predictor(top=top)
    try:
        answers = predict(
            [each[0] if len(each) == 1 else each for each in json.loads(step.options["samples"])]
        )
    except (OSError, TypeError, ValueError) as error:
        raise SourceError(str(error)) from error
    for answer in answers:
        if "mask" in answer:
            answer["areas"] = _areas(answer.pop("mask"), predict.task["class_names"], top)
    (step.folder / "answers.json").write_text(json.dumps(answers, default=plain))
    return Made("answers.json")

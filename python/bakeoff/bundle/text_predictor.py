"""Predictor takes a text to its answer. As a program, it prints a line of JSON for each argument."""

from typing import Any

from tokenizers import Tokenizer

from bakeoff.bundle.predictor import Answer, BasePredictor, Folder, print_answers
from bakeoff.bundle.rows import answer_values, with_constants
from bakeoff.bundle.text import TextEncoder, token_array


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
        self._has_constants = "constant" in parts
        axis = 1 - self.task["inputs"][self._ids]["batch_axis"]
        self._is_open = bool(self.model.settings["inputs"][self._ids]["axes"][axis])
        self._lengths = sorted(shapes[self._ids][axis] for shapes in self.model.settings["buckets"])
        if self._is_open and not self._text["may_pad"]:  # A neighbour's length would change a text's answer.
            self._batch = 1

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

    def _inputs(self, encodings: list[Any]) -> list[Any]:
        self.encoder.pad(encodings, self._length_for(max(map(len, encodings))))
        arrays = [
            None
            if port["takes"] == "constant"
            else token_array(encodings, port["takes"], port["batch_axis"], port["dtype"])
            for port in self.task["inputs"]
        ]
        return with_constants(self.task, self.model.settings, arrays) if self._has_constants else arrays

    def _answers(self, samples: list[Any]) -> list[Answer]:
        encodings = self.encoder.encode(samples)
        if min(map(len, encodings)) == 0:
            raise ValueError("a text is empty, and the model's tokenizer adds no token of its own")
        outputs = self.model(self._inputs(encodings))
        masks = [encoding.attention_mask for encoding in encodings]
        answers = list(map(self._answer, answer_values(self.task, outputs, masks)))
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

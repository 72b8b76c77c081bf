"""Turns text into a transformers model's tokens, and back."""

from bakeoff.backend import Made, Step
from bakeoff.sources.language_models import answer_request
from bakeoff.steps.tokenise import TokenizerFiles


def convert(step: Step) -> Made:
    whole = step.source / "tokenizer.json"
    tokenizer = TokenizerFiles(whole if whole.exists() else step.source / "tokenizer_config.json").tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return answer_request(
        step,
        lambda text, adds_special: tokenizer.encode(text, add_special_tokens=adds_special).ids,
        lambda tokens: tokenizer.decode(tokens, skip_special_tokens=False),
    )

"""Builds the PyTorch models that hub names stand for, each with example inputs."""

import inspect
import json
from pathlib import Path
from typing import Any

import torch

from bakeoff.backend import SourceError

EXAMPLE_TOKENS = 32


def _class_names(model: Any) -> list[str]:
    from timm.data import ImageNetInfo, infer_imagenet_subset

    if names := model.pretrained_cfg.get("label_names"):
        return list(names)
    if not (subset := infer_imagenet_subset(model)):
        return []
    classes = ImageNetInfo(subset)
    return [classes.index_to_description(index) for index in range(classes.num_classes())]


def timm_model(name: str, script: str, unreachable: str) -> tuple[torch.nn.Module, tuple[torch.Tensor]]:
    """Leaves its config beside `script`, as the hub has it beside the weights."""
    import timm

    if not timm.is_model(name) and not name.startswith("hf-hub:"):
        near = timm.list_models(f"{name[:6]}*", pretrained=True)[:5]
        raise SourceError(
            f"timm has no model {name}" + (f"; it has {', '.join(near)} and more" if near else "")
        )
    try:
        model = timm.create_model(name, pretrained=True)
    except (OSError, RuntimeError) as error:
        cause = (
            f"it is not in the cache, and {unreachable}" if unreachable else f"timm cannot fetch it: {error}"
        )
        raise SourceError(cause) from error
    config = {"pretrained_cfg": model.pretrained_cfg, "label_names": _class_names(model)}
    Path(script).with_name("config.json").write_text(json.dumps(config, default=str))
    return model, (torch.randn(1, *model.pretrained_cfg["input_size"]),)


def _takes_token_types(model: Any, folder: Path) -> bool:
    import transformers

    if (
        not any(folder.glob("tokenizer*.json"))
        or "token_type_ids" not in inspect.signature(model.forward).parameters
    ):
        return False
    if hasattr(model.config, "type_vocab_size"):
        return bool(model.config.type_vocab_size > 1)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    return "token_type_ids" in tokenizer.model_input_names


def _shortest_edge(folder: Path) -> int:
    """A detector takes any size, and only its preprocessor says which it was trained on."""
    path = folder / "preprocessor_config.json"
    size = json.loads(path.read_bytes()).get("size") if path.exists() else None
    return int(size["shortest_edge"]) if isinstance(size, dict) and size.get("longest_edge") else 224


def transformers_model(
    name: str, revision: str | None, safetensors: bool, script: str
) -> tuple[torch.nn.Module, dict[str, Any]]:
    """The files of its tokenizer, if it has one, lie beside `script`."""
    import transformers

    config = transformers.AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    config.use_cache = False
    kind = getattr(transformers, (config.architectures or ["AutoModel"])[0], transformers.AutoModel)
    model = kind.from_pretrained(
        name, revision=revision, config=config, use_safetensors=safetensors, dtype=torch.float32
    )

    inputs: dict[str, Any]
    if model.main_input_name == "input_ids":
        ids = torch.randint(model.get_input_embeddings().num_embeddings, (1, EXAMPLE_TOKENS))
        inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
        if _takes_token_types(model, Path(script).parent):
            inputs["token_type_ids"] = (torch.arange(EXAMPLE_TOKENS) >= EXAMPLE_TOKENS // 2).long()[None]
    elif model.main_input_name == "pixel_values":
        size = getattr(config, "image_size", None) or _shortest_edge(Path(script).parent)
        inputs = {
            "pixel_values": torch.randn(
                1, getattr(config, "num_channels", 3), *([size] * 2 if isinstance(size, int) else size)
            )
        }
    elif model.main_input_name == "input_features" and hasattr(config, "max_source_positions"):
        # Whisper's encoder halves the frames of its spectrogram.
        inputs = {"input_features": torch.randn(1, config.num_mel_bins, 2 * config.max_source_positions)}
    else:
        raise SourceError(
            f"bakeoff has no example of {model.main_input_name}; write a .py file whose build() gives one"
        )
    # A head that classifies or finds spans makes the decoder's input from the encoder's by itself.
    if config.is_encoder_decoder and not kind.__name__.endswith(("Classification", "Answering", "Detection")):
        start = getattr(config, "decoder_start_token_id", None) or 0
        inputs["decoder_input_ids"] = torch.full((1, 1), start)
    return model, inputs

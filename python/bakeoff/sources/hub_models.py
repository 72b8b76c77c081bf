"""Builds the PyTorch models that hub names stand for, each with example inputs."""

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


def timm_model(name: str, script: str) -> tuple[torch.nn.Module, tuple[torch.Tensor]]:
    """Leaves its config beside `script`, as the hub has it beside the weights."""
    import timm

    if not timm.is_model(name) and not name.startswith("hf-hub:"):
        near = timm.list_models(f"{name[:6]}*", pretrained=True)[:5]
        raise SourceError(
            f"timm has no model {name}" + (f"; it has {', '.join(near)} and more" if near else "")
        )
    model = timm.create_model(name, pretrained=True)
    config = {"pretrained_cfg": model.pretrained_cfg, "label_names": _class_names(model)}
    Path(script).with_name("config.json").write_text(json.dumps(config, default=str))
    return model, (torch.randn(1, *model.pretrained_cfg["input_size"]),)


def transformers_model(
    name: str, revision: str | None, safetensors: bool
) -> tuple[torch.nn.Module, dict[str, Any]]:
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
    elif model.main_input_name == "pixel_values":
        size = getattr(config, "image_size", 224)
        inputs = {
            "pixel_values": torch.randn(
                1, getattr(config, "num_channels", 3), *([size] * 2 if isinstance(size, int) else size)
            )
        }
    else:
        raise SourceError(
            f"bakeoff has no example of {model.main_input_name}; write a .py file whose build() gives one"
        )
    if config.is_encoder_decoder:
        inputs["decoder_input_ids"] = torch.zeros(1, 1, dtype=torch.int64)
    return model, inputs

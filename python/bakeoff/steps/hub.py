"""The step that turns `hf:` and `timm:` names, and folders that transformers has saved, into files to open.

Names are fetched through the hub's own client and cache.
"""

import importlib.util
import json
import re
import threading
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import huggingface_hub
from huggingface_hub import constants, errors

from bakeoff.backend import Made, SourceError, Step

USUAL_ONNX = ["onnx/model.onnx", "model.onnx"]
SAFE_WEIGHTS = ["model.safetensors", "model.safetensors.index.json"]
PICKLED_WEIGHTS = ["pytorch_model.bin", "pytorch_model.bin.index.json"]

SENTENCE_CONFIGS = [
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
]
CONFIGS = [
    "config.json", "preprocessor_config.json", "processor_config.json",
    "tokenizer_config.json", "special_tokens_map.json", *SENTENCE_CONFIGS,
]  # fmt: skip
VOCABULARIES = ["vocab.txt", "vocab.json", "merges.txt", "spiece.model", "sentencepiece.bpe.model"]
LANGUAGE_MODEL_FILES = [
    "tokenizer.json", "tokenizer.model", "added_tokens.json", "generation_config.json", "chat_template.jinja",
    *VOCABULARIES, "config.json", "tokenizer_config.json", "special_tokens_map.json",
]  # fmt: skip


REACH_S = 4


def _why_unreachable() -> str:
    """Empty if the hub answers. Its client would try again for a minute before it said that it does not."""
    if constants.HF_HUB_OFFLINE:
        return "HF_HUB_OFFLINE is set"
    outcome = [f"{constants.ENDPOINT} did not answer within {REACH_S} s"]

    def knock() -> None:
        try:
            huggingface_hub.get_session().head(constants.ENDPOINT, timeout=REACH_S)
            outcome.append("")
        except Exception as error:
            outcome.append(f"{constants.ENDPOINT} cannot be reached: {error}")

    # The timeout does not cover looking up the host's name.
    thread = threading.Thread(target=knock, daemon=True)
    thread.start()
    thread.join(REACH_S)
    return outcome[-1]


class Repository:
    def __init__(self, name: str, revision: str | None, unreachable: str) -> None:
        self.name, self.revision = name, revision
        try:
            self.files = huggingface_hub.list_repo_files(name, revision=revision)
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            raise SourceError("the hub has no such model, or it needs `hf auth login`") from error
        except Exception as error:
            self.files = self._cached_files()
            if not self.files:
                cause = unreachable or f"the hub did not give it: {error}"
                raise SourceError(f"it is not in the cache, and {cause}") from error

    def _cached_files(self) -> list[str]:
        try:
            folder = Path(
                huggingface_hub.snapshot_download(self.name, revision=self.revision, local_files_only=True)
            )
        except errors.LocalEntryNotFoundError as error:
            # Newer clients refuse a snapshot of which only some files were fetched, and say where it is.
            if (partial := getattr(error, "snapshot_path", None)) is None:
                return []
            folder = Path(partial)
        return [str(path.relative_to(folder)) for path in sorted(folder.rglob("*")) if path.is_file()]

    def download(self, file: str) -> Path:
        return Path(huggingface_hub.hf_hub_download(self.name, file, revision=self.revision))

    def link(self, file: str, link: Path) -> None:
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(self.download(file))


class SavedFolder(Repository):
    def __init__(self, folder: Path) -> None:
        self.name, self.revision = str(folder), None
        self.files = [
            str(path.relative_to(folder)) for path in sorted(folder.glob("*")) + sorted(folder.glob("*/*"))
        ]

    def download(self, file: str) -> Path:
        return Path(self.name, file)


def convert(step: Step) -> Made:
    scheme, _, name = step.options["name"].partition(":")
    if scheme == "folder":
        folder = SavedFolder(Path(name))
        weights = next((file for file in SAFE_WEIGHTS + PICKLED_WEIGHTS if file in folder.files), None)
        return _open(step, folder, weights or SAFE_WEIGHTS[0], "")
    if unreachable := _why_unreachable():
        constants.HF_HUB_OFFLINE = True
    if scheme == "timm":
        return Made(_write_script(step.folder, "timm", f"timm_model({name!r}, __file__, {unreachable!r})"))

    # The hub's own references have two slashes. In any other revision a slash is written %2F.
    parts = re.fullmatch(r"([\w.-]+(?:/[\w.-]+)?)(?:@(refs/[^/]+/[^/]+|[^/]+))?(?:/(.+))?", name)
    if not parts:
        raise SourceError("a name is hf:OWNER/MODEL, then perhaps @REVISION, then perhaps /FILE")
    return _open(
        step, Repository(parts[1], parts[2] and unquote(parts[2]), unreachable), parts[3], unreachable
    )


def _architecture(repository: Repository) -> str:
    if "config.json" not in repository.files:
        return ""
    try:
        return str(
            (json.loads(repository.download("config.json").read_bytes()).get("architectures") or [""])[0]
        )
    except (AttributeError, ValueError) as error:
        raise SourceError(f"its config.json cannot be read: {error}") from error


def _link_language_model(repository: Repository, weights: str, folder: Path) -> None:
    files = {weights, *(file for file in LANGUAGE_MODEL_FILES if file in repository.files)}
    if weights.endswith(".index.json"):
        files |= set(json.loads(repository.download(weights).read_bytes())["weight_map"].values())
    for file in files:
        if file not in repository.files or "/" in file:
            raise SourceError(f"its weights file {file} is missing")
        repository.link(file, folder / file)


def _open(step: Step, repository: Repository, named: str | None, unreachable: str) -> Made:
    own_weights = SAFE_WEIGHTS + PICKLED_WEIGHTS
    choices = [file for file in repository.files if file.endswith((".onnx", ".gguf")) or file in own_weights]
    # Some embedding models are built on a causal one, and only sentence-transformers' files tell.
    task = step.options["task"]
    may_generate = task == "text-generation" or (not task and "modules.json" not in repository.files)
    architecture = _architecture(repository) if may_generate else ""
    is_causal = architecture.endswith(("ForCausalLM", "LMHeadModel"))
    chosen = (
        named
        or (is_causal and next((file for file in own_weights if file in choices), None))
        or _usual(choices)
    )
    if chosen not in choices:
        listed = (
            f"add one of these to the name: /{', /'.join(choices)}"
            if choices
            else "it has no ONNX, GGUF or transformers model"
        )
        raise SourceError(f"it has no model file {chosen}; {listed}" if chosen else listed)
    if chosen in PICKLED_WEIGHTS and step.options["trust-pickle"] != "yes":
        raise SourceError(
            f"its weights, {chosen}, are a pickle, which is code; give --trust-pickle if you trust it"
        )
    if chosen.endswith(".gguf"):
        stem = re.sub(r"\d{5}-of-\d{5}\.gguf$", "", chosen)
        for file in [
            file for file in choices if file == chosen or (stem != chosen and file.startswith(stem))
        ]:
            repository.link(file, step.folder / PurePosixPath(file).name)
        return Made(PurePosixPath(chosen).name)
    if is_causal and chosen in own_weights:
        _link_language_model(repository, chosen, step.folder / "model")
        return Made("model")
    if (
        architecture.endswith(("ForConditionalGeneration", "VisionEncoderDecoderModel"))
        and chosen in own_weights
    ):
        raise SourceError(
            f"{architecture} generates its answer step by step, and bakeoff times that only for causal "
            "language models; --task other times one pass"
        )
    others = [file for file in choices if file != chosen and file not in PICKLED_WEIGHTS and not named]
    note = f"{step.options['name']} is the file {chosen}."
    if others:
        note += f" To pick another, add its path to the name: /{', /'.join(others)}."

    tokenizer_files = ["tokenizer.json"] if "tokenizer.json" in repository.files else VOCABULARIES
    for file in [*tokenizer_files, *CONFIGS]:
        if file in repository.files:
            repository.link(file, step.folder / file)
    is_local = isinstance(repository, SavedFolder)
    if not is_local:
        note += _link_originals_configs(repository, step.folder, unreachable)
    if chosen.endswith(".onnx"):
        for location in step.options["weights"].splitlines():
            file = str(PurePosixPath(chosen).parent / location)
            if file not in repository.files:
                raise SourceError(f"its weights file {file} is missing")
            repository.link(file, step.folder / location)
        repository.link(chosen, step.folder / PurePosixPath(chosen).name)
        return Made(PurePosixPath(chosen).name, [note])
    is_safe = chosen in SAFE_WEIGHTS
    call = f"transformers_model({repository.name!r}, {repository.revision!r}, {is_safe}, __file__)"
    return Made(_write_script(step.folder, "transformers", call), [] if is_local else [note])


def _link_originals_configs(copy: Repository, folder: Path, unreachable: str) -> str:
    """A converted copy names the model that it was made from, and leaves out how that one pools its tokens.

    Returns a sentence for the report if the original has those files.
    """
    if "config.json" not in copy.files or any(file in copy.files for file in SENTENCE_CONFIGS):
        return ""
    try:
        name = str(json.loads((folder / "config.json").read_bytes())["_name_or_path"])
        # A model of another name is only where its training began.
        if name == copy.name or name.partition("/")[2] != copy.name.partition("/")[2]:
            return ""
        original = Repository(name, None, unreachable)
    except (KeyError, TypeError, ValueError, SourceError):
        return ""
    found = [file for file in SENTENCE_CONFIGS if file in original.files]
    for file in found:
        original.link(file, folder / file)
    return f" Its pooling and its limit on tokens are those of {name}." if found else ""


def _usual(choices: list[str]) -> str | None:
    only_onnx = [file for file in choices if file.endswith(".onnx")]
    preferred = [*USUAL_ONNX, *SAFE_WEIGHTS, *(only_onnx if len(only_onnx) == 1 else []), *PICKLED_WEIGHTS]
    return next((file for file in preferred if file in choices), None)


def _write_script(folder: Path, package: str, call: str) -> str:
    if importlib.util.find_spec(package) is None:
        raise ImportError(f"it needs {package}; run: pip install {package}")
    offline = "import os\nos.environ['HF_HUB_OFFLINE'] = '1'\n" if constants.HF_HUB_OFFLINE else ""
    (folder / "model.py").write_text(
        f"{offline}from bakeoff.sdk.pytorch import hub_models\n\ndef build():\n    return hub_models.{call}\n"
    )
    return "model.py"

"""The step that turns `hf:` and `timm:` names into files, through the hub's own client and cache."""

import importlib.util
import re
from pathlib import Path, PurePosixPath

import huggingface_hub
from huggingface_hub import errors

from bakeoff.backend import Made, SourceError, Step

USUAL_ONNX = ["onnx/model.onnx", "model.onnx"]
SAFE_WEIGHTS = ["model.safetensors", "model.safetensors.index.json"]
PICKLED_WEIGHTS = ["pytorch_model.bin", "pytorch_model.bin.index.json"]

OLD_TOKENIZER_FILES = [
    "tokenizer_config.json",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "spiece.model",
]


class Repository:
    def __init__(self, name: str, revision: str | None) -> None:
        self.name, self.revision = name, revision
        try:
            self.files = huggingface_hub.list_repo_files(name, revision=revision)
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError) as error:
            raise SourceError("the hub has no such model, or it needs `hf auth login`") from error
        except Exception as error:
            self.files = self._cached_files()
            if not self.files:
                raise SourceError(f"it is not in the cache, and the hub did not give it: {error}") from error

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

    def link(self, file: str, folder: Path) -> str:
        (folder / PurePosixPath(file).name).symlink_to(self.download(file))
        return PurePosixPath(file).name


def convert(step: Step) -> Made:
    scheme, _, name = step.options["name"].partition(":")
    trusted = step.options["trust-pickle"] == "yes"
    if scheme == "timm":
        return Made(_write_script(step.folder, "timm", f"timm_model({name!r}, __file__)"))

    parts = re.fullmatch(r"([\w.-]+(?:/[\w.-]+)?)(?:@([^/]+))?(?:/(.+))?", name)
    if not parts:
        raise SourceError("a name is hf:OWNER/MODEL, then perhaps @REVISION, then perhaps /FILE")
    repository = Repository(parts[1], parts[2])
    choices = [
        file for file in repository.files if file.endswith(".onnx") or file in SAFE_WEIGHTS + PICKLED_WEIGHTS
    ]
    chosen = parts[3] or _usual(choices)
    if chosen not in choices:
        listed = (
            f"add one of these to the name: /{', /'.join(choices)}"
            if choices
            else "it has no ONNX or transformers model"
        )
        raise SourceError(f"it has no model file {chosen}; {listed}" if chosen else listed)
    others = [file for file in choices if file != chosen and file not in PICKLED_WEIGHTS and not parts[3]]
    note = f"{step.options['name']} is the file {chosen}."
    if others:
        note += f" To pick another, add its path to the name: /{', /'.join(others)}."

    tokenizer_files = ["tokenizer.json"] if "tokenizer.json" in repository.files else OLD_TOKENIZER_FILES
    for file in [*tokenizer_files, "config.json", "preprocessor_config.json"]:
        if file in repository.files:
            repository.link(file, step.folder)
    if chosen.endswith(".onnx"):
        for side_file in (file for file in repository.files if file.startswith(chosen) and file != chosen):
            repository.link(side_file, step.folder)
        return Made(repository.link(chosen, step.folder), [note])
    if chosen in PICKLED_WEIGHTS and not trusted:
        raise SourceError(
            f"its weights, {chosen}, are a pickle, which is code; give --trust-pickle if you trust it"
        )
    call = f"transformers_model({repository.name!r}, {repository.revision!r}, {chosen in SAFE_WEIGHTS})"
    return Made(_write_script(step.folder, "transformers", call), [note])


def _usual(choices: list[str]) -> str | None:
    only_onnx = [file for file in choices if file.endswith(".onnx")]
    preferred = [*USUAL_ONNX, *SAFE_WEIGHTS, *(only_onnx if len(only_onnx) == 1 else []), *PICKLED_WEIGHTS]
    return next((file for file in preferred if file in choices), None)


def _write_script(folder: Path, package: str, call: str) -> str:
    if importlib.util.find_spec(package) is None:
        raise ImportError(f"it needs {package}; run: pip install {package}")
    (folder / "model.py").write_text(
        f"from bakeoff.sources import hub_models\n\ndef build():\n    return hub_models.{call}\n"
    )
    return "model.py"

"""Writes what follows from the driver: the record's schema and types, Python's keywords and docs/flags.md.

Run it after a change to the record or to the table of settings. With --check it only says whether a file
is out of date.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DRIVER = ROOT / "build/dev/lib/bakeoff/bin/bakeoff"
NOTICE = "scripts/generate.py writes this file."

# These objects are read by attribute, and every other one is a dict.
CLASSES = {
    "": "RecordFields",
    "results": "RowFields",
    "results.effective": "Effective",
    "results.agreement": "Agreement",
    "results.accuracy": "Accuracy",
    "results.latency": "Latency",
    "results.ratio": "Ratio",
    "results.versus_best": "Ratio",
    "results.end_to_end": "Ratio",
    "results.setup": "Setup",
    "results.generation": "Generation",
    "decisions": "Decision",
    "decisions.caveats": "Caveat",
}
SCALARS = {"string": "str", "integer": "int", "number": "float", "boolean": "bool"}

# A keyword's type follows from the form in which help shows its value.
LISTS = "str | float | Sequence[str | float]"
KEYWORD_TYPES = {
    "": "bool",
    "N": "int",
    "SIZE": "int | str",
    "FILE": "str | PathLike[str]",
    "NAME|FILE.py": "str | PathLike[str]",
    "DIR": "str | PathLike[str]",
    "PATH": "Any",
    "NAME[:KEY=VALUE,...]": "str | Sequence[str]",
    **dict.fromkeys(["TIME", "SECONDS", "PERCENT", "ERROR", "RATIO"], "float | str"),
    **dict.fromkeys(["NAME", "KIND", "LEVEL", "FIGURE"], "str"),
}


def type_of(schema: dict[str, Any], path: str, classes: dict[str, str]) -> str:
    if "const" in schema:
        return "int"
    if "enum" in schema:
        words = [word for word in schema["enum"] if word is not None]
        return f"Literal{words}" + " | None" * (None in schema["enum"])
    kind, *null = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if kind == "array":
        name = f"list[{type_of(schema['items'], path, classes)}]"
    elif "additionalProperties" in schema:
        name = f"dict[str, {type_of(schema['additionalProperties'], path, classes)}]"
    elif kind == "object" and path in CLASSES:
        name = CLASSES[path]
        members = {
            key: type_of(part, f"{path}.{key}".lstrip("."), classes)
            for key, part in schema["properties"].items()
            if (path, key) != ("", "results")  # Record declares these, as its own class of rows.
        }
        classes[name] = "".join(f"    {key}: {own}\n" for key, own in members.items())
    else:
        name = SCALARS.get(kind, "dict[str, Any]")
    return name + " | None" * bool(null)


def record_types(schema: dict[str, Any]) -> str:
    classes: dict[str, str] = {}
    type_of(schema["properties"]["results"], "results", classes)
    type_of(schema, "", classes)
    text = f'"""The types of a record, from docs/record.schema.json. {NOTICE}"""\n\n'
    text += "from dataclasses import dataclass\nfrom typing import Any, Literal\n"
    return text + "".join(
        f"\n\n@dataclass(frozen=True)\nclass {name}:\n{body}" for name, body in classes.items()
    )


def keywords(table: dict[str, dict[str, dict[str, Any]]]) -> str:
    text = f'"""The keywords of each command, from the table of settings. {NOTICE}"""\n\n'
    text += "from collections.abc import Mapping, Sequence\nfrom os import PathLike\n"
    text += "from typing import Any, TypedDict\n"
    for command, settings in table.items():
        text += f"\n\nclass {command.title()}Settings(TypedDict, total=False):\n"
        for name, setting in settings.items():
            form = setting["form"]
            own = "Mapping[str, Any]" if form.startswith("NAME=") else KEYWORD_TYPES.get(form, LISTS)
            own = "Any" if own == "Any" or name == "pipeline" else f"{own} | None"
            # The API has arguments of its own for these, and prints no report.
            if name not in ("json", "verbose") and (command, name) not in (("race", "size"), ("tune", "out")):
                text += f"    {name.replace('-', '_')}: {own}\n"
    every = {name: setting for settings in reversed(table.values()) for name, setting in settings.items()}
    forms = {name: setting["form"] for name, setting in sorted(every.items())}
    repeated = sorted(name for name, setting in every.items() if setting["repeats"])
    return f"{text}\n\nFORMS = {forms}\nREPEATED = {repeated}\n"


def flags_page(table: dict[str, dict[str, dict[str, Any]]]) -> str:
    def lines(settings: dict[str, dict[str, Any]]) -> str:
        text = "| Flag | Meaning |\n|---|---|\n"
        for name, setting in settings.items():
            flag = f"--{name} {setting['form']}".strip()
            text += (
                "| "
                + " | ".join(cell.replace("|", "\\|") for cell in (f"`{flag}`", setting["help"]))
                + " |\n"
            )
        return text

    run = table["run"]
    text = (
        f"# Flags\n\n<!-- {NOTICE} -->\nThese are the flags of `bakeoff run`. The other commands share many "
        "of them, and each command's `--help` lists those that it takes.\n"
        "Times may have a unit: `us`, `ms`, `s`, `min` or `h`.\n"
    )
    for group in dict.fromkeys(setting["group"] for setting in run.values()):
        text += f"\n## {group}\n\n" + lines({name: own for name, own in run.items() if own["group"] == group})
    others = {
        f"{name} {own['form']}".strip() + f"` of `{command}": own | {"form": ""}
        for command, settings in table.items()
        for name, own in settings.items()
        if name not in run or own["form"] != run[name]["form"] or (command, name) == ("tune", "max-memory")
    }
    return f"{text}\n## Flags of other commands\n\n{lines(others)}"


def formatted(text: str) -> str:
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", "generated.py"]
    return subprocess.check_output(command, input=text, text=True, cwd=ROOT)


def main() -> int:
    schema = subprocess.check_output([DRIVER, "schema"], text=True)
    table = json.loads(subprocess.check_output([DRIVER, "settings"]))
    files = {
        ROOT / "docs/record.schema.json": schema,
        ROOT / "python/bakeoff/_record_types.py": formatted(record_types(json.loads(schema))),
        ROOT / "python/bakeoff/_settings.py": formatted(
            keywords({name: table[name] for name in ("run", "tune", "race")})
        ),
        ROOT / "docs/flags.md": flags_page(table),
    }
    stale = [path for path, text in files.items() if not path.exists() or path.read_text() != text]
    for path in stale:
        if "--check" in sys.argv:
            print(f"{path.relative_to(ROOT)} is out of date; run: .venv/bin/python scripts/generate.py")
        else:
            path.write_text(files[path])
    return int(bool(stale) and "--check" in sys.argv)


if __name__ == "__main__":
    sys.exit(main())

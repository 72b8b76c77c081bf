"""Examples in --help and in the manual, and completions."""

import re
import shlex
import subprocess

import pytest
from driving import ROOT


def commands_of(bakeoff):
    return re.findall(r"^  (\w+) ", bakeoff("--help").stdout.partition("Subcommands:")[2], re.MULTILINE)


def test_every_example_in_the_help_and_the_manual_has_a_command_and_flags_that_exist(bakeoff):
    helps = {name: bakeoff(name, "--help").stdout for name in commands_of(bakeoff)}
    assert len(helps) > 10 and all(f"\n  bakeoff {name} " in text for name, text in helps.items())
    pages = [path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]]
    blocks = [block for page in pages for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)]
    texts = [*blocks, *(text.partition("Example")[2] for text in helps.values())]
    lines = [line for text in texts for line in re.findall(r"(?:^|[ /])bakeoff (.+)", text, re.MULTILINE)]

    assert len(lines) > 40
    for line in lines:
        name, *words = shlex.split(line.rstrip("\\)"), comments=True)
        known = re.findall(r"--[\w-]+", helps[name].partition("Example")[0])
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= set(known), line


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ru", "run"),
        ("ser", ""),
        ("tune --max-f", "--max-file-size"),
        ("report --max-f", ""),
        ("run --backend op", "openvino"),
        ("run --effort = t", "thorough"),
        ("run --precision fp32,i", "fp32,int8 fp32,int4"),
        ("run --data mo", ""),
    ],
)
def test_bash_completes_commands_flags_and_values(bakeoff, typed, offered):
    ask = f'COMP_WORDS=(bakeoff {typed}); COMP_CWORD={len(typed.split())}; _bakeoff; echo "${{COMPREPLY[*]}}"'

    said = subprocess.check_output(["bash", "-c", bakeoff("completions", "bash").stdout + ask], text=True)

    assert said.strip() == offered


@pytest.mark.extended
def test_fish_and_zsh_complete_too(bakeoff):
    def shell(name, before, after):
        (bakeoff.folder / "script").write_text(before + bakeoff("completions", name).stdout + after)
        home = {"HOME": str(bakeoff.folder), "PATH": bakeoff.environment["PATH"]}
        return subprocess.check_output([name, bakeoff.folder / "script"], env=home, text=True)

    assert shell("fish", "", "complete -C 'bakeoff run --backend openv'").split()[0] == "openvino"
    ask = "words=(bakeoff run --backend openv); COMP_WORDS=($words); COMP_CWORD=3; compgen -F _bakeoff"
    assert shell("zsh", "autoload compinit && compinit -u\n", ask).split() == ["openvino"]


def test_every_link_in_the_manual_leads_to_a_file_and_a_heading():
    pages = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/**/*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
    ]
    assert len(links) > 100
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), (page, link)
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                page,
                link,
            )


def test_the_manifest_with_every_key_is_one_that_bakeoff_reads(bakeoff):
    (folder := bakeoff.folder / "backends/mine").mkdir(parents=True)
    (folder / "backend.toml").write_text((ROOT / "examples/backends/every-key.toml").read_text())
    bakeoff.environment["BAKEOFF_BACKENDS"] = str(folder.parent)
    outcome = bakeoff("doctor")
    assert outcome.code == 0 and "pip install my-runtime" in outcome.said, outcome.stderr

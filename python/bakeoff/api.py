"""`bakeoff.run`: the command line's main job, from a script or a notebook."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any

from bakeoff._driver import DRIVER, environment
from bakeoff._staging import Staging
from bakeoff.record import Record

Pathlike = str | os.PathLike[str]


class BakeoffError(RuntimeError):
    """The run gave no record. A candidate's fault is a row, never this."""


class InputError(BakeoffError, ValueError):
    """The call or its input is wrong, or past a limit."""


def run(
    source: Any,
    example_inputs: Any = None,
    *,
    backend: str | Sequence[str] | None = None,
    precision: str | Sequence[str] | None = None,
    device: str | Sequence[str] | None = None,
    threads: int | Sequence[int] | None = None,
    batch: int | Sequence[int] | None = None,
    scenario: str | None = None,
    goal: str | None = None,
    rate: float | None = None,
    concurrency: int | Sequence[int] | None = None,
    max_latency: float | str | None = None,
    duration: float | str | None = None,
    dim: Mapping[str, int | Sequence[int]] | None = None,
    shape: Mapping[str, Sequence[int]] | None = None,
    input: Mapping[str, Any] | None = None,
    data: Any = None,
    labels: Any = None,
    class_names: Pathlike | None = None,
    calibration: Any = None,
    calibration_samples: int | None = None,
    max_accuracy_drop: float | str | None = None,
    task: str | None = None,
    tokenizer: Pathlike | None = None,
    pipeline: Pathlike | Sequence[Pathlike] | None = None,
    preset: str | None = None,
    preprocessing: Mapping[str, Any] | None = None,
    config: Pathlike | None = None,
    effort: str | None = None,
    seed: int | None = None,
    tolerance: float | None = None,
    abs_tolerance: float | None = None,
    time_limit: float | None = None,
    timeout: float | None = None,
    convert_timeout: float | None = None,
    max_memory: int | str | None = None,
    trust_pickle: bool = False,
    no_fallback: bool = False,
    quiet: bool = False,
    explain: bool = False,
    tuning: Mapping[str, Any] | None = None,
) -> Record:
    """Converts, checks and races a model. Keywords are named for the flags of `bakeoff run`.

    `source` is a path, a list of paths, or a live `torch.nn.Module`, which is copied and left as it is.
    `example_inputs` is what a module is called with: a tensor, a tuple of arguments, or a dict of keyword
    arguments. For a path it is the tensors of one call, in the model's order or by name.
    `data` and `calibration` are a path, an array of samples, or a dict of them by input name; `labels` a path
    or an array. `max_accuracy_drop` is in percent. `explain` makes it `bakeoff explain`.
    `preprocessing` holds the flags for photos, such as `{"size": (320, 240), "mean": 0.5}`.
    Times are in seconds, or text with a unit. `tuning` holds the further flags of `bakeoff tune`; see `tune`.
    After Ctrl-C the record holds the results so far and has `interrupted` set.
    """
    plain = {
        "effort": effort, "seed": seed, "tolerance": tolerance, "time-limit": time_limit, "timeout": timeout,
        "convert-timeout": convert_timeout, "max-memory": max_memory,
        "abs-tolerance": abs_tolerance, "tokenizer": tokenizer, "config": config, "class-names": class_names,
        "calibration-samples": calibration_samples, "max-accuracy-drop": max_accuracy_drop, "task": task,
        "preset": preset, "scenario": scenario, "goal": goal, "rate": rate, "duration": duration,
        "max-latency": f"{max_latency}s" if isinstance(max_latency, int | float) else max_latency,
        **(tuning or {}),
    }  # fmt: skip
    lists = {
        "backend": backend,
        "precision": precision,
        "device": device,
        "threads": threads,
        "batch": batch,
        "concurrency": concurrency,
    }
    flags = [f"--{name}={value}" for name, value in plain.items() if value is not None]
    flags += [f"--{name}={item}" for name, value in lists.items() for item in _items(value)]
    flags += [f"--dim={name}={','.join(map(str, _items(sizes)))}" for name, sizes in (dim or {}).items()]
    for name, sizes in (shape or {}).items():
        flags.append(f"--shape={name}={'x'.join(map(str, _items(sizes))) or 'scalar'}")
    flags += [f"--pipeline={item}" for item in _items(pipeline)]
    for name, value in (preprocessing or {}).items():
        flags.append(
            f"--{name.replace('_', '-')}={('x' if name == 'size' else ',').join(map(str, _items(value)))}"
        )
    switches = {"--trust-pickle": trust_pickle, "--no-fallback": no_fallback, "--quiet": quiet}
    flags += [flag for flag, wanted in switches.items() if wanted]

    with Staging() as staging:
        if hasattr(source, "state_dict"):
            if example_inputs is None:
                raise InputError("a module needs example_inputs, the arguments to call it with")
            sources = [staging.module(source, example_inputs)]
        else:
            sources = [path_argument(item) for item in _items(source)]
            if isinstance(example_inputs, Mapping):
                input = {**example_inputs, **(input or {})}
            elif example_inputs is not None:
                if data is not None:
                    raise InputError("give a file either example_inputs or data, not both")
                data = staging.call(
                    example_inputs if isinstance(example_inputs, tuple | list) else [example_inputs]
                )
        for name, value in (input or {}).items():
            is_typed = isinstance(value, str | os.PathLike | int | float)
            flags.append(f"--input={name}={value if is_typed else staging.array(value)}")
        for name, given in (("data", data), ("calibration", calibration)):
            if given is not None:
                flags.append(
                    f"--{name}={given if isinstance(given, str | os.PathLike) else staging.samples(given)}"
                )
        if labels is not None:
            flags.append(
                f"--labels={labels if isinstance(labels, str | os.PathLike) else staging.array(labels)}"
            )
        command = "tune" if tuning else "explain" if explain else "run"
        return run_driver([command, "--json=-", *flags, *sources], staging)


def tune(
    source: Any,
    example_inputs: Any = None,
    *,
    out: Pathlike,
    host: str | None = None,
    max_file_size: int | str | None = None,
    **flags: Any,
) -> Record:
    """Finds the fastest correct setting for one workload, and writes its bundle to `out`.

    It takes the keywords of `run`. The record is that of the final race, and its `shipped` is the winner.
    """
    if flags.get("explain"):
        raise InputError("explain is for bakeoff.run")
    tuning = {"out": out, "host": host, "max-file-size": max_file_size}
    return run(source, example_inputs, tuning=tuning, **flags)


def _items(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def path_argument(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"a source is a path or a torch.nn.Module, not a {type(source).__name__}")
    path: str = os.fspath(source)
    return f"./{path}" if path.startswith("-") else path


def _relay(stream: IO[bytes], errors: list[str]) -> None:
    """Progress goes through sys.stderr, because a notebook does not show the process's own."""
    for raw in stream:
        line = raw.decode(errors="replace")
        if line.startswith("error: "):
            errors.append(line.removeprefix("error: ").strip())
        else:
            print(line, end="", file=sys.stderr, flush=True)


def run_driver(arguments: list[str], staging: Staging) -> Record:
    errors: list[str] = []
    with (
        staging.anonymous_file() as output,
        subprocess.Popen(
            [DRIVER, *arguments],
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
        ) as driver,
    ):
        relay = threading.Thread(target=_relay, args=(driver.stderr, errors), daemon=True)
        relay.start()
        try:
            driver.wait()
        except KeyboardInterrupt:
            driver.send_signal(signal.SIGINT)
            driver.wait()
        finally:
            driver.kill()
        relay.join()
        output.seek(0)
        text = output.read()
    if text and not errors:
        return Record.from_json(staging.hide_paths(text))
    if driver.returncode == 128 + signal.SIGINT:
        raise KeyboardInterrupt
    message = staging.hide_paths(
        (" ".join(errors) or f"the driver ended with status {driver.returncode}").encode()
    ).decode()
    raise (InputError if driver.returncode == 2 else BakeoffError)(message)

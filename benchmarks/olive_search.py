"""Olive's search for the fastest static int8 within a limit on KL: MODEL SAMPLES LIMIT SECONDS FOLDER

accuracy_control.py runs it in Olive's own environment. Half of the samples calibrate, and half judge.
It needs olive-ai 0.10 and transformers 4, since 0.13 loses the settings of a custom metric.
"""

import os
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

os.environ["OLIVE_DISABLE_TELEMETRY"] = "1"
import numpy as np
import olive.workflows
import onnxruntime
from olive.data.registry import Registry


def log_shares(session: Any, samples: Any) -> Any:
    name = session.get_inputs()[0].name
    logits = np.concatenate([session.run(None, {name: one[None]})[0] for one in samples]).astype(np.float64)
    return logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)


def main(model: str, file: str, limit: str, seconds: str, folder: str) -> None:
    calibrating, judging = np.array_split(np.load(file), 2)
    source = onnxruntime.InferenceSession(model)
    expected = log_shares(source, judging)
    Registry.register_dataset("samples")(
        lambda: [({source.get_inputs()[0].name: one}, 0) for one in calibrating]
    )

    def mean_kl(candidate: Any, _device: Any, _providers: Any) -> float:
        own = log_shares(onnxruntime.InferenceSession(candidate.model_path), judging)
        return float((np.exp(expected) * (expected - own)).sum(axis=1).mean())

    # Olive finds a metric only by its name in a script.
    sys.modules["metric_of_search"] = ModuleType("metric_of_search")
    vars(sys.modules["metric_of_search"])["mean_kl"] = mean_kl
    Path(folder).mkdir(parents=True, exist_ok=True)
    (script := Path(folder, "metric.py")).write_text("from metric_of_search import mean_kl\n")
    kl = {
        "name": "kl",
        "priority": 1,
        "higher_is_better": False,
        "goal": {"type": "threshold", "value": float(limit)},
    }
    metrics = [
        {
            "name": "kl",
            "type": "custom",
            "sub_types": [kl],
            "user_config": {"user_script": str(script), "evaluate_func": "mean_kl"},
        },
        {
            "name": "time",
            "type": "latency",
            "data_config": "data",
            "sub_types": [{"name": "avg", "priority": 2}],
        },
    ]
    search = {
        "execution_order": "joint",
        "sampler": "tpe",
        "max_samples": 1000,
        "seed": 0,
        "max_time": int(seconds),
    }
    olive.workflows.run(
        {
            "input_model": {"type": "ONNXModel", "model_path": model},
            "data_configs": [
                {
                    "name": "data",
                    "load_dataset_config": {"type": "samples"},
                    "dataloader_config": {"batch_size": 1},
                }
            ],
            "evaluators": {"both": {"metrics": metrics}},
            "evaluator": "both",
            "passes": {"quantise": {"type": "OnnxStaticQuantization", "data_config": "data"}},
            "search_strategy": search,
            "cache_dir": str(Path(folder, "cache")),
            "output_dir": str(Path(folder, "output")),
            "log_severity_level": 1,
        }
    )


if __name__ == "__main__":
    main(*sys.argv[1:])

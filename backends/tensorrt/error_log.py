"""TensorRT returns None or False when it fails, and says why only to its logger."""

import sys
from typing import Any

import tensorrt


class ErrorLog(tensorrt.ILogger):  # type: ignore[misc]
    def __init__(self) -> None:
        tensorrt.ILogger.__init__(self)
        self._errors: list[str] = []
        tensorrt.init_libnvinfer_plugins(self, "")

    def log(self, severity: Any, message: str) -> None:
        if int(severity) <= int(tensorrt.ILogger.Severity.WARNING):
            print(message, file=sys.stderr)
        if int(severity) <= int(tensorrt.ILogger.Severity.ERROR):
            self._errors.append(message)

    def require(self, result: Any, failure: str) -> Any:
        if result is None or result is False:
            raise RuntimeError(": ".join([failure, *self._errors[:1]]))
        return result

"""Convert a model for every runtime, check the answers, race them and say which to ship."""

from bakeoff._driver import get_include
from bakeoff.api import BakeoffError, InputError, run, tune
from bakeoff.record import Record, Row, load

__all__ = ["BakeoffError", "InputError", "Record", "Row", "get_include", "load", "run", "tune"]

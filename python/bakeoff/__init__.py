"""Convert a model for every runtime, check the answers, race them and say which to ship."""

from bakeoff._driver import get_include
from bakeoff.api import run, tune
from bakeoff.errors import BakeoffError, InputError
from bakeoff.functions import candidate, cpp, inputs
from bakeoff.live_race import race
from bakeoff.record import Record, Row, load

__all__ = [
    "BakeoffError",
    "InputError",
    "Record",
    "Row",
    "candidate",
    "cpp",
    "get_include",
    "inputs",
    "load",
    "race",
    "run",
    "tune",
]

"""Convert a model for every runtime, check the answers, race them and say which to ship."""

from bakeoff.api import BakeoffError, InputError, run
from bakeoff.record import Record, Row, load

__all__ = ["BakeoffError", "InputError", "Record", "Row", "load", "run"]

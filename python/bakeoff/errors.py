"""The errors that the Python API raises."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bakeoff.record import Record


class BakeoffError(RuntimeError):
    """The run could not do all that it was asked. A candidate's fault is a row, never this."""

    record: "Record | None" = None
    """It is there if the error came after the race, as when a report or a bundle was not written."""


class InputError(BakeoffError, ValueError):
    """The call or its input is wrong, or past a limit."""

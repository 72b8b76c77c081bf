"""The errors that the Python API raises."""


class BakeoffError(RuntimeError):
    """The run gave no record. A candidate's fault is a row, never this."""


class InputError(BakeoffError, ValueError):
    """The call or its input is wrong, or past a limit."""

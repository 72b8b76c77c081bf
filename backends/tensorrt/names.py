"""Leads from the names of a network's inputs back to the model's."""

from collections.abc import Container


def given_name(name: str, given: Container[str]) -> str:
    """The parser puts two underscores before the name of an input that is an output too."""
    return name if name in given else name.removeprefix("__")

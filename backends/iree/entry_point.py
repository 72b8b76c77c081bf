"""Chooses a module's entry function."""

from collections.abc import Iterable


def choose(functions: Iterable[str], wanted: str, error: type[Exception]) -> str:
    """`wanted` may be empty. The compiler adds "__init", and a "$async" twin to some."""
    names = [name for name in functions if not name.startswith("__") and "$" not in name]
    if wanted and wanted not in names:
        raise error(f'the module has no function "{wanted}"; it has: {", ".join(names)}')
    if not names:
        raise error("the module has no public function")
    if not wanted and len(names) > 1 and "main" not in names:
        raise error(f"the module has the functions {', '.join(names)}; give --backend iree:function=NAME")
    return wanted or ("main" if "main" in names else names[0])

"""Packages that only some of the work needs."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def extra(name: str) -> Iterator[None]:
    """Tells how to install what an import within lacks."""
    try:
        yield
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError(
            f"this needs {missing.name}: install dinekf with its extra, as dinekf[{name}]",
            name=missing.name,
        ) from None

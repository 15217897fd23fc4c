"""The CSV files of data sets, through the reader of recordings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf._arrays import adopt_as, new_table
from dinekf._native import ffi, lib, path_of
from dinekf.errors import attempt

_CELL = 8  # bytes


def axes(prefix: str, letters: str = "xyz") -> list[str]:
    return [prefix + letter for letter in letters]


def read_sheet(
    path: Path, *, in_seconds: bool, **fields: str | Sequence[str]
) -> dict[str, NDArray[Any]]:
    """The column `timestamp` as time_ns, and each field from its column or columns."""
    names = ["timestamp"]
    formats: list[tuple[str, np.dtype[Any]]] = [("time_ns", np.dtype("i8"))]
    for field, source in fields.items():
        names += [source] if isinstance(source, str) else source
        formats.append((field, np.dtype("f8" if isinstance(source, str) else ("f8", len(source)))))
    texts = [ffi.new("char[]", name.encode()) for name in names]
    columns = [(text, lib.COLUMN_NUMBER, _CELL * place, 0) for place, text in enumerate(texts)]
    layout, table = ffi.new("sheet_layout *", (_CELL * len(names), False, columns)), new_table()
    layout.columns[0].type = lib.COLUMN_TIME if in_seconds else lib.COLUMN_NANOSECONDS
    attempt(lib.sheet_gather, path_of(path), layout, table)
    rows = adopt_as(table, np.dtype(formats))
    return {field: rows[field] for field, _ in formats}

"""NumPy arrays to and from C's arrays, structs and tables."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinekf._native import ffi, lib
from dinekf.errors import InputError

Floats = NDArray[np.float64]
Rows = NDArray[np.void]

_SCALARS = {"double": "f8", "int64_t": "i8", "int32_t": "i4", "uint32_t": "u4", "size_t": np.uintp}


def _leaves(struct: Any, start: int) -> Iterator[tuple[str, Any, int]]:
    for name, field in struct.fields:
        kind, offset = field.type, start + field.offset
        if kind.kind == "struct":
            yield from _leaves(kind, offset)
        elif kind.kind == "array":
            yield name, (_SCALARS[kind.item.cname], (kind.length,)), offset
        else:
            yield name, _SCALARS[kind.cname], offset


@cache
def dtype_of(struct: str) -> np.dtype[np.void]:
    """A C struct's layout, with the fields of nested structs brought to the top."""
    names, formats, offsets = zip(*_leaves(ffi.typeof(struct), 0), strict=True)
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": ffi.sizeof(struct)}
    )


def new_struct(struct: str, **values: object) -> Any:
    """A C struct with these fields, and zeros in the rest."""
    made = ffi.new(f"{struct} *")
    for name, value in values.items():
        try:
            setattr(made, name, value)
        except (TypeError, OverflowError) as cause:
            raise InputError(f"{name} cannot be {value!r}: {cause}") from None
    return made


def adopt(table: Any, struct: str) -> Rows:
    """Moves a C table's rows into a read-only array, which frees them."""
    return adopt_as(table, dtype_of(struct))


def adopt_as(table: Any, dtype: np.dtype[np.void]) -> Rows:
    held = ffi.new("table *", (table.rows, table.count, table.capacity))
    table.rows, table.count, table.capacity = ffi.NULL, 0, 0
    owner = ffi.gc(held.rows, lambda _: lib.table_free(held))
    memory = ffi.buffer(owner, held.count * dtype.itemsize) if held.count else b""
    return np.frombuffer(memoryview(memory).toreadonly(), dtype)


def lend(rows: Rows) -> tuple[Any, int, int]:
    """A C table's fields, for contiguous rows that the caller keeps alive."""
    return ffi.from_buffer(rows), len(rows), len(rows)


def table_of(rows: Rows) -> Any:
    return ffi.new("table *", lend(rows))


def new_table() -> Any:
    """An empty table for C to fill."""
    return ffi.gc(ffi.new("table *"), lib.table_free)


def floats(values: ArrayLike, name: str, shape: tuple[int, ...]) -> Floats:
    """Contiguous doubles of just that shape."""
    array = np.asarray(values, np.float64, order="C")
    if array.shape != shape:
        raise InputError(f"{name} must have the shape {shape}, not {array.shape}")
    return array


def pointer(array: Floats) -> Any:
    return ffi.from_buffer("double[]", array)


def vector(values: Any, name: str, length: int = 3) -> Any:
    """A short vector as a sequence, which cffi copies faster than it borrows an array."""
    if type(values) is np.ndarray:
        if values.shape == (length,):
            return values.tolist()
    elif type(values) in (list, tuple) and len(values) == length:
        return values
    return floats(values, name, (length,)).tolist()

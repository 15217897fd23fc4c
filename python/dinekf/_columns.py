"""Turns a user's named columns into the rows of a C table."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf._arrays import Rows, dtype_of
from dinekf._native import ffi, lib, text_of
from dinekf.errors import InputError

NS_PER_S = 1_000_000_000
_NO_TIME = np.iinfo(np.int64).min  # C skips a row with such a stamp
_FARTHEST_SECONDS = 4.5e9


@dataclass(frozen=True)
class _Slot:
    """Where a column's values go in a row: a field of the struct, or one column of its file."""

    offset: int
    dtype: np.dtype[Any]
    optional: bool
    in_seconds: bool = False

    def offsets(self) -> range:
        return range(self.offset, self.offset + self.dtype.itemsize, self.dtype.base.itemsize)

    def view(self, rows: Rows) -> NDArray[Any]:
        return rows.getfield(self.dtype, self.offset)


def _file_columns(layout: Any) -> Iterator[tuple[str, _Slot]]:
    for column in layout.columns:
        if column.name == ffi.NULL:
            return
        is_time = column.type in (lib.COLUMN_TIME, lib.COLUMN_ARRIVAL)
        dtype = np.dtype("i8" if is_time else "u4" if column.type == lib.COLUMN_ID else "f8")
        yield text_of(column.name), _Slot(column.offset, dtype, column.optional_group > 0, is_time)


def _slots(struct: str, layout: Any) -> dict[str, _Slot]:
    slots = dict(_file_columns(layout))
    optional = {slot.offset for slot in slots.values() if slot.optional}
    for name, (dtype, offset, *_) in (dtype_of(struct).fields or {}).items():
        slots[name] = _Slot(offset, dtype, offset in optional)
    return slots


def nanoseconds(seconds: NDArray[np.float64]) -> NDArray[np.int64]:
    """Whole seconds are taken apart, so that Unix time loses nothing more."""
    known = np.isfinite(seconds)
    fraction, whole = np.modf(np.where(known, seconds, 0))
    if (np.abs(whole) > _FARTHEST_SECONDS).any():
        raise ValueError("a value is too large for a time in seconds")
    stamps = whole.astype(np.int64) * NS_PER_S + np.rint(fraction * NS_PER_S).astype(np.int64)
    return np.where(known, stamps, _NO_TIME)


def _converted(values: Any, slot: _Slot) -> NDArray[Any]:
    array = np.asarray(values)
    array = array.astype(np.float64) if array.dtype.kind == "O" else array
    if array.dtype.kind not in "iuf":
        raise ValueError("the values are not numbers")
    item = slot.dtype.shape
    if array.ndim > len(item) + 1 or array.shape[array.ndim - len(item) :] != item:
        raise ValueError(f"the shape must be {('rows', *item)}, not {array.shape}")
    if slot.in_seconds:
        return nanoseconds(array.astype(np.float64))
    if slot.dtype.base.kind == "f":
        return np.where(np.isnan(array), 0, array) if slot.optional else array
    with np.errstate(invalid="ignore"):
        whole = array.astype(slot.dtype)
    if (whole != array).any():
        limits = np.iinfo(slot.dtype)
        wrong = array[whole != array].flat[0]
        raise ValueError(f"{wrong} is not a whole number from {limits.min} to {limits.max}")
    return whole


def rows_of(table: str, given: Any, struct: str, layout: Any) -> Rows:
    """`given` is a mapping, a structured array or a data frame. Only a mapping, which is typed by
    hand, may not have columns that are unknown."""
    dtype = dtype_of(struct)
    if given is None:
        return np.zeros(0, dtype)
    if isinstance(given, np.ndarray) and given.dtype == dtype:
        return np.ascontiguousarray(given).reshape(-1)
    names = given.dtype.names if isinstance(given, np.ndarray) else getattr(given, "keys", list)()
    if names is None or not len(names):
        raise InputError(f"{table} must have named columns, as a dict or a data frame has")

    slots, columns = _slots(struct, layout), {}
    filled: set[int] = set()
    for name in names:
        key = str(name).strip().lower()
        if key not in slots and isinstance(given, Mapping):
            raise InputError(f"{table} has no column {name!r}; it has {', '.join(slots)}")
        if key not in slots:
            continue
        if filled.intersection(slots[key].offsets()):
            raise InputError(f"{table}, column {name}: another column gives the same values")
        filled.update(slots[key].offsets())
        try:
            columns[key] = _converted(given[name], slots[key])
        except (TypeError, ValueError) as cause:
            raise InputError(f"{table}, column {name}: {cause}") from None
    for key, slot in slots.items():
        if not slot.optional and slot.offset not in filled:
            raise InputError(f"{table} lacks the column {key}")

    lengths = {key: len(v) for key, v in columns.items() if v.ndim > slots[key].dtype.ndim}
    if len(set(lengths.values())) > 1:
        raise InputError(f"{table}: the columns differ in length, {lengths}")
    rows = np.zeros(max(lengths.values(), default=1), dtype)
    for key, values in columns.items():
        slots[key].view(rows)[...] = values
    if "arrival" in columns:
        arrivals = rows["delay_ns"]
        rows["delay_ns"] = np.where(arrivals == _NO_TIME, 0, arrivals - rows["time_ns"])
    return rows

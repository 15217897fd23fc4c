"""What the readers share: the site's tables, and the step from columns to a Recording."""

import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf._arrays import Floats, Rows
from dinekf._extras import extra
from dinekf._native import StrPath
from dinekf.errors import DinekfError, DinekfWarning, InputError
from dinekf.recording import Recording, Table, table_rows

ROBOT = 1001  # clear of the small numbers that anchors tend to have

Columns = Mapping[str, Any]


def warn(message: str) -> None:
    warnings.warn(message, DinekfWarning, stacklevel=3)


@contextmanager
def reading(path: object) -> Iterator[None]:
    """On a damaged file, other people's parsers raise errors of every kind."""
    try:
        yield
    except (DinekfError, Warning):
        raise
    except Exception as cause:
        raise InputError(f"cannot read {path}: {str(cause) or type(cause).__name__}") from cause


def read_yaml(path: StrPath) -> Any:
    with extra("importers"):
        import yaml
    with reading(path):
        return yaml.safe_load(Path(path).read_bytes())


def _anchor_rows(anchors: Table) -> Rows:
    if not (isinstance(anchors, str | os.PathLike) and Path(anchors).suffix in (".yaml", ".yml")):
        return table_rows("anchors", anchors)
    places = read_yaml(anchors)
    try:
        by_id = {int(key): [float(at[axis]) for axis in "xyz"] for key, at in places.items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{anchors} must map each anchor's id to its x, y and z") from None
    return table_rows("anchors", by_id)


def joined(parts: Sequence[Columns]) -> Columns | None:
    """Several sources' columns as one table. A single value stands for each row of its source."""
    if not parts:
        return None

    def whole(part: Columns, name: str) -> NDArray[Any]:
        count = max(len(column) for column in part.values() if np.ndim(column))
        return np.asarray(part[name]) if np.ndim(part[name]) else np.full(count, part[name])

    return {name: np.concatenate([whole(part, name) for part in parts]) for name in parts[0]}


def resampled(values: Floats, own_ns: NDArray[np.int64], wanted_ns: NDArray[np.int64]) -> Floats:
    """Vectors at other stamps, along straight lines."""
    order = np.argsort(own_ns, kind="stable")
    own, wanted = own_ns[order] - own_ns[0], wanted_ns - own_ns[0]
    return np.column_stack([np.interp(wanted, own, axis) for axis in values[order].T])


def assemble(
    source: object, anchors: Table, tags: Table, starts: Table, **tables: Table
) -> Recording:
    """Explains, in a log's own terms, the two things that most often keep it from running."""
    rows = {name: table_rows(name, tables.get(name)) for name in ("imu", "ranges", "tdoa")}
    rows |= {"anchors": _anchor_rows(anchors), "tags": table_rows("tags", tags)}
    known = [rows["imu"]["robot"], rows["anchors"]["anchor"], rows["tags"]["tag"]]
    named = [rows["ranges"]["from"], rows["ranges"]["to"]]
    named += [rows["tdoa"]["anchor_a"], rows["tdoa"]["anchor_b"]]
    unknown = np.setdiff1d(np.concatenate(named), np.concatenate(known)).tolist()
    if unknown:
        listed = ", ".join(map(str, unknown[:20])) + ", ..." * (len(unknown) > 20)
        raise InputError(
            f"{source} has measurements of radios that nothing places: {listed}. List them in "
            "--anchors (columns anchor, x, y, z) or in --tags (columns tag, robot, x, y, z)"
        )
    if not len(rows["ranges"]) + len(rows["tdoa"]):
        warn(f"{source} gave no ranges; to run the recording, add ranges.csv or start.csv to it")
    return Recording(**{**tables, **rows}, starts=starts)

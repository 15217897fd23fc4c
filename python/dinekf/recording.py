"""A team's measurements, as arrays."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from dinekf._arrays import Rows, adopt, dtype_of, lend, new_table, table_of
from dinekf._columns import rows_of
from dinekf._native import StrPath, ffi, lib, path_of, text_of, transcript
from dinekf.errors import DinekfWarning, attempt

Table = Any
"""A mapping of columns, a structured array or a data frame."""

_TABLES = {
    "imu": ("imu_row", b"imu.csv"),
    "anchors": ("anchor_row", b"anchors.csv"),
    "tags": ("tag_row", b"tags.csv"),
    "starts": ("start_row", b"start.csv"),
    "ranges": ("range_row", b"ranges.csv"),
    "tdoa": ("tdoa_row", b"tdoa.csv"),
    "bearings": ("bearing_row", b"bearings.csv"),
    "heights": ("height_row", b"heights.csv"),
}


def table_rows(name: str, given: Table | StrPath) -> Rows:
    """One table of a recording, not yet checked, from columns or from a CSV file."""
    struct, file = _TABLES[name]
    if isinstance(given, str | os.PathLike):
        data = ffi.gc(ffi.new("recording *"), lib.recording_free)
        attempt(lib.recording_read_file, path_of(given), file, data)
        return adopt(getattr(data, name), struct)
    is_by_id = isinstance(given, Mapping) and all(isinstance(key, Integral) for key in given)
    if is_by_id and name in ("anchors", "starts"):
        ids = "anchor" if name == "anchors" else "robot"
        given = {ids: list(given), "position": list(given.values())} if given else None
    return rows_of(name, given, struct, lib.recording_layout(file))


def _lent(tables: Mapping[str, Rows]) -> Any:
    return ffi.new("recording *", {name: lend(tables[name]) for name in _TABLES})


def _pose_rows(function: Callable[..., bool], source: object) -> Rows:
    poses = new_table()
    attempt(function, source, poses)
    return adopt(poses, "pose_row")


class Recording:
    """What the robots measured, and perhaps the ground truth, which no estimator reads.

    Each table is given as a dict of columns, a structured array or a data frame, with the names
    of the recording's files (time, gx, gy, ...) or of the fields below (time_ns, gyro, ...). A
    single value serves every row. `anchors` and `starts` may also be `{id: position}`. Rows may be
    in any order. Those with an unusable measurement are skipped, with a DinekfWarning.

    The tables come back as read-only structured arrays, in which a sigma of 0 means none.
    """

    imu: Rows
    """time_ns, delay_ns, robot, gyro, accel"""
    anchors: Rows
    """anchor, position, offset"""
    tags: Rows
    """tag, robot, lever_arm, offset"""
    starts: Rows
    """robot, position, quaternion, velocity, position_sigma, rotation_sigma, velocity_sigma"""
    ranges: Rows
    """time_ns, delay_ns, from, to, range, sigma"""
    tdoa: Rows
    """time_ns, delay_ns, tag, anchor_a, anchor_b, difference, sigma"""
    bearings: Rows
    """time_ns, delay_ns, from, to, direction, sigma"""
    heights: Rows
    """time_ns, delay_ns, robot, height, sigma"""
    warnings: list[str]
    """What was skipped."""

    def __init__(
        self,
        imu: Table,
        *,
        anchors: Table = None,
        tags: Table = None,
        starts: Table = None,
        ranges: Table = None,
        tdoa: Table = None,
        bearings: Table = None,
        heights: Table = None,
        truth: Table = None,
    ) -> None:
        given = (imu, anchors, tags, starts, ranges, tdoa, bearings, heights)
        rows = {name: table_rows(name, table) for name, table in zip(_TABLES, given, strict=True)}
        self._fill(lib.recording_take, _lent(rows))
        poses = rows_of("truth", truth, "pose_row", lib.POSE_TUM)
        self._keep("truth", _pose_rows(lib.truth_take, table_of(poses)))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"a Recording does not change; use replace({name}=...)")

    def _keep(self, name: str, value: object) -> None:
        vars(self)[name] = value

    def _adopt(self, data: Any) -> None:
        for name, (struct, _) in _TABLES.items():
            self._keep(name, adopt(getattr(data, name), struct))

    def _fill(self, function: Callable[..., bool], source: object) -> None:
        data = ffi.gc(ffi.new("recording *"), lib.recording_free)
        with transcript() as notes:
            attempt(function, source, data, notes.file)
            skips = text_of(lib.transcript_text(notes))
        self._adopt(data)
        self._keep("warnings", [line.removeprefix("warning: ") for line in skips.splitlines()])
        for line in self.warnings:
            warnings.warn(line, DinekfWarning, stacklevel=3)

    def _in_c(self) -> Any:
        return _lent(vars(self))

    @classmethod
    def read(cls, folder: StrPath) -> Recording:
        """Reads a folder of CSV files, as the command does."""
        recording = cls.__new__(cls)
        recording._fill(lib.recording_read, path_of(folder))
        recording._keep("_folder", Path(folder).absolute())
        return recording

    @cached_property
    def truth(self) -> Rows:
        """time_ns, robot, position, quaternion. It is read from the folder when first wanted."""
        folder = vars(self)["_folder"]
        if not (folder / "truth").is_dir():
            return np.zeros(0, dtype_of("pose_row"))
        return _pose_rows(lib.truth_read, path_of(folder))

    @property
    def robots(self) -> list[int]:
        """The ids of the robots, ascending."""
        return np.unique(self.imu["robot"]).tolist()

    def replace(self, **tables: Table) -> Recording:
        """A recording with these tables in place of ours. None drops a table."""
        kept = {name: getattr(self, name) for name in [*_TABLES, "truth"] if name not in tables}
        return Recording(**kept, **tables)

    def write(self, folder: StrPath) -> None:
        """Writes the CSV files and the truth. A folder that has such files already is refused."""
        truth = self.truth
        attempt(lib.recording_write, self._in_c(), path_of(folder))
        if len(truth):
            attempt(lib.truth_write, table_of(truth), path_of(folder))

    def __repr__(self) -> str:
        counts = (f"{len(getattr(self, name))} {name}" for name in _TABLES)
        return f"<Recording of rows: {', '.join(c for c in counts if not c.startswith('0'))}>"


def as_recording(source: Recording | StrPath) -> Recording:
    return source if isinstance(source, Recording) else Recording.read(source)

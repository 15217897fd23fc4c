"""Runs a whole recording through the code behind `dinekf run`."""

import warnings
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf import so3
from dinekf._arrays import Floats, Rows, adopt, new_struct, new_table, table_of
from dinekf._columns import NS_PER_S
from dinekf._native import StrPath, ffi, lib, path_of, text_of, transcript
from dinekf.errors import DinekfWarning, SettingError, attempt, error_of
from dinekf.recording import Recording, as_recording
from dinekf.records import Health, Link, from_row
from dinekf.settings import ALL_SETTINGS, explain, read_kalibr

_SYMMETRIC = [[0, 1, 2], [1, 3, 4], [2, 4, 5]]


class Trajectory:
    """One robot's results, with a row for each time."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.time_ns: NDArray[np.int64] = rows["time_ns"]
        self.position: Floats = rows["position"]
        self.quaternion: Floats = rows["quaternion"]
        self.velocity: Floats = rows["velocity"]
        self.validity: NDArray[np.uint32] = rows["validity"]

    def __len__(self) -> int:
        return len(self._rows)

    @cached_property
    def time(self) -> Floats:
        """In seconds, on the recording's clock."""
        return self.time_ns / NS_PER_S

    @cached_property
    def rotation(self) -> Floats:
        """3 x 3 matrices, from the body to the results' frame."""
        return so3.from_quaternion(self.quaternion)

    @cached_property
    def position_covariance(self) -> Floats:
        """3 x 3, in m^2."""
        return self._rows["position_covariance"][:, _SYMMETRIC]

    @cached_property
    def rotation_covariance(self) -> Floats:
        """3 x 3, of t in R_true = Exp(t) R, in rad^2."""
        return self._rows["rotation_covariance"][:, _SYMMETRIC]


@dataclass(frozen=True, eq=False, repr=False)
class Results(Mapping[int, Trajectory]):
    """A Trajectory for each robot that was placed, by its id."""

    rows: Rows
    """All of them in one structured array, by robot and then by time."""
    reference: int | None
    """The robot in whose body frame they are, or None for the world's."""
    method: str | None = None
    summary: str = ""
    """What the command prints of each robot's health."""
    health: dict[int, Health] = field(default_factory=dict)
    """Each robot's, at the end."""
    links: dict[int, list[Link]] = field(default_factory=dict)
    """Each robot's counters, at the end."""
    recording: Recording | None = None
    range_fits: Rows | None = None
    """With `residuals=True`: the residual and the verdict of each row of `recording.ranges`."""

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @cached_property
    def _trajectories(self) -> dict[int, Trajectory]:
        robots, found, first = self.rows["robot"], {}, 0
        while first < len(robots):
            end = bisect_right(robots, robots[first], first)
            found[int(robots[first])], first = Trajectory(self.rows[first:end]), end
        return found

    @property
    def warnings(self) -> list[str]:
        """The summary's warnings, each with its robot."""
        robot, found = "", []
        for line in self.summary.splitlines():
            if not line.startswith(" "):
                robot = line.split(":")[0] + ": " if line.startswith("robot") else ""
            if "warning: " in line:
                found.append(robot + line.strip().removeprefix("warning: "))
        return found

    def __getitem__(self, robot: int) -> Trajectory:
        if robot not in self._trajectories:
            raise KeyError(f"robot {robot} has no results; those that do are {list(self)}")
        return self._trajectories[robot]

    def __iter__(self) -> Iterator[int]:
        return iter(self._trajectories)

    def __len__(self) -> int:
        return len(self._trajectories)

    def __repr__(self) -> str:
        return f"<Results: {len(self.rows)} rows of {len(self)} robots>"

    def write(self, folder: StrPath) -> None:
        """Writes ID.csv and ID.tum for each robot, as the command does."""
        attempt(lib.results_write, table_of(self.rows), path_of(folder))


def read_results(folder: StrPath) -> Results:
    """Reads what `dinekf run` wrote. The files hold no velocity, which is NaN, and no validity."""
    table, reference = new_table(), ffi.new("uint32_t *")
    attempt(lib.results_read, path_of(folder), table)
    is_relative = lib.results_find_reference(table, reference)
    rows = adopt(table, "estimate_row").copy()
    rows["velocity"] = np.nan
    return Results(rows, reference[0] if is_relative else None)


def _endings(details: Any) -> tuple[dict[int, Health], dict[int, list[Link]]]:
    rows = iter(adopt(details.links, "dinekf_link"))
    health, links = {}, {}
    for ending in adopt(details.endings, "robot_ending"):
        robot = int(ending["robot"])
        health[robot] = from_row(Health, ending)
        links[robot] = [from_row(Link, next(rows)) for _ in range(ending["link_count"])]
    return health, links


def run(
    recording: Recording | StrPath,
    method: str | None = None,
    *,
    reference: int | None = None,
    rate: float | None = None,
    weights: StrPath | None = None,
    kalibr: StrPath | None = None,
    residuals: bool = False,
    **settings: float,
) -> Results:
    """Estimates every robot's pose. Other threads run meanwhile.

    `method` is "distributed", "joint", "neurio" or "relative"; by default, one that fits. The last
    two give poses in the body frame of `reference`, by default the lowest id, and can take other
    `weights`. `rate` is the rows a second. `kalibr` names an IMU file, over which `settings` win.
    With `residuals`, the results also have `range_fits`.
    """
    recording = as_recording(recording)
    settings = {**(read_kalibr(kalibr) if kalibr else {}), **settings}
    for name in settings.keys() - ALL_SETTINGS:
        raise error_of(lib.DINEKF_UNKNOWN_SETTING, explain(name), SettingError)
    data = recording._in_c()
    chosen = (
        attempt(lib.replay_method_named, method.encode())
        if method
        else lib.replay_fitting_method(data)
    )
    names = [ffi.new("char[]", name.encode()) for name in settings]
    choices = ffi.new("setting_choice[]", list(zip(names, settings.values(), strict=True)))
    weights_path = ffi.new("char[]", path_of(weights)) if weights else ffi.NULL
    details = ffi.gc(
        ffi.new("replay_details *", {"wants_fits": residuals}), lib.replay_details_free
    )
    estimates = new_table()
    with transcript() as notes:
        options = new_struct(
            "replay_options",
            settings=choices,
            setting_count=len(settings),
            has_reference=reference is not None,
            reference=reference or 0,
            output_rate=rate or 0,
            weights=weights_path,
            summary=notes.file,
            details=details,
        )
        attempt(lib.replay_run, chosen, data, options, estimates)
        summary = text_of(lib.transcript_text(notes))
    results = Results(
        adopt(estimates, "estimate_row"),
        details.reference if chosen.relative else None,
        text_of(chosen.name),
        summary,
        *_endings(details),
        recording,
        adopt(details.fits, "range_fit") if residuals else None,
    )
    if results.warnings:
        warnings.warn("\n".join(results.warnings), DinekfWarning, stacklevel=2)
    return results

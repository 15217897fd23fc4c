"""Errors against ground truth, from the code behind `dinekf evaluate`."""

from dataclasses import dataclass
from typing import Any

from dinekf._arrays import Rows, adopt, new_table, table_of
from dinekf._native import StrPath, ffi, lib
from dinekf.batch import Results, read_results
from dinekf.errors import InputError, attempt
from dinekf.recording import Recording, as_recording


@dataclass(frozen=True)
class Score:
    """An honest covariance has a NEES of 3. `coverage` is the share of the truth that was met."""

    position_rmse: float
    rotation_rmse_degrees: float
    position_nees: float
    rotation_nees: float
    coverage: float


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The Score of the whole team and of each robot, and the errors behind them.

    `errors` has a row for each true pose: time_ns, robot, position, rotation, position_sigma,
    rotation_sigma, position_nees and rotation_nees. Errors are true less estimated, in m and rad.
    """

    total: Score
    robots: dict[int, Score]
    errors: Rows


def score_of(sums: Any) -> Score:
    figures = lib.score_figures_of(sums)
    return Score(**{name: getattr(figures, name) for name in dir(figures)})


def truth_for(recording: Recording, reference: int | None) -> Rows:
    """The true poses in the world, or those of the others in the body frame of `reference`."""
    if not len(recording.truth):
        raise InputError("the recording has no ground truth")
    if reference is None:
        return recording.truth
    truth = new_table()
    attempt(lib.truth_take, table_of(recording.truth), truth)
    attempt(lib.truth_make_relative, truth, reference)
    return adopt(truth, "pose_row")


def evaluate(
    recording: Recording | StrPath, results: Results | StrPath, *, skip: float = 0
) -> Evaluation:
    """Scores results against the recording's truth, leaving out its first `skip` seconds."""
    results = results if isinstance(results, Results) else read_results(results)
    truth = truth_for(as_recording(recording), results.reference)
    sums, errors = new_table(), new_table()
    attempt(lib.score_with_errors, table_of(truth), table_of(results.rows), skip, sums, errors)
    robots = [ffi.cast("score_sums *", sums.rows) + index for index in range(sums.count)]
    total = ffi.new("score_sums *")
    for robot in robots:
        lib.score_merge(total, robot)
    attempt(lib.score_check, total)
    scores = {robot.robot: score_of(robot) for robot in robots}
    return Evaluation(score_of(total), scores, adopt(errors, "pose_error"))

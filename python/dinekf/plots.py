"""Pictures of results. Each function returns a Matplotlib figure, and opens no window."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf._arrays import Floats
from dinekf._columns import NS_PER_S
from dinekf._extras import extra
from dinekf.batch import Results
from dinekf.codes import Validity, Verdict
from dinekf.errors import InputError
from dinekf.radios import LinkRanges, ranges_by_link
from dinekf.scoring import Evaluation, Score, truth_for

with extra("plots"):
    from matplotlib import colormaps
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import LogFormatter, StrMethodFormatter

WIDTH = 11  # inches
MOST_POINTS = 3000  # of one line; a long run is thinned to this
MOST_NAMED = 12  # robots in a legend
MOST_LINKS = 24

_GREY, _BLUE, _ORANGE, _RED = "#8a8f98", "#1f6fb4", "#e08a00", "#d0202a"
_TIME = "time from the start (s)"


def _figure(height: float) -> Figure:
    return Figure(figsize=(WIDTH, height), layout="constrained")


def _tidy(axes: Any) -> None:
    axes.grid(color="#e6e8eb", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(which="both", labelsize=8)


def _colour(results: Results, robot: int) -> Any:
    return colormaps["tab10"](list(results).index(robot) % 10)


def _evenly(count: int) -> slice:
    return slice(None, None, -(-count // MOST_POINTS) or 1)


def _extremes(values: Floats) -> NDArray[np.intp]:
    """The places of each stretch's least and greatest value, so that thinning hides no spike."""
    size = 2 * len(values) // MOST_POINTS
    if size < 3:
        return np.arange(len(values))
    stretches = np.pad(values, (0, -len(values) % size), "edge").reshape(-1, size)
    found = np.stack([stretches.argmin(1), stretches.argmax(1)]) + size * np.arange(len(stretches))
    return np.unique(found)


def _seconds(results: Results, time_ns: NDArray[Any]) -> Floats:
    known = results.recording.imu if results.recording else results.rows
    return (time_ns - known["time_ns"].min()) / NS_PER_S


def _legend(figure: Figure, results: Results, *more: Line2D) -> None:
    named = list(results) if len(results) <= MOST_NAMED else []
    lines = [Line2D([], [], color=_colour(results, r), label=f"robot {r}") for r in named]
    if lines or more:
        figure.legend(
            handles=[*lines, *more], loc="outside lower center", ncols=7, frameon=False, fontsize=9
        )


def _true_paths(results: Results) -> list[Floats]:
    if results.recording is None or not len(results.recording.truth):
        return []
    truth = truth_for(results.recording, results.reference)
    return [truth["position"][truth["robot"] == robot] for robot in results]


def _within_view(results: Results, landmarks: list[Floats]) -> list[Floats]:
    """A lost robot can drift for kilometres, which would shrink the rest to a dot."""
    valid = [t.position[t.validity & Validity.POSITION_VALID > 0] for t in results.values()]
    trusted = np.concatenate([*valid, *landmarks])
    if not sum(map(len, valid)):
        return [trajectory.position for trajectory in results.values()]
    low, high = trusted.min(axis=0), trusted.max(axis=0)
    margin = max(1, (high - low).max())
    return [
        np.where(((p < low - margin) | (p > high + margin)).any(axis=1, keepdims=True), np.nan, p)
        for p in (trajectory.position for trajectory in results.values())
    ]


def team(results: Results) -> Figure:
    """The team's paths in 3-D and from above, with the anchors and any ground truth."""
    figure = _figure(5.2)
    space: Any = figure.add_subplot(1, 2, 1, projection="3d")
    above = figure.add_subplot(1, 2, 2)
    keys = [Line2D([], [], color="black", marker="o", linestyle="", label="last position")]

    def draw(points: Floats, **style: Any) -> None:
        shown = points[_evenly(len(points))]
        space.plot(*shown.T, **style)
        above.plot(*shown.T[:2], **style)

    for path in (true_paths := [path for path in _true_paths(results) if len(path)]):
        draw(path, color=_GREY, linewidth=0.7, linestyle="--")
    if true_paths:
        keys.append(Line2D([], [], color=_GREY, linestyle="--", label="truth"))
    anchors = results.recording.anchors if results.recording and results.reference is None else None
    landmarks = true_paths if anchors is None else [*true_paths, anchors["position"]]
    for robot, path in zip(results, _within_view(results, landmarks), strict=True):
        draw(path, color=_colour(results, robot), linewidth=1)
        draw(path[-1:], color=_colour(results, robot), marker="o", markersize=6)
    if anchors is not None and len(anchors):
        style: Any = {"color": "black", "marker": "^", "linestyle": "", "markersize": 7}
        draw(anchors["position"], **style)
        keys.append(Line2D([], [], label="anchor", **style))
        for place, ids in _by_place(anchors).items():
            above.annotate(ids, place, xytext=(5, 5), textcoords="offset points", fontsize=8)

    frame = "" if results.reference is None else f", in the body frame of robot {results.reference}"
    space.set(xlabel="x (m)", ylabel="y (m)", zlabel="z (m)", title=f"In 3-D{frame}")
    spans = np.ptp([space.get_xlim(), space.get_ylim(), space.get_zlim()], axis=1)
    space.set_box_aspect(np.maximum(spans, spans.max() / 4), zoom=0.9)
    space.tick_params(labelsize=8)
    space.locator_params(nbins=5)
    above.set(xlabel="x (m)", ylabel="y (m)", title="Along z" if frame else "From above")
    above.set_aspect("equal", adjustable="datalim")
    _tidy(above)
    _legend(figure, results, *keys)
    return figure


def _by_place(anchors: Any) -> dict[tuple[float, float], str]:
    """Anchors above one another share a label."""
    ids: dict[tuple[float, float], list[str]] = {}
    for anchor in anchors[:100]:
        x, y = anchor["position"][:2].round(1)
        ids.setdefault((x, y), []).append(str(anchor["anchor"]))
    return {place: ", ".join(names) for place, names in ids.items()}


def errors(results: Results, evaluation: Evaluation, robot: int) -> Figure:
    """One robot's errors of position and rotation, inside the 3-sigma bands that it claimed."""
    rows = evaluation.errors[evaluation.errors["robot"] == robot]
    if not len(rows):
        raise InputError(f"robot {robot} has no results at the times of any ground truth")
    time = _seconds(results, rows["time_ns"])
    figure = _figure(3.9)
    grid = figure.subplots(2, 3, sharex=True)
    for row, (kind, unit, scale) in zip(
        grid, [("position", "m", 1), ("rotation", "deg", 180 / np.pi)], strict=True
    ):
        error, band = scale * rows[kind], 3 * scale * rows[f"{kind}_sigma"]
        for axis, axes in enumerate(row):
            some = _extremes(band[:, axis])
            edge = band[some, axis]
            axes.fill_between(time[some], -edge, edge, color=_BLUE, alpha=0.18, linewidth=0)
            some = _extremes(error[:, axis])
            axes.plot(time[some], error[some, axis], color=_BLUE, linewidth=0.8)
            inside = np.mean(np.abs(error[:, axis]) <= band[:, axis])
            axes.set_title(f"{kind} {'xyz'[axis]}: {inside:.1%} inside", fontsize=9)
            # The start's wide bands would flatten all that follows.
            reach = 1.5 * np.percentile(np.maximum(band, np.abs(error))[:, axis], 85)
            axes.set_ylim(-reach, reach)
            _tidy(axes)
        row[0].set_ylabel(f"error ({unit})")
    grid[1, 1].set_xlabel(_TIME)
    figure.suptitle(f"Robot {robot}", fontsize=11)
    return figure


class _PlainLogFormatter(LogFormatter):
    """Labels the ticks that Matplotlib would, as plain numbers."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def _log_panels(*labels: str) -> tuple[Figure, Any]:
    figure = _figure(3.4)
    panels = figure.subplots(1, len(labels), sharex=True)
    for axes, label in zip(panels, labels, strict=True):
        axes.set(yscale="log", xlabel=_TIME, ylabel=label)
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(_PlainLogFormatter(minor_thresholds=(2, 0.5)))
        _tidy(axes)
    return figure, panels


def uncertainty(results: Results) -> Figure:
    """The RMS errors that each robot claims. It needs no ground truth."""
    figure, panels = _log_panels("position (m)", "rotation (deg)")
    for robot, trajectory in results.items():
        if robot == results.reference:
            continue
        time = _seconds(results, trajectory.time_ns)
        position = np.trace(trajectory.position_covariance, axis1=1, axis2=2) ** 0.5
        rotation = np.degrees(np.trace(trajectory.rotation_covariance, axis1=1, axis2=2) ** 0.5)
        for axes, values in zip(panels, (position, rotation), strict=True):
            some = _extremes(values)
            axes.plot(time[some], values[some], color=_colour(results, robot), linewidth=0.9)
    _legend(figure, results)
    return figure


def nees(results: Results, evaluation: Evaluation) -> Figure:
    """Each robot's NEES, as means over a hundredth of the run. An honest covariance gives 3."""
    figure, panels = _log_panels("position NEES", "rotation NEES")
    for robot in results.keys() & evaluation.robots:
        rows = evaluation.errors[evaluation.errors["robot"] == robot]
        stretches = np.array_split(rows, min(100, len(rows))) if len(rows) else []
        time = _seconds(results, np.array([part["time_ns"][len(part) // 2] for part in stretches]))
        for axes, kind in zip(panels, ("position_nees", "rotation_nees"), strict=True):
            means = [part[kind].mean() for part in stretches]
            axes.plot(time, means, color=_colour(results, robot), linewidth=0.9)
    for axes in panels:
        axes.axhline(3, color="black", linestyle="--", linewidth=1)
    _legend(figure, results, Line2D([], [], color="black", linestyle="--", label="honest: 3"))
    return figure


_MARKS = {
    0: ("not judged", _GREY, ".", 2),
    Verdict.USED: ("fitted", _BLUE, ".", 2),
    Verdict.REFLECTED: ("reflected", _ORANGE, "+", 4),
    Verdict.REJECTED: ("rejected", _RED, "x", 4),
}


def _draw_link(axes: Any, time: Floats, link: LinkRanges, reach: float) -> None:
    for verdict, (_, colour, marker, size) in _MARKS.items():
        chosen = np.flatnonzero((link.verdict == verdict) & np.isfinite(link.residual))
        some = chosen[_evenly(len(chosen))]
        size = 4 if len(link.verdict) < 200 else size
        pinned = np.clip(link.residual[some], -0.96 * reach, 0.96 * reach)
        axes.plot(time[some], pinned, marker, color=colour, markersize=size, markeredgewidth=0.7)
    axes.set_title(f"{link.ends[0]} to {link.ends[1]}: {link.missed:.1%} missed", fontsize=9)
    axes.set_ylim(-reach, reach)
    _tidy(axes)


def residuals(results: Results, links: Sequence[LinkRanges] | None = None) -> Figure:
    """Range residuals over time, a panel for each link, with the ranges that did not fit marked.

    It needs a run with `residuals=True`. By default it shows the worst links of ranges_by_link().
    Residuals beyond the scale are drawn at its edge.
    """
    shown = ranges_by_link(results)[:MOST_LINKS] if links is None else links
    if not shown:
        raise InputError("there are no ranges to draw")
    columns = min(4, len(shown))
    rows = -(-len(shown) // columns)
    figure = _figure(1.55 * rows + 1)
    panels = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False).ravel()
    sizes = np.abs(np.concatenate([link.residual for link in shown]))
    reach = max(0.1, 3 * np.percentile(np.append(sizes[np.isfinite(sizes)], 0), 90))
    for axes, link in zip(panels, shown, strict=False):
        _draw_link(axes, _seconds(results, link.time_ns), link, reach)
    for axes in panels[len(shown) :]:
        axes.remove()
    for axes in panels[len(shown) - columns : len(shown)]:
        axes.tick_params(labelbottom=True)
        axes.set_xlabel(_TIME, fontsize=9)
    figure.supylabel("measured less estimated range (m)", fontsize=10)
    keys = [Line2D([], [], color=c, marker=m, ls="", label=n) for n, c, m, _ in _MARKS.values()]
    figure.legend(handles=keys, loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    return figure


def study(scores: Mapping[str, Score], title: str = "") -> Figure:
    """The estimators of dinekf.study() side by side, on logarithmic scales."""
    figure = _figure(3.9)
    fields = {
        "position_rmse": "position RMSE (m)",
        "rotation_rmse_degrees": "rotation RMSE (deg)",
        "position_nees": "position NEES",
        "rotation_nees": "rotation NEES",
    }
    panels = figure.subplots(1, len(fields), sharey=True)
    colours = [_BLUE if name.startswith("DInEKF") else _GREY for name in scores]
    for axes, (name, label) in zip(panels, fields.items(), strict=True):
        values = [getattr(score, name) for score in scores.values()]
        axes.scatter(values, list(scores), color=colours, zorder=3)
        for place, value in enumerate(values):
            text = f"{value:.3g}" if value < 1000 else f"{value:.0f}"
            axes.annotate(
                text, (value, place), xytext=(6, -3), textcoords="offset points", fontsize=8
            )
        if name.endswith("nees"):
            axes.axvline(3, color="black", linestyle="--", linewidth=0.7, alpha=0.5)
        axes.set(xscale="log", xlabel=label)
        low, high = axes.get_xlim()
        axes.set_xlim(low / 1.1, high * (high / low) ** 0.3 * 1.1)
        axes.set_xticks([])  # each point has its figure beside it
        axes.minorticks_off()
        _tidy(axes)
    panels[0].invert_yaxis()
    figure.suptitle(title, fontsize=11, parse_math=False)
    return figure

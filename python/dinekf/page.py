"""The HTML report: one file, with its pictures inside."""

import base64
import io
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from dinekf._columns import NS_PER_S
from dinekf._native import VERSION, StrPath
from dinekf.batch import Results, run
from dinekf.codes import LinkKind, Validity, Verdict
from dinekf.errors import InputError
from dinekf.radios import LinkRanges, ranges_by_link
from dinekf.recording import Recording
from dinekf.records import Link
from dinekf.scoring import Evaluation, Score, evaluate

MOST_ROBOTS = 8  # with a picture of their errors
MOST_TABLE_ROWS = 500
POOR_SHARE = 0.2  # of a link's measurements that did not fit

_OTHERS = {
    LinkKind.TDOA: "{0.own_radio}: time difference, {0.other_radio} to {0.far_radio}",
    LinkKind.PEER_BEARING: "{0.own_radio}: bearing to {0.far_radio}",
    LinkKind.HEIGHT: "{0.own_radio}: height",
}

Section = tuple[str, list[str]]


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _picture(figure: Any, description: str) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/png;base64,{data}">'


def _table(header: Sequence[str], rows: Iterable[tuple[bool, Sequence[object]]]) -> str:
    """Each row comes with whether it is poor."""

    def line(tag: str, cells: Sequence[object]) -> str:
        return "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells)

    body = "\n".join(f"<tr{' class=poor' * poor}>{line('td', cells)}</tr>" for poor, cells in rows)
    return f'<div class="table"><table><tr>{line("th", header)}</tr>\n{body}</table></div>'


def _number(value: float, places: int) -> str:
    return f"{value:.{places}f}" if np.isfinite(value) else "-"


def _worst(shown: int, count: int, what: str) -> str:
    return f" These are the {shown} worst of {count} {what}." if count > shown else ""


def _team_section(results: Results, plots: Any) -> Section:
    def row(robot: int) -> tuple[bool, list[object]]:
        health = results.health[robot]
        flags = (Validity.POSITION_VALID, Validity.HEADING_VALID)
        valid = ["valid" if health.validity & flag else "invalid" for flag in flags]
        noise = _number(health.range_sigma or np.nan, 3)
        rows = len(results[robot]) if robot in results else 0
        faults = "; ".join(health.faults.messages + health.waiting.messages) or "none"
        return "invalid" in valid, [robot, rows, *valid, health.resets, noise, faults]

    header = ["Robot", "Rows", "Position", "Heading", "Resets", "Range noise (m)", "Trouble"]
    parts = [_picture(plots.team(results), "The team's paths in 3-D and from above")]
    if results.health:
        parts += [_paragraph("How each robot ended:"), _table(header, map(row, results.health))]
    return "Team", parts


def _score_table(scores: Mapping[Any, Score], first: str) -> str:
    def row(name: object, s: Score) -> tuple[bool, list[object]]:
        figures = [(s.position_rmse, 3), (s.rotation_rmse_degrees, 2)]
        figures += [(s.position_nees, 2), (s.rotation_nees, 2)]
        return False, [name, *(_number(*figure) for figure in figures), f"{s.coverage:.0%}"]

    header = ["Position RMSE (m)", "Rotation RMSE (deg)", "Position NEES", "Rotation NEES"]
    return _table([first, *header, "Covered"], (row(*item) for item in scores.items()))


def _error_sections(results: Results, scored: Evaluation, plots: Any) -> Iterator[Section]:
    covered = [robot for robot, score in scored.robots.items() if score.coverage]
    worst = sorted(covered, key=lambda robot: -scored.robots[robot].position_rmse)[:MOST_ROBOTS]
    yield (
        "Errors",
        [
            _score_table({**scored.robots, "all": scored.total}, "Robot"),
            _paragraph(
                "Lines are the truth less the estimate. Bands are three of its own sigmas, "
                "and should hold 99.7% of the errors." + _worst(len(worst), len(covered), "robots")
            ),
            *(
                _picture(plots.errors(results, scored, robot), f"Robot {robot}'s errors")
                for robot in sorted(worst)
            ),
        ],
    )
    yield (
        "NEES",
        [
            _paragraph("The squared error in units of the covariance. Over 3 means overconfident."),
            _picture(plots.nees(results, scored), "NEES over time"),
        ],
    )


def _link_row(link: LinkRanges) -> tuple[bool, list[object]]:
    known = link.residual[np.isfinite(link.residual)]
    low, median, high = np.percentile(known, [16, 50, 84]) if len(known) else [np.nan] * 3
    counts = [link.count(v) for v in (Verdict.USED, Verdict.REFLECTED, Verdict.REJECTED)]
    silence = np.diff(link.time_ns).max(initial=0) / NS_PER_S
    figures = [_number(median, 3), _number((high - low) / 2, 3), _number(silence, 1)]
    name = f"{link.ends[0]} to {link.ends[1]}"
    return link.missed > POOR_SHARE, [name, len(link.verdict), *counts, *figures]


def _radio_section(results: Results, plots: Any) -> Section:
    links = ranges_by_link(results)
    header = ["Link", "Ranges", "Fitted", "Reflected", "Rejected"]
    header += ["Median residual (m)", "Spread (m)", "Longest silence (s)"]
    return "Radios", [
        _paragraph(
            "Links that missed most come first. A median far from zero points to a radio's offset "
            "or a misplaced anchor, and many reflections to something in the way."
            + _worst(MOST_TABLE_ROWS, len(links), "links")
        ),
        _table(header, map(_link_row, links[:MOST_TABLE_ROWS])),
        _paragraph(
            "Residuals beyond the scale are drawn at its edge."
            + _worst(plots.MOST_LINKS, len(links), "links")
        ),
        _picture(plots.residuals(results, links[: plots.MOST_LINKS]), "Range residuals by link"),
    ]


def _others_section(links: list[Link]) -> Section:
    def missed(link: Link) -> float:
        return 1 - link.used / max(1, link.used + link.reflected + link.rejected)

    def row(link: Link) -> tuple[bool, list[object]]:
        counts = [link.used, link.reflected, link.rejected]
        name = _OTHERS[link.kind].format(link)
        return missed(link) > POOR_SHARE, [name, *counts, _number(link.mean_residual, 3)]

    header = ["Source", "Fitted", "Reflected", "Rejected", "Last residuals (m or rad)"]
    worst = sorted(links, key=missed, reverse=True)[:MOST_TABLE_ROWS]
    return "Sensors", [
        _paragraph("The measurements besides ranges." + _worst(len(worst), len(links), "sources")),
        _table(header, map(row, worst)),
    ]


def _result_sections(results: Results, skip: float, plots: Any) -> Iterator[Section]:
    recording = results.recording
    yield _team_section(results, plots)
    try:
        if recording is None:
            raise InputError("the results came without their recording")
        scored = evaluate(recording, results, skip=skip)
    except InputError as cause:
        yield "Errors", [_paragraph(f"The errors are unknown: {cause}.")]
    else:
        yield from _error_sections(results, scored, plots)
    yield (
        "Uncertainty",
        [
            _paragraph("The RMS errors that the estimator claims."),
            _picture(plots.uncertainty(results), "Claimed uncertainty over time"),
        ],
    )
    if results.range_fits is not None and len(results.range_fits):
        yield _radio_section(results, plots)
    others = [link for links in results.links.values() for link in links if link.kind in _OTHERS]
    if others:
        yield _others_section(others)


def _study_section(studies: Mapping[str, Mapping[str, Score]], plots: Any) -> Section:
    pictures = [
        _picture(plots.study(scores, scene), f"The study's comparison: {scene}")
        for scene, scores in studies.items()
    ]
    return "Study", [
        _paragraph("The filter and its rivals on the same simulated trials."),
        *pictures,
    ]


def _lead(results: Results) -> str:
    frame = results.reference
    span = np.ptp(results.rows["time_ns"]) / NS_PER_S
    return (
        f"{len(results)} robot{'s' * (len(results) != 1)} over {span:.1f} s"
        + (f", by the method {results.method}" if results.method else "")
        + (", in the world frame." if frame is None else f", in the body frame of robot {frame}.")
    )


def _page(title: str, lead: str, notes: list[str], sections: list[Section]) -> str:
    listed = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return "\n".join(
        [
            '<!doctype html><html lang="en"><meta charset="utf-8">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{escape(title)}</title>",
            f"<style>{Path(__file__).with_suffix('.css').read_text()}</style>",
            f"<h1>{escape(title)}</h1>",
            _paragraph(f"{lead} Made by dinekf {VERSION}."),
            f"<nav>{''.join(f'<a href=#{name}>{name}</a>' for name, _ in sections)}</nav>",
            f'<ul class="warnings">{listed}</ul>' if notes else "",
            *(f"<h2 id={name}>{name}</h2>\n" + "\n".join(parts) for name, parts in sections),
            "</html>\n",
        ]
    )


def report(
    source: Results | Recording | StrPath | None,
    path: StrPath,
    *,
    title: str | None = None,
    skip: float = 0,
    studies: Mapping[str, Mapping[str, Score]] | None = None,
    **options: Any,
) -> Path:
    """Writes one HTML file of pictures and tables, and returns its path.

    A recording is first run, with `options` as for run(). Results need `residuals=True` to show
    the radios. Errors leave out the first `skip` seconds. `studies` maps titles to what study()
    gave; with those, `source` may be None.
    """
    from dinekf import plots

    target = Path(path)
    if target.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report's name must end in .html, which {target} does not")
    if isinstance(source, Results | None) and (options or not (source or studies)):
        raise InputError("a report takes a recording and options to run it, results, or studies")
    if title is None and isinstance(source, str | os.PathLike):
        title = Path(source).resolve().name
    if source is not None and not isinstance(source, Results):
        source = run(source, residuals=True, **options)
    notes = source.warnings if source else []
    notes = [*source.recording.warnings, *notes] if source and source.recording else notes

    sections = [*_result_sections(source, skip, plots)] if source else []
    sections += [_study_section(studies, plots)] if studies else []
    target.parent.mkdir(parents=True, exist_ok=True)
    page = _page(title or "dinekf report", _lead(source) if source else "", notes, sections)
    target.write_text(page, encoding="utf-8", errors="replace")
    return target

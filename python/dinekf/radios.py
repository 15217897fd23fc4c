"""A run's ranges, link by link."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dinekf._arrays import Floats
from dinekf.batch import Results
from dinekf.codes import Verdict
from dinekf.errors import InputError


@dataclass(frozen=True, eq=False)
class LinkRanges:
    """The ranges between two radios, in order of time.

    A residual is the range less the radios' set offsets and their distance in the results, or NaN
    while an end has no position. A verdict is a Verdict, or 0 if no filter judged the range.
    """

    ends: tuple[int, int]
    time_ns: NDArray[np.int64]
    residual: Floats
    verdict: NDArray[np.int32]

    def count(self, verdict: Verdict) -> int:
        """How many ranges got this verdict."""
        return int(np.count_nonzero(self.verdict == verdict))

    @property
    def missed(self) -> float:
        """The share of the ranges that were rejected or taken for reflections."""
        return (self.count(Verdict.REJECTED) + self.count(Verdict.REFLECTED)) / len(self.verdict)


def ranges_by_link(results: Results) -> list[LinkRanges]:
    """The links of a run with `residuals=True`, those that missed most first."""
    if results.range_fits is None or results.recording is None:
        raise InputError("these results have no residuals; run with residuals=True")
    ranges, fits = results.recording.ranges, results.range_fits
    low = np.minimum(ranges["from"], ranges["to"]).astype(np.uint64)
    keys = low << np.uint64(32) | np.maximum(ranges["from"], ranges["to"])
    order = np.lexsort((ranges["time_ns"], keys))
    links = [
        LinkRanges(
            (int(ranges["from"][rows[0]]), int(ranges["to"][rows[0]])),
            ranges["time_ns"][rows],
            fits["residual"][rows],
            fits["verdict"][rows],
        )
        for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
        if len(rows)
    ]
    return sorted(links, key=lambda link: -link.missed)

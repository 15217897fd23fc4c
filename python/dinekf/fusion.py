"""Rules for fusing estimates whose correlation is unknown. They choose their own weights."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from dinekf._arrays import Floats, floats, pointer
from dinekf._native import lib
from dinekf.codes import FusionRule
from dinekf.errors import error_of


class Fused(NamedTuple):
    """Two estimates as one. `weight` is the share given to the first."""

    mean: Floats
    covariance: Floats
    weight: float


class SplitFused(NamedTuple):
    """As Fused. `independent` is the part of `covariance` that is known to be independent."""

    mean: Floats
    covariance: Floats
    independent: Floats
    weight: float


class Update(NamedTuple):
    """What to add to the state, its new covariance, and each measurement's weight."""

    correction: Floats
    covariance: Floats
    weights: Floats


def _call(name: str, *arguments: int | Floats) -> None:
    given = [pointer(a) if isinstance(a, np.ndarray) else a for a in arguments]
    if status := getattr(lib, f"dinekf_{name}")(*given):
        raise error_of(status, name)


def _fuse_pair(name: str, matrices: int, **estimates: ArrayLike) -> tuple[list[Floats], float]:
    n = np.size(estimates["mean_a"])
    given = [floats(v, key, (n,) if "mean" in key else (n, n)) for key, v in estimates.items()]
    fused, weight = [np.empty(n), *np.empty((matrices, n, n))], np.empty(1)
    _call(name, n, *given, *fused, weight)
    return fused, float(weight[0])


def covariance_intersection(
    mean_a: ArrayLike, covariance_a: ArrayLike, mean_b: ArrayLike, covariance_b: ArrayLike
) -> Fused:
    """The intersection with the least determinant, which is consistent at any correlation."""
    return _intersect("covariance_intersection", mean_a, covariance_a, mean_b, covariance_b)


def inverse_covariance_intersection(
    mean_a: ArrayLike, covariance_a: ArrayLike, mean_b: ArrayLike, covariance_b: ArrayLike
) -> Fused:
    """A tighter rule, consistent if the correlation comes from information that both share."""
    return _intersect("inverse_covariance_intersection", mean_a, covariance_a, mean_b, covariance_b)


def _intersect(name: str, *estimates: ArrayLike) -> Fused:
    names = ("mean_a", "covariance_a", "mean_b", "covariance_b")
    (mean, covariance), weight = _fuse_pair(name, 1, **dict(zip(names, estimates, strict=True)))
    return Fused(mean, covariance, weight)


def split_covariance_intersection(
    mean_a: ArrayLike,
    correlated_a: ArrayLike,
    independent_a: ArrayLike,
    mean_b: ArrayLike,
    correlated_b: ArrayLike,
    independent_b: ArrayLike,
) -> SplitFused:
    """For covariances that are each a part that may be correlated plus a part that is not."""
    (mean, covariance, independent), weight = _fuse_pair(
        "split_covariance_intersection",
        2,
        mean_a=mean_a,
        correlated_a=correlated_a,
        independent_a=independent_a,
        mean_b=mean_b,
        correlated_b=correlated_b,
        independent_b=independent_b,
    )
    return SplitFused(mean, covariance, independent, weight)


def fuse_neighbours(
    covariance: ArrayLike,
    jacobians: ArrayLike,
    residuals: ArrayLike,
    noise_variances: ArrayLike,
    peer_variances: ArrayLike,
    rule: FusionRule = FusionRule.INVERSE,
) -> Update:
    """The filter's update from its neighbours, for a filter of your own with 9 to 24 states.

    The first nine states are rotation, velocity and position. For each scalar measurement,
    `jacobians` has six slopes, in our rotation and position, and `peer_variances` the neighbour's
    covariance as seen through it. The arguments are left as they are.
    """
    n, count = len(np.atleast_1d(covariance)), np.size(residuals)
    update = Update(np.empty(n), floats(covariance, "covariance", (n, n)).copy(), np.empty(count))
    _call(
        "fuse_neighbours",
        rule,
        n,
        update.covariance,
        count,
        floats(jacobians, "jacobians", (count, 6)),
        floats(residuals, "residuals", (count,)),
        floats(noise_variances, "noise_variances", (count,)),
        floats(peer_variances, "peer_variances", (count,)),
        update.correction,
        update.weights,
    )
    return update

"""Factors vote on the poses at their ends. Twin of src/neurio/votes.c.

Coarse votes are whole headings and positions, and place a node from any start. Fine votes are
linear, with a precision in each direction, and give the accuracy. The network weighs both.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from dinekf.training.algebra import apply, cross, dot, identity, outer, product, skew, squash, trace
from dinekf.training.batches import Fields, Graph
from dinekf.training.poses import Poses, spread, tilt_residual

BEARING_SIGMA = 0.02  # rad; the network scales these
RANGE_SIGMA = 0.07  # m
GRAVITY_SIGMA = 0.4  # rad; wide, because the filter's error lasts for many frames
TAIL = 0.1  # how much of its own squared residual a vote adds to its variance
SHORTEST_ARM = 0.15  # m
LEAST_PLACE_SIGMA = 0.04  # m; lest close bearings drown the ranges, which alone hold the scale
RESIDUAL_FEATURES = 14


class Residuals(NamedTuple):
    """Each factor's measurements against the poses, in the team's frame."""

    sight: Tensor  # the bearing
    line: Tensor  # the unit vector that the poses give
    distance: Tensor
    turn: Tensor  # takes `sight` to `line`
    miss: Tensor  # their squared distance
    stretch: Tensor  # the range less the distance


def gather(total_of: Tensor, index: Tensor, count: int) -> Tensor:
    return total_of.new_zeros(count, *total_of.shape[1:]).index_add(0, index, total_of)


def residuals(poses: Poses, factors: Fields, graph: Graph) -> Residuals:
    i, j = graph.observer, graph.observed
    offset = poses.position.index_select(0, j) - poses.position.index_select(0, i)
    velocity = (poses.motion[j, :3] - poses.motion[i, :3]).detach()
    seen = offset - velocity * factors["age"][:, :1]
    ranged = offset - velocity * factors["age"][:, 1:]
    distance = (dot(seen, seen) + 1e-8).sqrt()
    line = seen / distance
    sight = apply(poses.rotation.index_select(0, i), factors["bearing"])
    return Residuals(
        sight=sight,
        line=line,
        distance=distance,
        turn=cross(sight, line),
        miss=dot(sight - line, sight - line) * factors["has_bearing"],
        stretch=(factors["range"] - (dot(ranged, ranged) + 1e-8).sqrt()) * factors["has_range"],
    )


def doubts(found: Residuals, covariance: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """What one end's uncertainty adds to a factor: by its place, its attitude, and to a range."""
    line = found.line
    along = dot(line, apply(covariance[:, 3:6, 3:6], line))
    across = (trace(covariance[:, 3:6, 3:6]) - along) / 2
    attitude = (trace(covariance[:, :3, :3]) - dot(line, apply(covariance[:, :3, :3], line))) / 2
    return across / found.distance.clamp(min=SHORTEST_ARM).square(), attitude, along


def residual_features(
    found: Residuals,
    poses: Poses,
    pose_covariance: Tensor,
    view: Tensor,
    factors: Fields,
    graph: Graph,
) -> Tensor:
    i, j = graph.observer, graph.observed
    own_place, own_attitude, own_along = doubts(found, pose_covariance[i])
    other_place, _, other_along = doubts(found, pose_covariance[j])
    angle_doubt = own_place + own_attitude + other_place
    range_doubt = own_along + other_along
    mismatch = found.sight + apply(poses.rotation[j], factors["opposite"])
    second_opinion = (factors["recent_range"] - found.distance) * factors["has_recent_range"]
    features = [
        squash(apply(view[i], found.turn) / 0.03),
        (found.miss / BEARING_SIGMA**2).log1p() / 3,
        (found.miss / (BEARING_SIGMA**2 + angle_doubt)).log1p() / 3,
        squash((found.sight - found.line)[:, 2:].abs() / 0.05) * factors["has_bearing"],
        (dot(mismatch, mismatch) / BEARING_SIGMA**2).log1p() / 3 * factors["has_opposite"],
        squash(found.stretch / 0.1),
        squash((found.stretch / RANGE_SIGMA).square().log1p() / 6) * 3,
        squash((found.stretch.square() / (RANGE_SIGMA**2 + range_doubt)).log1p() / 6) * 3,
        squash(second_opinion / 0.2),
        (found.distance.clamp(SHORTEST_ARM, 30) / 3).log() / 2,
        squash((angle_doubt / BEARING_SIGMA**2).log1p() / 2),
        squash((range_doubt / RANGE_SIGMA**2).log1p() / 2),
    ]
    return torch.cat(features, -1)


def dissent(found: Residuals, trust: Tensor, factors: Fields, graph: Graph, count: int) -> Tensor:
    """For each node: the shares of its own bearings, of those that see it, and of its ranges,
    that are trusted and yet disagree with it; then how many there are of each."""
    miss, stretch = found.miss.detach(), found.stretch.detach().square()
    bearing = torch.cat([trust[:, :1] * miss / (miss + 0.02), factors["has_bearing"]], -1)
    ranged = torch.cat([trust[:, 1:] * stretch / (stretch + 0.1), factors["has_range"]], -1)
    both = torch.cat([bearing, ranged], -1)
    own = gather(both * factors["heed"][:, :1], graph.observer, count)
    seen = gather(both * factors["heed"][:, 1:], graph.observed, count)
    totals = torch.stack([own[:, :2], seen[:, :2], own[:, 2:] + seen[:, 2:]], -1)
    return torch.cat([totals[:, 0] / (totals[:, 1] + 0.3), squash(totals[:, 1] / 3)], -1)


def heading_votes(
    poses: Poses, found: Residuals, trust: Tensor, factors: Fields, graph: Graph
) -> Tensor:
    """The turn about the vertical on which each node's bearings and its memory agree."""
    i, j = graph.observer, graph.observed
    heading, place = poses.covariance[:, 2, 2:3].detach(), spread(poses.covariance, 1).detach()
    mutual = factors["has_opposite"] > 0
    target = torch.where(mutual, -apply(poses.rotation[j], factors["opposite"]), found.line)
    by_place = (place[i] + place[j]) / found.distance.clamp(min=SHORTEST_ARM).square()
    weight = trust[:, :1] * factors["heed"]
    for_observer = weight[:, :1] / (0.05 + torch.where(mutual, heading[j], by_place)).square()
    for_observed = weight[:, 1:] * mutual / (0.05 + heading[i]).square()
    along, aside = dot(found.sight[:, :2], target[:, :2]), cross(found.sight, target)[:, 2:]
    vote = torch.cat([along, aside], -1)
    total = gather(for_observer * vote, i, len(heading))
    total = total + gather(for_observed * torch.cat([along, -aside], -1), j, len(heading))
    total = total * poses.covariance[:, 2, 2:3].square() + identity(vote)[0, :2]
    cosine, sine = (total / (dot(total, total) + 1e-30).sqrt()).split(1, -1)
    up = identity(vote)[2]
    return (
        cosine[..., None] * (identity(up) - outer(up, up))
        + sine[..., None] * skew(up)
        + outer(up, up)
    )


def position_votes(
    poses: Poses, sight: Tensor, distance: Tensor, trust: Tensor, factors: Fields, graph: Graph
) -> Tensor:
    """The move on which range times bearing, from either end, and each node's memory agree."""
    i, j = graph.observer, graph.observed
    heading, place = poses.covariance[:, 2, 2:3].detach(), spread(poses.covariance, 1).detach()
    ranged = factors["has_range"] > 0
    recent = torch.where(
        factors["has_recent_range"] > 0, factors["recent_range"], distance.clamp(min=2)
    )
    length = torch.where(ranged, factors["range"], recent)
    gap = poses.position[i] + length * sight - poses.position[j]
    variance = 0.25 + length.square() * heading[i] + 4 * (1 - factors["has_recent_range"])
    weight = trust[:, :1] * torch.where(ranged, trust[:, 1:], 1) * factors["has_bearing"]
    one = torch.ones_like(length)
    for_observer = weight * factors["heed"][:, :1] / (variance + place[j]).square()
    for_observed = weight * factors["heed"][:, 1:] / (variance + place[i]).square()
    total = gather(for_observer * torch.cat([-gap, one], -1), i, len(place))
    total = total + gather(for_observed * torch.cat([gap, one], -1), j, len(place))
    return total[:, :3] / (total[:, 3:] + 1 / spread(poses.covariance, 1).square())


def place(poses: Poses, found: Residuals, trust: Tensor, factors: Fields, graph: Graph) -> Poses:
    """Coarse votes. Weights fall with the variance squared, so a sure memory stays where it is."""
    fixed = Poses(*(part.detach() for part in poses))._replace(covariance=poses.covariance)
    trust = trust.detach()
    turn = heading_votes(fixed, found, trust, factors, graph)
    sight = apply(turn.detach()[graph.observer], found.sight)
    move = position_votes(fixed, sight, found.distance, trust, factors, graph)
    covariance = poses.covariance
    for _ in range(2):
        turned = product(turn.detach()[:, None], covariance[:, :9].unflatten(1, (3, 3))).flatten(
            1, 2
        )
        covariance = torch.cat([turned, covariance[:, 9:]], 1).mT
    return poses._replace(
        rotation=product(turn, poses.rotation),
        position=poses.position + move,
        covariance=covariance,
    )


def fine_votes(
    poses: Poses,
    pose_covariance: Tensor,
    precision: Tensor,
    gravity_gain: Tensor,
    nodes: Fields,
    factors: Fields,
    graph: Graph,
) -> tuple[Tensor, Tensor]:
    """The information matrix and vector of each node's turn and move, with the others held.

    `precision` scales the votes: of the bearing for its observer and its observed robot, then of
    the range likewise.
    """
    i, j, count = graph.observer, graph.observed, len(poses.position)
    found = residuals(poses, factors, graph)
    fixed = Residuals(*(part.detach() for part in found))
    own_place, own_attitude, own_along = doubts(fixed, pose_covariance.detach()[i])
    other_place, _, other_along = doubts(fixed, pose_covariance.detach()[j])
    bearing_variance = BEARING_SIGMA**2 + TAIL * fixed.miss
    range_variance = RANGE_SIGMA**2 + TAIL * fixed.stretch.square()
    measured = torch.cat([bearing_variance] * 2 + [range_variance] * 2, -1)
    slack = (LEAST_PLACE_SIGMA / fixed.distance.clamp(min=SHORTEST_ARM)).square()
    angles = [other_place + slack, own_place + own_attitude + slack]
    borrowed = torch.cat([*angles, other_along, own_along], -1)
    present = torch.cat(
        [factors[name] * factors["heed"] for name in ("has_bearing", "has_range")], -1
    )
    weight = present * precision / (measured + precision * borrowed)
    sees, seen, ranges, ranged = weight.split(1, -1)

    line, arm = fixed.line, fixed.distance.clamp(min=SHORTEST_ARM)
    along = outer(line, line).flatten(1)
    across = identity(line).flatten() - along
    sideways, outwards = cross(line, found.turn) / arm, found.stretch * line
    own = [
        sees * across,
        sees / arm * line,
        sees / arm.square() * across + ranges * along,
        sees * found.turn,
        -sees * sideways - ranges * outwards,
    ]
    other = [seen / arm.square() * across + ranged * along, seen * sideways + ranged * outwards]
    turning, coupling, moving, turn, move = gather(torch.cat(own, -1), i, count).split(
        [9, 3, 9, 3, 3], -1
    )
    moved, pushed = gather(torch.cat(other, -1), j, count).split([9, 3], -1)

    level = gravity_gain / GRAVITY_SIGMA**2
    turning = turning + level * line.new_tensor([1.0, 0, 0, 0, 1, 0, 0, 0, 0])
    top = torch.cat([turning.unflatten(1, (3, 3)), skew(coupling)], -1)
    bottom = torch.cat([-skew(coupling), (moving + moved).unflatten(1, (3, 3))], -1)
    turn = turn + level * tilt_residual(poses.rotation, nodes)
    return torch.cat([top, bottom], -2), torch.cat([turn, move + pushed], -1)

"""The geometry of one frame, steered by what the layers say. Twin of src/neurio/election.c.

src/neurio/weights.h lists what a layer says of a factor and tells a node.
"""

from __future__ import annotations

import torch
from torch import Tensor

from dinekf.training import poses, votes
from dinekf.training.algebra import apply, cross, inverse, product, squash, turn_by
from dinekf.training.batches import Fields, Graph
from dinekf.training.poses import Poses, spread
from dinekf.training.votes import Residuals, gather

TRUST_PRIOR = 2.5  # logit
STEP_PRIOR = 2.0  # logit of the share of a correction that is taken
LARGEST_LOG_GAIN = 10.0
DISSENT_SLOPE = 16.0
SEEN_SHARE = 0.05  # a node turned and moved about a neighbour agrees with its own bearing


def gain(output: Tensor) -> Tensor:
    return (2 * output).clamp(-LARGEST_LOG_GAIN, LARGEST_LOG_GAIN).exp()


def trust_logits(said: Tensor) -> Tensor:
    return 2 * said[..., :2] + TRUST_PRIOR


def log_feature(variance: Tensor, sigma: float) -> Tensor:
    """Flat below `sigma`, so that a very large team looks like a large one."""
    return 2 * squash((variance / sigma**2).log1p() / 6)


def pose_features(
    now: Poses, pose_covariance: Tensor, view: Tensor, dissent: Tensor, nodes: Fields
) -> Tensor:
    features = [
        log_feature(pose_covariance[:, 0, :1] + pose_covariance[:, 1, 1:2], 0.003),
        log_feature(pose_covariance[:, 2, 2:3], 0.002),
        log_feature(spread(pose_covariance, 1), 0.007),
        log_feature(spread(now.covariance, 2), 0.02),
        log_feature(spread(now.covariance, 3), 0.001),
        squash(apply(view, poses.tilt_residual(now.rotation, nodes)) / 0.05),
        now.last_shift,
        2 * dissent,
    ]
    return torch.cat(features, -1)


def lost_shares(dissent: Tensor, output: Tensor) -> Tensor:
    """How far each block of a node's covariance opens: steeply, as its trusted votes dissent."""
    own, seen, ranged = (DISSENT_SLOPE * (dissent[:, :3] - 1)).exp().split(1, -1)
    heading, position, velocity = (
        torch.cat([own + SEEN_SHARE * seen, seen + ranged, seen + ranged], -1) * gain(output)
    ).split(1, -1)
    return torch.cat([heading, position, velocity, heading, velocity], -1)


def lineage(poses: Poses, nodes: Fields, factors: Fields, graph: Graph) -> Tensor:
    """The share of each node's correction (column) that each node (row) takes over.

    A node moves with the sure nodes that it is linked to and that rank before it. Were it to find
    out by its own votes, each link of a chain would overshoot the one before.
    """
    i, j, count = graph.observer, graph.observed, len(poses.position)
    outwards = (nodes["rank"][j] - nodes["rank"][i])[:, 0]
    tied = (outwards != 0) & ((factors["has_bearing"] + factors["has_range"])[:, 0] > 0)
    child, parent = torch.where(outwards > 0, j, i), torch.where(outwards > 0, i, j)
    ties = gather(tied.double(), child * count + parent, count * count).view(count, count)
    sure = 1 / (1 + (spread(poses.covariance.detach(), 1) / 0.05).square())
    shares = ties * sure.T / ties.sum(-1, keepdim=True).clamp(min=1)
    return torch.linalg.inv_ex(torch.eye(count, dtype=ties.dtype, device=ties.device) - shares)[0]


def hand_down(shares: Tensor, turn: Tensor, change: Tensor, vector: Tensor) -> Tensor:
    """The whole change of a position or velocity, when ancestors turn and move as rigid bodies."""
    vector = vector.detach()
    return shares @ (change - cross(turn, vector)) + cross(shares @ turn, vector)


class Election:
    """The poses of all nodes, as they move through one frame."""

    def __init__(self, remembered: Poses, nodes: Fields, factors: Fields, graph: Graph) -> None:
        self._nodes, self._factors, self._graph = nodes, factors, graph
        self._prior = self.now = poses.carry(remembered, nodes, nodes["fresh"] > 0)
        self.posterior = self.now.covariance[:, :6, :6]
        self._shift = torch.zeros_like(self.now.last_shift)

    def coarse(self, found: Residuals, trust: Tensor, dissent: Tensor, told: Tensor) -> None:
        """After the first layer: adds noise, and places the nodes that are new or lost."""
        lost = lost_shares(dissent, told[:, 7:])
        widened = poses.widen(self._prior, self._nodes, gain(told[:, 2:7]), lost)
        self._prior = self.now = votes.place(widened, found, trust, self._factors, self._graph)
        self.posterior = self.now.covariance[:, :6, :6]
        self._information = inverse(self.posterior)
        self._shares = lineage(self.now, self._nodes, self._factors, self._graph)

    def fine(self, trust: Tensor, said: Tensor, told: Tensor, view: Tensor) -> None:
        """After each layer."""
        precision = gain(said[:, 2:]) * trust.repeat_interleave(2, -1)
        matrix, vector = votes.fine_votes(
            self.now,
            self.posterior,
            precision,
            gain(told[:, :1]),
            self._nodes,
            self._factors,
            self._graph,
        )
        self.posterior = inverse(self._information + matrix)
        wanted = apply(self.posterior, vector + apply(matrix, self._shift))
        self._shift = self._shift + (told[:, 1:2] + STEP_PRIOR).sigmoid() * (wanted - self._shift)
        prior, (turn, move) = self._prior, self._shift.split(3, -1)
        self.now = prior._replace(
            rotation=product(turn_by(self._shares @ turn), prior.rotation),
            position=prior.position + hand_down(self._shares, turn, move, prior.position),
            last_shift=poses.shift_features(self._shift.detach(), view),
        )

    def close(self) -> Poses:
        """The poses to remember."""
        now = poses.settle(self.now, self._shift, self._information, self.posterior)
        before = self._prior.motion[:, :3]
        change = hand_down(self._shares, self._shift[:, :3], now.motion[:, :3] - before, before)
        now = now._replace(motion=torch.cat([before + change, now.motion[:, 3:]], -1))
        return Poses(*(part.contiguous() for part in poses.recentre(now, self._nodes, self._graph)))

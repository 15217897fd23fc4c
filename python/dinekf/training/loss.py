"""The heteroscedastic loss of the paper, and a lesson in which measurements to trust."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from dinekf.training.batches import Chunk
from dinekf.training.election import gain, trust_logits
from dinekf.training.network import Estimate
from dinekf.training.votes import BEARING_SIGMA, RANGE_SIGMA

CAUTION = 1.5  # variances come out this much wider, for sensors unlike the simulated ones
SURPRISE_KNEE = 30.0  # NEES beyond which the loss grows only by its logarithm
FAULT_LIMITS = (0.1, 0.25)  # rad and m; a measurement that errs by more is a fault
TRUST_WEIGHT, NOISE_WEIGHT = 0.5, 0.05


def squared_errors(estimate: Estimate, chunk: Chunk) -> tuple[Tensor, Tensor]:
    """Of position, and of rotation as 3 - tr(R' R_true), for every frame and node."""
    return (
        (estimate.position - chunk.position).square().sum(-1),
        (estimate.rotation - chunk.rotation).square().sum((-1, -2)) / 2,
    )


def likelihood_loss(squared: Tensor, variance: Tensor) -> Tensor:
    surprise = CAUTION * squared / variance[..., 0]
    tempered = (
        surprise.clamp(max=SURPRISE_KNEE)
        + SURPRISE_KNEE * (surprise / SURPRISE_KNEE).clamp(min=1).log()
    )
    return (tempered / 3 + variance[..., 0].log()) / 2


def measurement_loss(said: Tensor, chunk: Chunk) -> Tensor:
    """Teaches which measurements are faults, and how noisy the others are.

    Poses depend only on ratios of precision to process noise. Left to the pose loss, both drift
    far off together, because a chunk's gradient sees the one at once and the other only later.
    """
    present = torch.cat([chunk.factors["has_bearing"], chunk.factors["has_range"]], -1)
    present, errors = present.float()[:, None], chunk.errors[:, None]
    sound = (errors.abs() < errors.new_tensor(FAULT_LIMITS)).float()
    logits = trust_logits(said)
    trust = functional.binary_cross_entropy_with_logits(
        logits, sound.expand_as(logits), reduction="none"
    )
    # A bearing's error has two axes.
    squares = errors.square() / errors.new_tensor([2 * BEARING_SIGMA**2, RANGE_SIGMA**2])
    precision = gain(said[..., 2:]).unflatten(-1, (2, 2))
    noise = (precision * (squares * sound)[..., None] - precision.log()).mean(-1)
    return (present * (TRUST_WEIGHT * trust + NOISE_WEIGHT * sound * noise)).sum()


def training_loss(estimate: Estimate, chunk: Chunk) -> Tensor:
    """Summed over frames, nodes and factors."""
    position, rotation = squared_errors(estimate, chunk)
    pose = likelihood_loss(position, estimate.position_variance)
    pose = pose + likelihood_loss(rotation, estimate.rotation_variance)
    # The likelihood forgives a large error that is owned up to. The RMSE does not.
    pose = pose + (position / 0.1**2).log1p() / 2 + (rotation / 0.05**2).log1p() / 2

    return (pose * chunk.scored).sum() + measurement_loss(estimate.said, chunk)

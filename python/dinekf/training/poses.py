"""The pose that each node remembers, and its uncertainty. Twin of src/neurio/poses.c.

Poses are in a level frame that moves with the team. Each node's covariance is its own alone, over
rotation, position, velocity, gyro bias and accelerometer bias.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from dinekf.training.algebra import (
    apply,
    cross,
    dot,
    identity,
    product,
    skew,
    squash,
    trace,
    turn_by,
)
from dinekf.training.batches import Fields, Graph

GRAVITY = 9.81
BIAS_MEMORY = 600.0  # s; a bias that the whole team shares must not wander for ever
FREE_SPIN, BRAKING_TIME = 0.025, 8.0  # rad/s and s; for a gyro bias that the whole team shares
FRESH_SIGMAS = [0.15, 0.15, 3.0] + [30.0] * 3 + [1.5] * 3 + [0.02] * 3 + [0.1] * 3
ORIGIN_SIGMAS = [0.15, 0.15, 0.02] + [0.02] * 3 + [0.1] * 3 + [0.02] * 3 + [0.1] * 3
NOISE_DENSITIES = [2e-3, 1e-3, 3e-2, 3e-4, 3e-3]  # of each block of the covariance
LOST_VARIANCES = [0.003, 0.003, 0.3] + [1.0] * 3 + [1.0] * 3 + [1e-5] * 3 + [1e-4] * 3
LARGEST_ADDED_VARIANCES = [1.0] * 3 + [25.0] * 3 + [4.0] * 3 + [1e-4] * 3 + [1e-2] * 3
LARGEST_MOTION = [50.0] * 3 + [0.2] * 3 + [1.0] * 3


class Poses(NamedTuple):
    rotation: Tensor
    position: Tensor
    motion: Tensor  # velocity, gyro bias, accelerometer bias
    covariance: Tensor
    last_shift: Tensor  # the features of the last frame's correction


def blank_poses(like: Tensor) -> Poses:
    count = len(like)
    zeros = [like.new_zeros(count, *shape) for shape in ((3, 3), (3,), (9,), (15, 15), (6,))]
    return Poses(*zeros)


def transition(
    bias_effect: Tensor, velocity_step: Tensor, position_step: Tensor, dt: Tensor
) -> Tensor:
    eye = identity(dt).expand_as(bias_effect)
    zero = torch.zeros_like(eye)
    blocks = [
        [eye, zero, zero, -bias_effect, zero],
        [-skew(position_step), eye, dt[..., None] * eye, zero, zero],
        [-skew(velocity_step), zero, eye, zero, -bias_effect],
        [zero, zero, zero, eye, zero],
        [zero, zero, zero, zero, eye],
    ]
    return torch.cat([torch.cat(row, -1) for row in blocks], -2)


def carry(poses: Poses, nodes: Fields, fresh: Tensor) -> Poses:
    """Moves each pose through its IMU's window, or starts it afresh."""
    dt = nodes["interval"]
    velocity, gyro_bias, accel_bias = poses.motion.split(3, -1)
    bias_effect = product(poses.rotation, nodes["turn_integral"])
    bias_step = apply(bias_effect, accel_bias)
    velocity_step = apply(poses.rotation, nodes["velocity_step"]) - bias_step
    position_step = apply(poses.rotation, nodes["position_step"]) - bias_step * dt / 2
    fall = -GRAVITY * dt * identity(dt)[2]
    rotation = product(
        turn_by(-apply(bias_effect, gyro_bias)), product(poses.rotation, nodes["turn"])
    )
    rotation = (
        rotation + (rotation - product(rotation, product(rotation.mT, rotation))).detach() / 2
    )
    position = poses.position + (velocity + fall / 2) * dt + position_step
    keep = 1 - dt / BIAS_MEMORY
    motion = torch.cat([velocity + velocity_step + fall, gyro_bias * keep, accel_bias * keep], -1)
    step = transition(bias_effect.detach(), velocity_step.detach(), position_step.detach(), dt)
    covariance = step @ poses.covariance @ step.mT
    sigmas = torch.where(
        nodes["origin"] > 0, dt.new_tensor(ORIGIN_SIGMAS), dt.new_tensor(FRESH_SIGMAS)
    )
    return Poses(
        torch.where(fresh[..., None], nodes["canonical"], rotation),
        torch.where(fresh, 0, position),
        torch.where(fresh, 0, motion),
        torch.where(fresh[..., None], torch.diag_embed(sigmas.square()), covariance),
        torch.where(fresh, 0, poses.last_shift),
    )


def widen(poses: Poses, nodes: Fields, noise_gain: Tensor, lost: Tensor) -> Poses:
    """Adds the IMU's noise, and more to a pose that the votes disown.

    `noise_gain` and `lost` have an entry for each block of the covariance.
    """
    dt = nodes["interval"]
    unseen = (nodes["imu_gap"] * dt).square() * dt.new_tensor([300.0, 0, 1000.0, 0, 0])
    noise = dt.new_tensor(NOISE_DENSITIES).square() * dt * noise_gain + unseen
    added = noise.repeat_interleave(3, -1) + lost.repeat_interleave(3, -1) * dt.new_tensor(
        LOST_VARIANCES
    )
    added = added / (1 + added / dt.new_tensor(LARGEST_ADDED_VARIANCES))
    return poses._replace(covariance=poses.covariance + torch.diag_embed(added))


def tilt_residual(rotation: Tensor, nodes: Fields) -> Tensor:
    """The turn that would make a pose agree with its complementary filter."""
    return cross(apply(rotation, nodes["canonical"][..., 2, :]), identity(rotation)[2])


def to_canonical(rotation: Tensor, nodes: Fields) -> Tensor:
    """From the team's frame to each node's canonical frame."""
    return product(nodes["canonical"], rotation.mT)


def shift_features(shift: Tensor, view: Tensor) -> Tensor:
    turn, move = apply(view, shift[..., :3]), apply(view, shift[..., 3:])
    return squash(torch.cat([turn / 0.003, move / 0.01], -1))


def settle(poses: Poses, shift: Tensor, prior_information: Tensor, posterior: Tensor) -> Poses:
    """Hands the correction of the pose on to velocity, biases and covariance."""
    coupling = poses.covariance[:, 6:, :6]
    gain = product(coupling, prior_information)
    coupled = product(gain, posterior)
    rest = poses.covariance[:, 6:, 6:] + product(coupled - coupling, gain.mT)
    covariance = torch.cat(
        [torch.cat([posterior, coupled.mT], -1), torch.cat([coupled, rest], -1)], -2
    )
    largest = shift.new_tensor(LARGEST_MOTION)
    return poses._replace(
        motion=(poses.motion + apply(gain, shift)).clamp(-largest, largest),
        covariance=(covariance + covariance.mT) / 2,
    )


def recentre(poses: Poses, nodes: Fields, graph: Graph) -> Poses:
    """Keeps the team's frame level, on the team, and from spinning. No relative pose changes."""
    velocity, gyro_bias, accel_bias = poses.motion.split(3, -1)
    own = [
        tilt_residual(poses.rotation, nodes),
        poses.position,
        velocity,
        apply(poses.rotation, gyro_bias),
    ]
    totals = graph.team @ (
        torch.cat([*own, torch.ones_like(nodes["member"])], -1) * nodes["member"]
    )
    means = graph.team.T @ (totals[:, :-1] / totals[:, -1:].clamp(min=1))
    tilt, centre, drift, spin = means.detach().split(3, -1)
    excess = 1 - FREE_SPIN / dot(spin, spin).sqrt().clamp(min=FREE_SPIN)
    brake = apply(poses.rotation.detach().mT, spin * excess * nodes["interval"] / BRAKING_TIME)
    level = turn_by(tilt)
    return poses._replace(
        rotation=product(level, poses.rotation),
        position=apply(level, poses.position - centre),
        motion=torch.cat([apply(level, velocity - drift), gyro_bias - brake, accel_bias], -1),
    )


def spread(covariance: Tensor, block: int) -> Tensor:
    """The mean variance of one block's three axes."""
    return trace(covariance[..., 3 * block : 3 * block + 3, 3 * block : 3 * block + 3]) / 3

"""Accuracy on simulated episodes that training never sees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from dinekf.training.batches import join
from dinekf.training.network import Network
from dinekf.training.simulator import POSE_WIDTH, Episode, Simulator, Team

FRAMES, SETTLING_FRAMES = 750, 250
TEAMS = (
    Team("clean", 10),
    Team("faulty", 10),
    Team("faulty", 5),
    Team("faulty", 3),
    Team("clean", 2),
    Team("faulty", 2),
    Team("chain", 20),
    Team("random", 5),
)

# Gives a team's episodes, one for each seed, with their estimates.
Runner = Callable[[Team, Sequence[int]], list[Episode]]


def c_runner(weights: Path, frames: int = FRAMES) -> Runner:
    simulator = Simulator()
    return lambda team, seeds: [simulator.episode(team, s, frames, weights=weights) for s in seeds]


def torch_runner(network: Network, frames: int = FRAMES) -> Runner:
    simulator = Simulator()

    @torch.no_grad()
    def run(team: Team, seeds: Sequence[int]) -> list[Episode]:
        episodes = [simulator.episode(team, seed, frames) for seed in seeds]
        chunk = join(simulator, [team] * len(seeds), episodes)
        estimate, _ = network.cpu()(chunk, network.blank_memory(chunk))
        rows = torch.cat([estimate.rotation.flatten(-2), *estimate[1:4]], -1)
        rows = torch.where(chunk.scored[..., None], rows, 0).float()
        for episode, part in zip(episodes, rows.split(team.robots, 1), strict=True):
            episode.estimates = part.numpy()
        return episodes

    return run


def errors_of(episode: Episode) -> np.ndarray:
    """For each pose given after settling: squared errors of position and rotation, and NEES."""
    rows = episode.estimates[SETTLING_FRAMES:].astype(np.float64)
    given = rows[..., POSE_WIDTH] > 0
    rows, truth = rows[given], episode.truth[SETTLING_FRAMES:][given]
    squares = (rows[:, :POSE_WIDTH] - truth) ** 2
    angle = 2 * np.arcsin(np.sqrt(squares[:, :9].sum(1) / 8).clip(max=1))
    errors = np.stack([squares[:, 9:].sum(1), angle**2], 1)
    return np.concatenate([errors, errors / rows[:, POSE_WIDTH:]], 1)


def cell(mean_squares: np.ndarray) -> str:
    return f"{100 * mean_squares[0] ** 0.5:.1f} cm, {np.degrees(mean_squares[1] ** 0.5):.2f} deg"


def print_accuracy(run: Runner, episodes: int, teams: Sequence[Team] = TEAMS) -> None:
    print("| Scene | Robots | RMSE | RMSE of the median episode | NEES, position and rotation |")
    print("|---|---|---|---|---|")
    for team in teams:
        errors = [rows for rows in map(errors_of, run(team, range(episodes))) if len(rows)]
        pooled = np.concatenate(errors).mean(0)
        median = np.median([rows.mean(0) for rows in errors], 0)
        print(
            f"| {team.kind} | {team.robots} | {cell(pooled)} | {cell(median)} "
            f"| {pooled[2]:.1f}, {pooled[3]:.1f} |",
            flush=True,
        )

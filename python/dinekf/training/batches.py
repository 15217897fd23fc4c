"""Many teams side by side as one graph, served in chunks of frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dinekf.training.simulator import Episode, Simulator, Team

# The fields of src/neurio/frame.h by name, each (frames, rows, width) or (rows, width).
Fields = dict[str, Tensor]

NETWORK_FIELDS = ("features", "window", "sight")
MATRIX_FIELDS = ("canonical", "turn", "turn_integral")


class Graph(NamedTuple):
    observer: Tensor  # each factor's nodes
    observed: Tensor
    team: Tensor  # (teams, nodes); 1 where the node is in the team


@dataclass
class Chunk:
    graph: Graph
    nodes: Fields
    factors: Fields
    reference: Tensor  # (frames, nodes); the node of each node's reference
    scored: Tensor  # (frames, nodes); true where a pose is due
    errors: Tensor  # (frames, factors, 2); of each bearing and range
    rotation: Tensor  # the truth, in the reference's body frame
    position: Tensor


def split(rows: Tensor, layout: dict[str, slice]) -> Fields:
    """Geometry goes in double precision, as in C."""
    fields = {}
    for name, columns in layout.items():
        field = rows[..., columns].to(torch.float32 if name in NETWORK_FIELDS else torch.float64)
        fields[name] = (
            field.unflatten(-1, (3, 3)) if name in MATRIX_FIELDS else field
        ).contiguous()
    return fields


def join(
    simulator: Simulator, teams: Sequence[Team], episodes: Sequence[Episode], device: str = "cpu"
) -> Chunk:
    """Lays equally long episodes side by side."""

    def tensor(arrays: Sequence[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.concatenate(arrays, axis=1)).to(device)

    sizes = [team.robots for team in teams]
    starts = np.cumsum([0, *sizes[:-1]])
    observer, observed = tensor([t.links() + s for t, s in zip(teams, starts, strict=True)])
    membership = tensor([np.eye(len(teams)).repeat(sizes, axis=1)])
    flag = simulator.node_fields["reference"].start
    reference = tensor(
        [
            (start + episode.nodes[..., flag].argmax(1, keepdims=True)).repeat(size, axis=1)
            for start, size, episode in zip(starts, sizes, episodes, strict=True)
        ]
    )
    nodes = split(tensor([episode.nodes for episode in episodes]), simulator.node_fields)
    factors = split(tensor([episode.factors for episode in episodes]), simulator.factor_fields)
    member = nodes["member"][..., 0] > 0
    truth = tensor([episode.truth for episode in episodes]).double()
    return Chunk(
        graph=Graph(observer.contiguous(), observed.contiguous(), membership),
        nodes=nodes,
        factors=factors,
        reference=reference,
        scored=member & member.gather(1, reference) & (nodes["reference"][..., 0] == 0),
        errors=tensor([episode.errors for episode in episodes]),
        rotation=truth[..., :9].unflatten(-1, (3, 3)),
        position=truth[..., 9:],
    )


class Lanes:
    """Each lane plays one episode after another, so memory runs on from chunk to chunk."""

    SHORTEST, LONGEST = 120, 1500  # frames in an episode

    def __init__(
        self, simulator: Simulator, teams: Sequence[Team], seed: Sequence[int], lasting_faults: bool
    ) -> None:
        self._simulator, self._teams, self._lasting_faults = simulator, teams, lasting_faults
        self._random = np.random.default_rng(seed)
        self._unplayed = [self._new_episode(team) for team in teams]

    def _new_episode(self, team: Team) -> dict[str, np.ndarray]:
        frames = int(self.SHORTEST * (self.LONGEST / self.SHORTEST) ** self._random.random())
        # Small seeds are left for evaluation.
        seed = int(self._random.integers(2**32, 2**63))
        return vars(
            self._simulator.episode(team, seed, frames, lasting_faults=self._lasting_faults)
        )

    def _play(self, lane: int, frames: int) -> Episode:
        arrays = self._unplayed[lane]
        while len(arrays["nodes"]) < frames:
            more = self._new_episode(self._teams[lane])
            arrays = {name: np.concatenate([array, more[name]]) for name, array in arrays.items()}
        self._unplayed[lane] = {name: array[frames:] for name, array in arrays.items()}
        return Episode(**{name: array[:frames] for name, array in arrays.items()})

    def next_chunk(self, frames: int, device: str) -> Chunk:
        episodes = [self._play(lane, frames) for lane in range(len(self._teams))]
        return join(self._simulator, self._teams, episodes, device)

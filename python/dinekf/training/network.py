"""The forward pass over a chunk of frames. Twin of src/neurio/network.c."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from dinekf.training import layers, poses, votes
from dinekf.training.algebra import (
    apply,
    dot,
    identity,
    rotation_from_columns,
    squash,
)
from dinekf.training.batches import Chunk, Fields, Graph
from dinekf.training.election import Election, gain, log_feature, pose_features, trust_logits
from dinekf.training.layers import FACTOR_WIDTH, NODE_WIDTH, normalise
from dinekf.training.poses import Poses, spread

LAYERS = 2
LARGEST_GRADIENT, NODE_PULL = 5.0, 3e-3


@dataclass(frozen=True)
class Variant:
    """What an ablation leaves out. The C library runs only the whole network."""

    votes: bool = True
    recurrence: bool = True
    canonical_frames: bool = True


class Memory(NamedTuple):
    poses: Poses
    nodes: tuple[Tensor, ...]  # of the encoder, then of each layer
    factors: tuple[Tensor, ...]

    def detached(self) -> Memory:
        """Cut from its history, yet like any frame's memory, so that a step compiles only once."""

        def cut(parts: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            return tuple(part.detach().contiguous().requires_grad_() for part in parts)

        poses = Poses(*cut(self.poses))._replace(last_shift=self.poses.last_shift.detach())
        return Memory(poses, cut(self.nodes), cut(self.factors))


class Estimate(NamedTuple):
    """In the reference's body frame, with a leading axis of frames. Variances are per axis."""

    rotation: Tensor
    position: Tensor
    position_variance: Tensor
    rotation_variance: Tensor
    said: Tensor  # (frames, layers, factors, outputs)


class Steadied(torch.autograd.Function):
    """The identity, with a bounded gradient and a pull towards zero.

    One lost team would drown all the others' lessons, and a gain whose effect takes longer than a
    chunk would drift without the pull. The bounds suit a loss that is summed over nodes and frames.
    """

    @staticmethod
    def forward(ctx: Any, outputs: Tensor, pull: Tensor) -> Tensor:
        ctx.save_for_backward(outputs * pull)
        return outputs.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        bounded = gradient.nan_to_num(0.0).clamp(-LARGEST_GRADIENT, LARGEST_GRADIENT)
        return bounded + ctx.saved_tensors[0], None


class Network(nn.Module):
    def __init__(self, variant: Variant | None = None) -> None:
        super().__init__()
        self.variant = variant or Variant()
        self.imu = layers.Gru(layers.WINDOW_WIDTH, layers.IMU_WIDTH)
        self.node_encoder = layers.Encoder(layers.IMU_WIDTH + layers.NODE_INPUTS, NODE_WIDTH)
        self.factor_encoder = layers.Encoder(layers.FACTOR_INPUTS, FACTOR_WIDTH)
        self.layers = nn.ModuleList(layers.Layer() for _ in range(LAYERS))
        self.head = layers.Head()

    def blank_memory(self, chunk: Chunk) -> Memory:
        nodes, factors = chunk.nodes["features"][0], chunk.factors["features"][0]
        return Memory(
            poses.blank_poses(chunk.nodes["interval"][0]),
            tuple(nodes.new_zeros(len(nodes), NODE_WIDTH) for _ in range(LAYERS + 1)),
            tuple(factors.new_zeros(len(factors), FACTOR_WIDTH) for _ in range(LAYERS + 1)),
        )

    def embed(self, nodes: Fields, factors: Fields) -> tuple[Tensor, Tensor]:
        window, sight = nodes["window"], factors["sight"]
        if not self.variant.canonical_frames:
            window = (window.unflatten(-1, (-1, 3)) @ nodes["canonical"].float()).flatten(-2)
            sight = factors["bearing"].float()
        state = window.new_zeros(*window.shape[:-1], layers.IMU_WIDTH)
        for readings in window.split(layers.WINDOW_WIDTH, -1):
            state = self.imu(readings, state)
        return (
            self.node_encoder.embed(torch.cat([state, nodes["features"]], -1)),
            self.factor_encoder.embed(torch.cat([factors["features"], sight], -1)),
        )

    def _view(self, rotation: Tensor, nodes: Fields) -> Tensor:
        """From the team's frame to the one in which each node's features are given."""
        return poses.to_canonical(rotation, nodes) if self.variant.canonical_frames else rotation.mT

    def step(
        self, memory: Memory, nodes: Fields, factors: Fields, graph: Graph
    ) -> tuple[Memory, Tensor, Tensor]:
        """One frame. Returns the memory, the nodes' last tokens, and what each layer said."""
        if not self.variant.recurrence:
            nodes = {
                **nodes,
                "fresh": torch.ones_like(nodes["fresh"]),
                "origin": nodes["reference"],
            }
            factors = {**factors, "fresh": torch.ones_like(factors["fresh"])}
        available = (factors["has_bearing"] + factors["has_range"]) > 0
        node_memory = [torch.where(nodes["fresh"] > 0, 0, part) for part in memory.nodes]
        factor_memory = [torch.where(factors["fresh"] > 0, 0, part) for part in memory.factors]
        node, factor = self.embed(nodes, factors)
        node_memory[0] = self.node_encoder.memory(node, node_memory[0])
        factor_memory[0] = self.factor_encoder.memory(factor, factor_memory[0])
        node, factor = node + node_memory[0], factor + factor_memory[0]
        node_normal, factor_normal = normalise(node), normalise(factor)

        election, sayings = Election(memory.poses, nodes, factors, graph), []
        for stage, layer in enumerate(self.layers, 1):
            now, covariance = (
                Poses(*(part.detach() for part in election.now)),
                election.posterior.detach(),
            )
            found, view = votes.residuals(now, factors, graph), self._view(now.rotation, nodes)
            shown = self._shown(
                votes.residual_features(found, now, covariance, view, factors, graph)
            )
            roles = layer.roles(node_normal)
            mixed = layer.mix_factors(roles, factor_normal, shown, graph)
            factor, factor_normal, factor_memory[stage], said = layer.factor(
                factor, mixed, factor_memory[stage]
            )
            sayings.append(said)
            said = Steadied.apply(said, said.new_zeros(1)).double()
            trust = trust_logits(said).sigmoid()

            dissent = votes.dissent(found, trust, factors, graph, len(node))
            shown = self._shown(pose_features(now, covariance, view, dissent.detach(), nodes))
            mixed = layer.mix_nodes(
                roles, node_normal, shown, factor_normal, available.float(), graph
            )
            node, node_normal, node_memory[stage], told = layer.node(
                node, mixed, node_memory[stage]
            )
            if self.variant.votes:
                told = Steadied.apply(told, NODE_PULL * nodes["member"].float()).double()
                if stage == 1:
                    election.coarse(found, trust, dissent, told)
                election.fine(trust, said, told, view)

        pairs = zip(factor_memory, memory.factors, strict=True)
        kept = tuple(torch.where(available, new, old) for new, old in pairs)
        remembered = election.close() if self.variant.votes else memory.poses
        return Memory(remembered, tuple(node_memory), kept), node_normal, torch.stack(sayings)

    def _shown(self, features: Tensor) -> Tensor:
        return features.float() if self.variant.votes else torch.zeros_like(features).float()

    def read_out(
        self, tokens: Tensor, rotation: Tensor, position: Tensor, spreads: Tensor, chunk: Chunk
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The head, for all frames at once: it corrects the voted poses and gives the variances."""
        frames = torch.arange(len(tokens), device=tokens.device)[:, None]

        def of_reference(values: Tensor) -> Tensor:
            return values[frames, chunk.reference]

        canonical, hops = chunk.nodes["canonical"], chunk.nodes["hops"]
        offset = position - of_reference(position)
        squared = dot(offset, offset).detach()
        turned, moved = (spreads + of_reference(spreads)).split(1, -1)
        steps = (hops * chunk.nodes["rank"]).sqrt()
        cut_off = chunk.nodes["cut_off"].square()
        rotation_variance = (turned + 1e-6) * steps + 1e-5 * cut_off
        position_variance = (
            moved + 1e-5 + squared * (of_reference(spreads)[..., :1] + 5e-7) * 2 / 3
        ) * steps + 1e-3 * cut_off.square()
        features = [
            log_feature(position_variance, 0.01),
            log_feature(rotation_variance, 0.002),
            squash(squared / 25),
            1 - 1 / hops,
        ]
        said = self.head(
            tokens, self._shown(torch.cat(features, -1)), of_reference(tokens)
        ).double()
        eye, gains = identity(said), gain(said[..., 9:])
        if not self.variant.votes:
            back = of_reference(canonical).mT
            turn = rotation_from_columns(eye[0] + said[..., :3], eye[1] + said[..., 3:6])
            return back @ turn @ canonical, apply(back, 3 * said[..., 6:9]), *gains.split(1, -1)

        view = self._view(rotation.detach(), chunk.nodes)
        reach = rotation_variance.sqrt().clamp(max=0.1) * 0.3
        turn = rotation_from_columns(
            eye[0] + reach * said[..., :3], eye[1] + reach * said[..., 3:6]
        )
        move = apply(view.mT, position_variance.sqrt().clamp(max=1) * 0.3 * said[..., 6:9])
        back = of_reference(rotation).mT
        return (
            back @ view.mT @ turn @ view @ rotation,
            apply(back, offset + move),
            position_variance * gains[..., :1],
            rotation_variance * gains[..., 1:],
        )

    def forward(
        self, chunk: Chunk, memory: Memory, bfloat16: bool = False
    ) -> tuple[Estimate, Memory]:
        rows = []
        for frame in range(len(chunk.scored)):
            nodes = {name: field[frame] for name, field in chunk.nodes.items()}
            factors = {name: field[frame] for name, field in chunk.factors.items()}
            with torch.autocast(chunk.scored.device.type, torch.bfloat16, enabled=bfloat16):
                memory, tokens, sayings = self.step(memory, nodes, factors, chunk.graph)
            now = memory.poses
            rows.append(
                (tokens, now.rotation, now.position, now.covariance.detach()[:, :6, :6], sayings)
            )
        tokens, rotation, position, covariance, sayings = map(torch.stack, zip(*rows, strict=True))
        spreads = torch.cat([spread(covariance, 0), spread(covariance, 1)], -1)
        return Estimate(*self.read_out(tokens, rotation, position, spreads, chunk), sayings), memory

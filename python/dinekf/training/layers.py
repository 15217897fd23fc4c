"""The learned parts. Twin of src/neurio/kernels/layers.c, with the same tensor names."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from dinekf.training.batches import Graph
from dinekf.training.votes import RESIDUAL_FEATURES, gather

IMU_WIDTH, NODE_WIDTH, FACTOR_WIDTH, HEAD_WIDTH, HEADS = 32, 128, 64, 64, 4
WINDOW_WIDTH, NODE_INPUTS, FACTOR_INPUTS = 6, 10, 12
POSE_FEATURES, HEAD_FEATURES = 20, 4
FACTOR_OUTPUTS, NODE_OUTPUTS, HEAD_OUTPUTS = 6, 10, 11
LARGEST_SCORE = 12.0


def gelu(x: Tensor) -> Tensor:
    """The sigmoid form, which costs one exponential."""
    return x * torch.sigmoid(1.702 * x)


def normalise(tokens: Tensor) -> Tensor:
    """Layer normalisation. A linear map always follows, so it needs no gain or bias."""
    return functional.layer_norm(tokens.float(), [int(tokens.shape[-1])])


def silent(inputs: int, outputs: int) -> nn.Linear:
    """Starts at zero, so that the untrained network follows its geometric priors."""
    linear = nn.Linear(inputs, outputs)
    nn.init.zeros_(linear.weight)
    nn.init.zeros_(linear.bias)
    return linear


class Gru(nn.Module):
    """PyTorch's GRU cell, spelled out so that it fuses."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.input = nn.Linear(inputs, 3 * width)
        self.state = nn.Linear(width, 3 * width)
        with torch.no_grad():  # memories of one to thirty frames from the start
            self.state.bias[width : 2 * width] = torch.linspace(-1, 3.5, width)

    def forward(self, inputs: Tensor, state: Tensor) -> Tensor:
        reset, keep, new = self.input(inputs).float().chunk(3, -1)
        old_reset, old_keep, old = self.state(state).float().chunk(3, -1)
        candidate = 2 * torch.sigmoid(2 * (new + torch.sigmoid(reset + old_reset) * old)) - 1
        return candidate + torch.sigmoid(keep + old_keep) * (state - candidate)


class Encoder(nn.Module):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.second = nn.Linear(width, width)
        self.memory = Gru(width, width)

    def embed(self, inputs: Tensor) -> Tensor:
        return gelu(self.second(gelu(self.first(inputs)))).float()


class Block(nn.Module):
    """The update of one kind of token: mix, remember, and read out."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        self.mix = nn.Linear(inputs, width)
        self.back = nn.Linear(width, width)
        self.memory = Gru(width, width)
        self.read = silent(width, outputs)

    def forward(
        self, token: Tensor, mixed: Tensor, memory: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The new token, the same normalised, the new memory, and the read-out."""
        hidden = gelu(mixed.float())
        memory = self.memory(hidden, memory)
        token = token + self.back(hidden) + memory
        normal = normalise(token)
        with torch.autocast(token.device.type, enabled=False):
            return token, normal, memory, self.read(normal)


def attend(queries: Tensor, factors: Tensor, available: Tensor, ends: Tensor) -> Tensor:
    """Each node's softmax over its available factors in one role.

    A head's slice of the factor's token is both its key and its value, so no product is taken per
    factor. An empty seat with score zero covers a node that has no factors.
    """
    heads = factors.unflatten(-1, (HEADS, -1))
    scores = (queries.float().index_select(0, ends).view_as(heads) * heads).sum(-1, keepdim=True)
    weights = (scores / 4).clamp(-LARGEST_SCORE, LARGEST_SCORE).exp() * available[..., None]
    total = gather((weights * heads).flatten(1), ends, len(queries)).unflatten(-1, (HEADS, -1))
    return (total / (1 + gather(weights, ends, len(queries)))).flatten(1)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.roles = nn.Linear(NODE_WIDTH, 4 * FACTOR_WIDTH)
        self.factor = Block(FACTOR_WIDTH + RESIDUAL_FEATURES, FACTOR_WIDTH, FACTOR_OUTPUTS)
        self.node = Block(NODE_WIDTH + 2 * FACTOR_WIDTH + POSE_FEATURES, NODE_WIDTH, NODE_OUTPUTS)
        with torch.no_grad():  # the geometry is few inputs among many, and says the most
            self.factor.mix.weight[:, FACTOR_WIDTH:] *= 5
            self.node.mix.weight[:, -POSE_FEATURES:] *= 5

    def mix_factors(self, roles: Tensor, normal: Tensor, features: Tensor, graph: Graph) -> Tensor:
        as_observer, as_observed = roles.float().chunk(4, -1)[:2]
        ends = as_observer.index_select(0, graph.observer) + as_observed.index_select(
            0, graph.observed
        )
        return self.factor.mix(torch.cat([normal, features], -1)) + ends

    def mix_nodes(
        self,
        roles: Tensor,
        normal: Tensor,
        features: Tensor,
        factors: Tensor,
        available: Tensor,
        graph: Graph,
    ) -> Tensor:
        queries = roles.chunk(4, -1)[2:]
        own = attend(queries[0], factors, available, graph.observer)
        seen = attend(queries[1], factors, available, graph.observed)
        return self.node.mix(torch.cat([normal, own, seen, features], -1))


class Head(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.own = nn.Linear(NODE_WIDTH + HEAD_FEATURES, HEAD_WIDTH)
        self.reference = nn.Linear(NODE_WIDTH, HEAD_WIDTH)
        self.read = silent(HEAD_WIDTH, HEAD_OUTPUTS)

    def forward(self, own: Tensor, features: Tensor, reference: Tensor) -> Tensor:
        return self.read(gelu(self.own(torch.cat([own, features], -1)) + self.reference(reference)))

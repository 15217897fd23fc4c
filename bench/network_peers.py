"""Times one step of the network in PyTorch (fp32, bf16) and in ONNX Runtime.

Usage: network_peers.py ROBOTS NEIGHBOURS THREADS. Prints those three medians in nanoseconds, that
of the learned layers alone in ONNX Runtime, and the products' operations per node and per factor.

The step is training's own, eased for the peers: the inputs come ready made, the geometry is in
float, the graph is fixed and regular so that nothing is scattered, and no shift is handed down.
"""

import io
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from dinekf.training import election, layers, poses, votes
from dinekf.training.batches import Graph, join
from dinekf.training.network import LAYERS, Memory, Network, Variant
from dinekf.training.simulator import Simulator, Team
from dinekf.training.weights import load_weights

WEIGHTS = Path(__file__).parents[1] / "models/neurio.safetensors"
TURNS = {1: torch.tensor([2, 0, 1]), -1: torch.tensor([1, 2, 0])}
Tensors = tuple[Tensor, ...]


class NothingHandedDown:
    def __matmul__(self, shifts: Tensor) -> Tensor:
        return shifts


def ease(graph: Graph) -> None:
    by_observed = graph.observed.argsort(stable=True)

    def gather(rows: Tensor, ends: Tensor, count: int) -> Tensor:
        grouped = rows if ends is graph.observer else rows.index_select(0, by_observed)
        return grouped.reshape(count, -1, *rows.shape[1:]).sum(1)

    changes: list[tuple[Any, str, Any]] = [
        (layers, "gather", gather),
        (votes, "gather", gather),
        (election, "lineage", lambda *_: NothingHandedDown()),
        (Tensor, "double", Tensor.float),
        # The rest only spell the same in what the exporter knows.
        (Tensor, "mT", property(lambda matrix: matrix.transpose(-1, -2))),
        (Tensor, "diagonal", lambda matrix, **_: (matrix * torch.eye(3)).sum(-1)),
        (Tensor, "roll", lambda v, by, axis: v.index_select(axis % v.ndim, TURNS[by])),
        (Tensor, "repeat_interleave", lambda v, n, _: v[:, torch.arange(n * v.shape[1]) // n]),
        (torch, "diag_embed", lambda rows: rows[..., None] * torch.eye(rows.shape[-1])),
    ]
    for owner, name, value in changes:
        setattr(owner, name, value)


class Step(nn.Module):
    """Takes a flat list of tensors, as the exporter needs."""

    def __init__(self, robots: int, neighbours: int) -> None:
        super().__init__()
        self.network: Network = load_weights(WEIGHTS)
        observer = torch.arange(robots * neighbours) // neighbours
        observed = (observer + torch.arange(1, neighbours + 1).repeat(robots)) % robots
        self.graph = Graph(observer, observed, torch.ones(1, robots))
        ease(self.graph)

        # Time does not depend on the values, so a small team's rows are repeated.
        simulator, team = Simulator(), Team("clean", 4)
        chunk = join(simulator, [team], [simulator.episode(team, 0, 1)])
        chunk.nodes = {k: v[:, torch.arange(robots) % 4].float() for k, v in chunk.nodes.items()}
        chunk.factors = {k: v[:, observed % 4].float() for k, v in chunk.factors.items()}
        self.node_names, self.factor_names = list(chunk.nodes), list(chunk.factors)
        blank = self.network.blank_memory(chunk)
        fields = [field[0] for field in (*chunk.nodes.values(), *chunk.factors.values())]
        self.inputs = (*fields, *blank.poses, *blank.nodes, *blank.factors)

    def unpack(self, inputs: Tensors) -> tuple[Memory, dict[str, Tensor], dict[str, Tensor]]:
        rest = iter(inputs)
        nodes = {name: next(rest) for name in self.node_names}
        factors = {name: next(rest) for name in self.factor_names}
        remembered = poses.Poses(*(next(rest) for _ in poses.Poses._fields))
        tokens = tuple(rest)
        return Memory(remembered, tokens[: LAYERS + 1], tokens[LAYERS + 1 :]), nodes, factors

    def forward(self, *inputs: Tensor) -> Tensors:
        memory, tokens, _ = self.network.step(*self.unpack(inputs), self.graph)
        head = self.network.head(tokens, tokens[:, : layers.HEAD_FEATURES], tokens[:1])
        return *memory.poses, *memory.nodes, *memory.factors, head


def median_ns(run: Callable[[], object]) -> float:
    run()
    times: list[int] = []
    while len(times) < 3 or sum(times) < 5e8:
        begin = time.perf_counter_ns()
        run()
        times.append(time.perf_counter_ns() - begin)
    return float(np.median(times))


def time_onnx_runtime(step: Step, threads: int) -> float:
    file, names = io.BytesIO(), [f"input{i}" for i in range(len(step.inputs))]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(step, step.inputs, file, input_names=names, dynamo=False)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    feed = {i.name: step.inputs[names.index(i.name)].numpy() for i in session.get_inputs()}
    # The factors' memory after the first layer. Votes on made-up poses magnify rounding.
    np.testing.assert_allclose(session.run(None, feed)[-3], step(*step.inputs)[-3], atol=0.01)
    return median_ns(lambda: session.run(None, feed))


def operations(robots: int, neighbours: int) -> int:
    step, counts = Step(robots, neighbours), []
    for part in step.modules():
        if isinstance(part, nn.Linear):
            part.register_forward_hook(lambda m, _, out: counts.append(out.numel() * m.in_features))
    step(*step.inputs)
    return 2 * sum(counts)


@torch.no_grad()
def main() -> None:
    robots, neighbours, threads = map(int, sys.argv[1:])
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    per_factor = (operations(3, 2) - operations(3, 1)) / 3
    per_node = operations(3, 1) - operations(2, 1) - per_factor
    step = Step(robots, neighbours)
    times = [median_ns(lambda: step(*step.inputs))]
    with torch.autocast("cpu", torch.bfloat16):
        times.append(median_ns(lambda: step(*step.inputs)))
    times.append(time_onnx_runtime(step, threads))
    # With no votes the exporter drops all geometry.
    step.network.variant = Variant(votes=False)
    print(*times, time_onnx_runtime(step, threads), per_node, per_factor)


if __name__ == "__main__":
    main()

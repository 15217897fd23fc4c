"""The training loop: truncated backpropagation through streams of simulated teams."""

from __future__ import annotations

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path

import torch
from torch import Tensor

from dinekf.training.algebra import product, turn_by
from dinekf.training.batches import Chunk, Lanes
from dinekf.training.loss import squared_errors, training_loss
from dinekf.training.network import Memory, Network, Variant
from dinekf.training.simulator import Simulator, Team

TEAM_SIZES = (2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 5, 5, 6, 7, 8, 10)
TEAMS = (*(Team("random", size) for size in TEAM_SIZES), Team("random-chain", 8), Team("chain", 16))
LONG_CHUNK = 250  # frames
WARM_UP = 50  # updates
MUON_RATE, ADAM_RATE = 1.5e-3, 4e-4
FALLING_SHARE = 0.7  # of all frames, over which the rates fall to zero
KIDNAP_RATE = 1e-4  # per node and frame
REPORT_PERIOD = 30.0  # s between progress lines, each with a checkpoint


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    updates: int = 6000
    chunk: int = 32  # frames
    long_updates: int = 280  # on chunks of LONG_CHUNK frames, at the end
    lasting_faults: bool = True
    variant: Variant = field(default_factory=Variant)

    def rate_share(self, update: int) -> float:
        """Warm up, hold, and fall evenly with the frames still to come."""
        left = max(self.updates - update, 0) * self.chunk
        left += min(self.updates + self.long_updates - update, self.long_updates) * LONG_CHUNK
        whole = self.updates * self.chunk + self.long_updates * LONG_CHUNK
        return min((update + 1) / WARM_UP, 1.0, left / whole / FALLING_SHARE)


@dataclass(frozen=True)
class Hardware:
    device: str = "cpu"
    bfloat16: bool = False  # for the layers' products; geometry is always in double
    compiled: bool = False


def make_optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices, AdamW for the rest."""
    hidden = [p for p in network.parameters() if p.ndim == 2 and min(p.shape) >= 32]
    rest = [p for p in network.parameters() if all(p is not other for other in hidden)]
    return [
        torch.optim.Muon(hidden, MUON_RATE, weight_decay=0.02, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(rest, ADAM_RATE, betas=(0.9, 0.98), weight_decay=0),
    ]


def kidnap(memory: Memory, frames: int) -> Memory:
    """Throws a few remembered poses off, so that the network learns to notice and recover."""
    poses = memory.poses
    chosen = torch.rand_like(poses.position[:, :2]) < KIDNAP_RATE * frames
    size = 0.1 * 40 ** torch.rand_like(poses.position[:, :2]) * chosen
    turn = torch.randn_like(poses.position) * size.new_tensor([0.05, 0.05, 1]) * size[:, :1]
    move = torch.randn_like(poses.position) * size[:, 1:]
    thrown = poses._replace(
        rotation=product(turn_by(turn), poses.rotation), position=poses.position + move
    )
    return memory._replace(poses=thrown)


class Progress:
    def __init__(self) -> None:
        self.started = time.monotonic()
        self.losses: list[float] = []
        self.errors: list[Tensor] = []

    def add(self, loss: Tensor, errors: tuple[Tensor, Tensor], chunk: Chunk) -> None:
        self.losses.append(float(loss.detach() / chunk.scored.sum()))
        self.errors.append(torch.stack(errors, -1).detach()[chunk.scored].sqrt())

    def line(self, update: int, total: int) -> str:
        errors = torch.cat(self.errors)
        median, tail = errors.quantile(errors.new_tensor([0.5, 0.95]), 0)
        pace = (time.monotonic() - self.started) / len(self.losses)
        return (
            f"update {update}/{total}  loss {sum(self.losses) / len(self.losses):.3f}  "
            f"median {median[0]:.3f} m {median[1].rad2deg():.2f} deg  "
            f"95% {tail[0]:.3f} m {tail[1].rad2deg():.2f} deg  {pace:.2f} s/update"
        )


def train(recipe: Recipe, hardware: Hardware, checkpoint: Path) -> Network:
    """Trains to the recipe's end, from the checkpoint if it exists, with new episodes."""
    torch.manual_seed(recipe.seed)
    network = Network(recipe.variant).to(hardware.device)
    optimizers = make_optimizers(network)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=hardware.device)
        if saved["variant"] != asdict(recipe.variant):
            raise ValueError(f"{checkpoint} belongs to another variant of the network")
        network.load_state_dict(saved["network"])
        for optimizer, state in zip(optimizers, saved["optimizers"], strict=True):
            optimizer.load_state_dict(state)
        done = saved["updates"]
        print(f"resuming from update {done} in {checkpoint}", flush=True)
    if hardware.compiled:
        print("compiling, which takes a few minutes", flush=True)
        network.step = torch.compile(network.step, dynamic=False)

    lanes = Lanes(Simulator(), TEAMS, (recipe.seed, done), recipe.lasting_faults)
    memory, progress, total = None, Progress(), recipe.updates + recipe.long_updates
    for update in range(done, total):
        frames = recipe.chunk if update < recipe.updates else LONG_CHUNK
        chunk = lanes.next_chunk(frames, hardware.device)
        memory = kidnap(memory, recipe.chunk) if memory else network.blank_memory(chunk)
        estimate, memory = network(chunk, memory.detached(), hardware.bfloat16)
        loss = training_loss(estimate, chunk)
        network.zero_grad()
        loss.backward()
        if torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0).isfinite():
            for optimizer, rate in zip(optimizers, (MUON_RATE, ADAM_RATE), strict=True):
                optimizer.param_groups[0]["lr"] = rate * recipe.rate_share(update)
                optimizer.step()
        else:
            print(f"update {update + 1} skipped: its gradient is not finite", flush=True)
        progress.add(loss, squared_errors(estimate, chunk), chunk)
        if time.monotonic() - progress.started > REPORT_PERIOD or update + 1 == total:
            print(progress.line(update + 1, total), flush=True)
            state = {
                "network": network.state_dict(),
                "optimizers": [optimizer.state_dict() for optimizer in optimizers],
                "updates": update + 1,
                "variant": asdict(recipe.variant),
            }
            partial = checkpoint.with_name(checkpoint.name + ".partial")
            torch.save(state, partial)
            partial.replace(checkpoint)
            progress = Progress()
    return network

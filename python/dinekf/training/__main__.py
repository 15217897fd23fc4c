"""python -m dinekf.training: train, evaluate or ablate the network."""

from __future__ import annotations

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import torch

from dinekf.training import evaluate
from dinekf.training.network import Variant
from dinekf.training.simulator import Team
from dinekf.training.train import Hardware, Recipe, train
from dinekf.training.weights import save_weights

ABLATION_TEAMS = (Team("clean", 10), Team("faulty", 10), Team("faulty", 5))
ABLATIONS = {
    "whole": Recipe(),
    "no-votes": Recipe(variant=Variant(votes=False)),
    "no-recurrence": Recipe(variant=Variant(recurrence=False)),
    "no-canonical-frames": Recipe(variant=Variant(canonical_frames=False)),
    "no-lasting-faults": Recipe(lasting_faults=False),
}


def count(text: str) -> int:
    if int(text) < 0:
        raise argparse.ArgumentTypeError("must not be negative")
    return int(text)


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def add_training_options(parser: argparse.ArgumentParser, updates: int) -> None:
    device = "cuda" if torch.cuda.is_available() else "cpu"
    parser.add_argument("--seed", type=count, default=0)
    parser.add_argument("--updates", type=count, default=updates, help="on short chunks")
    parser.add_argument("--device", default=device, help=f"a PyTorch device (default: {device})")
    parser.add_argument("--bfloat16", action="store_true", help="take the products in bfloat16")
    parser.add_argument("--compile", action="store_true", help="faster; needs a C++ compiler")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m dinekf.training")
    commands = parser.add_subparsers(dest="command", required=True)
    training = commands.add_parser("train", help="train, or resume from OUTPUT's checkpoint")
    training.add_argument("output", type=Path, help="the safetensors file to write")
    add_training_options(training, Recipe.updates)
    training.add_argument(
        "--long-updates", type=count, default=Recipe.long_updates, help="on chunks of 250 frames"
    )
    evaluation = commands.add_parser("evaluate", help="score weights through the C library")
    evaluation.add_argument("weights", type=Path)
    evaluation.add_argument("--episodes", type=positive, default=20, help="for each scene")
    ablation = commands.add_parser("ablate", help="train and score variants at one budget")
    ablation.add_argument("folder", type=Path, help="for the checkpoints")
    add_training_options(ablation, 150)
    ablation.add_argument("--episodes", type=positive, default=6, help="for each scene")
    ablation.add_argument("--only", choices=ABLATIONS, nargs="+", default=list(ABLATIONS))
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    if options.command == "evaluate":
        evaluate.print_accuracy(evaluate.c_runner(options.weights), options.episodes)
        return
    hardware = Hardware(options.device, options.bfloat16, options.compile)
    if options.command == "train":
        options.output.parent.mkdir(parents=True, exist_ok=True)
        recipe = Recipe(options.seed, options.updates, long_updates=options.long_updates)
        checkpoint = options.output.with_name(options.output.name + ".checkpoint")
        save_weights(train(recipe, hardware, checkpoint), options.output)
        print(f"wrote {options.output}")
        return
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.only:
        print(f"## {name}", flush=True)
        recipe = replace(
            ABLATIONS[name], seed=options.seed, updates=options.updates, long_updates=0
        )
        network = train(recipe, hardware, options.folder / f"{name}.checkpoint")
        evaluate.print_accuracy(evaluate.torch_runner(network), options.episodes, ABLATION_TEAMS)


if __name__ == "__main__":
    try:
        run(parse_arguments())
    except (OSError, ValueError, RuntimeError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("stopped; the same command resumes from the last checkpoint")

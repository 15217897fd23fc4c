"""The weights file that the C library loads. docs/neurio.md describes it."""

from __future__ import annotations

from pathlib import Path

import safetensors.torch

from dinekf.training.network import Network

FORMAT = {"format": "dinekf-neurio", "format_version": "1"}


def save_weights(network: Network, path: Path) -> None:
    """In half precision, which is finer than the bfloat16 products of training."""
    tensors = {name: tensor.cpu().half() for name, tensor in network.state_dict().items()}
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(safetensors.torch.save(tensors, FORMAT))
    partial.replace(path)


def load_weights(path: Path) -> Network:
    network = Network()
    network.load_state_dict(safetensors.torch.load_file(path))
    return network

"""Simulated episodes, with the network's inputs as the C library prepares them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import cffi
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]

# Mirrors tools/support/swarm/episode.h.
KINDS = ("random", "random-chain", "clean", "faulty", "chain")
DECLARATIONS = """
typedef struct {
    uint64_t seed;
    uint32_t kind, robots, frames, brief_faults;
    const char *weights;
    float *nodes, *factors, *errors, *truth, *estimates;
} episode;
const char *episode_node_layout(void);
const char *episode_factor_layout(void);
int episode_simulate(const episode *request, char *message, size_t message_size);
"""
POSE_WIDTH = 12


@dataclass(frozen=True)
class Team:
    """A kind of episode and a number of robots, which together fix the links."""

    kind: str
    robots: int

    def links(self) -> NDArray[np.int64]:
        """Observer and observed robot of every link that can occur, as two rows."""
        apart = np.abs(np.subtract.outer(np.arange(self.robots), np.arange(self.robots)))
        return np.array(np.nonzero(apart == 1 if self.kind.endswith("chain") else apart > 0))


@dataclass
class Episode:
    """Arrays of shape (frames, robots or links, width). episode.h describes the rows."""

    nodes: Array
    factors: Array
    errors: Array
    truth: Array
    estimates: Array


def parse_layout(text: str) -> dict[str, slice]:
    fields, start = {}, 0
    for field in text.split():
        name, count = field.split(":")
        fields[name] = slice(start, start + int(count))
        start += int(count)
    return fields


def find_library() -> Path:
    """The simulator's shared library: DINEKF_TRAINING_LIBRARY, the package's, or ./build's."""
    packaged = Path(__file__).parents[1] / "libdinekf_python.so"
    usual = packaged if packaged.is_file() else "build/libdinekf_training.so"
    path = Path(os.environ.get("DINEKF_TRAINING_LIBRARY") or usual)
    if not path.is_file():
        raise FileNotFoundError(
            f"{path} does not exist: build the project with CMake, "
            "or set DINEKF_TRAINING_LIBRARY to that library's path"
        )
    return path.resolve()


class Simulator:
    def __init__(self) -> None:
        self._ffi = cffi.FFI()
        self._ffi.cdef(DECLARATIONS)
        self._library = self._ffi.dlopen(str(find_library()))
        self.node_fields = parse_layout(self._text(self._library.episode_node_layout()))
        self.factor_fields = parse_layout(self._text(self._library.episode_factor_layout()))

    def _text(self, pointer: object) -> str:
        return str(self._ffi.string(pointer), "utf-8")

    def episode(
        self,
        team: Team,
        seed: int,
        frames: int,
        *,
        lasting_faults: bool = True,
        weights: Path | None = None,
    ) -> Episode:
        """Simulates one episode. With `weights`, the C network also runs on it."""
        robots, pairs = (frames, team.robots), (frames, team.robots, team.robots)
        shapes = {
            "nodes": (*robots, max(field.stop for field in self.node_fields.values())),
            "factors": (*pairs, max(field.stop for field in self.factor_fields.values())),
            "errors": (*pairs, 2),
            "truth": (*robots, POSE_WIDTH),
            "estimates": (*robots, POSE_WIDTH + 2),
        }
        arrays = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
        path = self._ffi.new("char[]", os.fsencode(weights)) if weights else self._ffi.NULL
        request = self._ffi.new(
            "episode *",
            {
                "seed": seed,
                "kind": KINDS.index(team.kind),
                "robots": team.robots,
                "frames": frames,
                "brief_faults": not lasting_faults,
                "weights": path,
                **{name: self._ffi.from_buffer("float[]", array) for name, array in arrays.items()},
            },
        )
        message = self._ffi.new("char[1024]")
        if not self._library.episode_simulate(request, message, len(message)):
            raise RuntimeError(self._text(message))
        observer, observed = team.links()
        for name in ("factors", "errors"):
            arrays[name] = arrays[name][:, observer, observed]
        self._fill_absent(arrays["nodes"])
        return Episode(**arrays)

    def _fill_absent(self, nodes: Array) -> None:
        """A robot that has not joined has no row in C. Here it stands by with no memory."""
        canonical = self.node_fields["canonical"]
        absent = ~nodes[..., canonical].any(-1)
        nodes[absent, canonical] = np.eye(3).ravel()
        for name in ("fresh", "hops", "rank"):
            nodes[absent, self.node_fields[name]] = 1

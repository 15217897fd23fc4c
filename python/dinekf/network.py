"""The NeuRIO network and its weights."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dinekf._arrays import vector
from dinekf._handle import WithRobots
from dinekf._native import StrPath, ffi, lib, path_of, text_of
from dinekf.errors import WeightsError, error_of
from dinekf.records import NetworkPose, sized


class Weights:
    """Trained weights, which any number of handles can share.

    `source` is a safetensors file or its bytes. Without one, they are the built-in weights.
    """

    def __init__(self, source: StrPath | bytes | None = None) -> None:
        made, cause = ffi.new("dinekf_neurio_weights **"), ffi.new("char[256]")
        if source is None:
            status = lib.dinekf_neurio_weights_default(made)
        elif isinstance(source, bytes):
            status = lib.dinekf_neurio_weights_from_memory(
                source, len(source), made, cause, len(cause)
            )
        else:
            status = lib.dinekf_neurio_weights_from_file(path_of(source), made, cause, len(cause))
        if status:
            name = "the weights" if isinstance(source, bytes | None) else source
            raise error_of(status, f"{name} ({text_of(cause)})", WeightsError)
        self._handle = ffi.gc(made[0], lib.dinekf_neurio_weights_destroy)


class WithNetwork(WithRobots):
    def __init__(
        self,
        max_robots: int = 16,
        max_links: int | None = None,
        *,
        weights: Weights | None = None,
        **settings: float,
    ) -> None:
        self._weights = weights or Weights()  # C keeps only a pointer
        links = max_robots * (max_robots - 1) if max_links is None else max_links
        super().__init__((self._weights._handle, max_robots, links), settings)

    def step(self, time_ns: int, reference: int) -> None:
        """Runs one frame on the input stamped up to `time_ns`. Call it 10 to 50 times a second."""
        self._call("step", time_ns, reference)


class Network(WithNetwork):
    """The network alone: poses in one robot's body frame, from IMUs, bearings and ranges.

    A link is an ordered pair of robots; by default there is room for all. `settings` are those of
    NETWORK_SETTINGS.
    """

    _prefix = "dinekf_neurio"

    def add_bearing(self, time_ns: int, from_id: int, to_id: int, direction: ArrayLike) -> None:
        """Adds the unit vector towards robot `to_id`, in the body frame of robot `from_id`."""
        self._call("add_bearing", time_ns, from_id, to_id, vector(direction, "direction"))

    def add_range(
        self,
        time_ns: int,
        from_id: int,
        to_id: int,
        range: float,
        from_lever_arm: ArrayLike = (0, 0, 0),
        to_lever_arm: ArrayLike = (0, 0, 0),
    ) -> None:
        """Adds a range between two robots. Each lever arm is a radio's place in its body frame."""
        arms = vector(from_lever_arm, "from_lever_arm"), vector(to_lever_arm, "to_lever_arm")
        self._call("add_range", time_ns, from_id, to_id, range, *arms)

    def estimate(self, robot: int) -> NetworkPose:
        """A robot's pose at the last frame. Look at its `placement` first."""
        return self._read(NetworkPose, "dinekf_neurio_pose", "estimate", robot)

    def last_inputs(self) -> dict[str, Any]:
        """Copies of what the last frame gave the network, named as in dinekf_neurio_inputs."""
        seen = sized("dinekf_neurio_inputs")
        self._call("last_inputs", seen)
        nodes, factors = seen.node_count, seen.factor_count
        return {
            "node_layout": text_of(seen.node_layout),
            "factor_layout": text_of(seen.factor_layout),
            "nodes": _copy(seen.nodes, np.float32, nodes, seen.node_width),
            "factors": _copy(seen.factors, np.float32, factors, seen.factor_width),
            "robots": _copy(seen.robots, np.uint32, nodes),
            "ends": _copy(seen.ends, np.uint32, factors, 2),
        }


def _copy(pointer: object, dtype: Any, *shape: int) -> NDArray[Any]:
    array = np.empty(shape, dtype)
    if array.size:
        ffi.memmove(array, pointer, array.nbytes)
    return array

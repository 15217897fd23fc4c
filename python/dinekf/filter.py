"""The per-robot filter."""

from operator import index

import numpy as np
from numpy.typing import ArrayLike

from dinekf._arrays import Floats, pointer, vector
from dinekf._handle import WithAnchors, or_default, start_struct
from dinekf._native import MACROS, ffi, lib
from dinekf.errors import error_of
from dinekf.records import Estimate, Health, Link, Outcome, sized

_add_imu = lib.dinekf_filter_add_imu


class Filter(WithAnchors):
    """One robot's filter. Give it anchors, IMU samples and measurements; it starts by itself.

    The robot's id also names a radio at its IMU. The `max_` arguments are capacities, where 0 asks
    for the default, and `settings` are those of FILTER_SETTINGS. A `sigma` is the measurement's
    white noise; None takes the learned or the set value. An outlier is a verdict, not an exception.
    """

    _prefix = "dinekf_filter"

    def __init__(
        self,
        robot: int,
        *,
        max_anchors: int = 0,
        max_tags: int = 0,
        max_peers: int = 0,
        max_links: int = 0,
        max_history: int = 0,
        max_hypotheses: int = 0,
        **settings: float,
    ) -> None:
        capacity = sized(
            "dinekf_filter_capacity",
            anchors=max_anchors,
            tags=max_tags,
            peers=max_peers,
            links=max_links,
            history=max_history,
            hypotheses=max_hypotheses,
        )
        super().__init__((robot, capacity), settings)
        self.robot = robot

    def set_tag(self, tag: int, lever_arm: ArrayLike) -> None:
        """Adds or moves a radio on this robot. The lever arm is in the body frame."""
        self._call("set_tag", tag, vector(lever_arm, "lever_arm"))

    def start(
        self,
        position: ArrayLike,
        quaternion: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        *,
        position_sigma: float = 0,
        rotation_sigma: float = 0,
        velocity_sigma: float = 0,
    ) -> None:
        """Sets the pose at the first IMU sample, or restarts a running filter there. Optional.

        Sigmas of 0 mean 0.1 m, 5 degrees, and a velocity that is only a guess.
        """
        sigmas = (position_sigma, rotation_sigma, velocity_sigma)
        self._call("start", start_struct(position, quaternion, velocity, sigmas))

    def add_imu(self, time_ns: int, gyro: ArrayLike, accel: ArrayLike) -> None:
        """Adds the angular rate (rad/s) and the specific force (m/s^2) at one instant."""
        turn, force = vector(gyro, "gyro"), vector(accel, "accel")
        try:  # _call(), unrolled, as this is by far the most frequent call
            with self._lock:
                status = _add_imu(self._handle, index(time_ns), turn, force)
        except (TypeError, OverflowError) as cause:
            raise self._misuse("add_imu", cause) from None
        if status:
            raise error_of(status, f"Filter.add_imu({time_ns}, {turn}, {force})")

    def _measure(self, name: str, *arguments: object) -> Outcome:
        return self._read(Outcome, "dinekf_outcome", name, *arguments)

    def add_range(
        self, time_ns: int, from_id: int, to_id: int, range: float, sigma: float | None = None
    ) -> Outcome:
        """Adds a range between one of our radios and an anchor or a peer's, in either order."""
        return self._measure("add_range", time_ns, from_id, to_id, range, or_default(sigma))

    def add_tdoa(
        self,
        time_ns: int,
        radio: int,
        anchor_a: int,
        anchor_b: int,
        difference: float,
        sigma: float | None = None,
    ) -> Outcome:
        """Adds our radio's distance to `anchor_b` minus its distance to `anchor_a`."""
        ends = (radio, anchor_a, anchor_b)
        return self._measure("add_tdoa", time_ns, *ends, difference, or_default(sigma))

    def add_bearing(
        self, time_ns: int, peer: int, direction: ArrayLike, sigma: float | None = None
    ) -> Outcome:
        """Adds the unit vector towards a peer's radio, in our body frame. Sigma is in radians."""
        unit = vector(direction, "direction")
        return self._measure("add_bearing", time_ns, peer, unit, or_default(sigma))

    def add_position(self, time_ns: int, radio: int, position: ArrayLike, sigma: float) -> Outcome:
        """Adds the world position of one of our radios."""
        return self._measure("add_position", time_ns, radio, vector(position, "position"), sigma)

    def add_height(self, time_ns: int, height: float, sigma: float | None = None) -> Outcome:
        """Adds the IMU's world z."""
        return self._measure("add_height", time_ns, height, or_default(sigma))

    def add_world_velocity(self, time_ns: int, velocity: ArrayLike, sigma: float) -> Outcome:
        """Adds the IMU's velocity in the world frame."""
        return self._measure("add_world_velocity", time_ns, vector(velocity, "velocity"), sigma)

    def add_body_velocity(self, time_ns: int, velocity: ArrayLike, sigma: float) -> Outcome:
        """Adds the IMU's velocity in the body frame, as wheels or optical flow give it."""
        return self._measure("add_body_velocity", time_ns, vector(velocity, "velocity"), sigma)

    def add_standstill(self, time_ns: int) -> Outcome:
        """Says that the robot neither moves nor turns at this instant."""
        return self._measure("add_standstill", time_ns)

    def add_heading(self, time_ns: int, heading: float, sigma: float) -> Outcome:
        """Adds the angle from the world's x axis to the body's, anticlockwise from above."""
        return self._measure("add_heading", time_ns, heading, sigma)

    def make_packet(self, time_ns: int, radio: int | None = None) -> bytes:
        """The packet that tells peers where one of our radios is; by default, that at the IMU."""
        packet = ffi.new("uint8_t[]", int(MACROS["DINEKF_PACKET_SIZE"]))
        self._call("make_packet", time_ns, self.robot if radio is None else radio, packet)
        return bytes(ffi.buffer(packet))

    def add_packet(self, time_ns: int, packet: bytes | bytearray | memoryview) -> None:
        """Takes a peer's packet. `time_ns` is the moment that it was made for, on our clock."""
        data = ffi.from_buffer("uint8_t[]", packet)
        self._call("add_packet", time_ns, data, len(data))

    def estimate(self, time_ns: int | None = None) -> Estimate:
        """The newest estimate, or that from the input stamped up to `time_ns`.

        Raises NotReadyError until the filter has a position; health() says what it waits for.
        """
        if time_ns is None:
            return self._read(Estimate, "dinekf_estimate", "estimate")
        return self._read(Estimate, "dinekf_estimate", "estimate_at", time_ns)

    def invariant_covariance(self) -> Floats:
        """The newest 9 x 9 covariance of the right-invariant error, about the world's origin."""
        covariance = np.empty((9, 9))
        self._call("invariant_covariance", pointer(covariance))
        return covariance

    def health(self) -> Health:
        """What is valid, awaited or wrong, and the noise that the filter has learned."""
        return self._health()

    def links(self) -> list[Link]:
        """The counters of each source of measurements."""
        return self._links()

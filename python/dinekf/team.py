"""The filters over a whole team."""

from numpy.typing import ArrayLike

from dinekf._arrays import vector
from dinekf._handle import WithAnchors, WithOffsets, WithRobots, or_default, start_struct
from dinekf.network import WithNetwork
from dinekf.records import Estimate, Health, Link, sized


class TeamFilter(WithRobots, WithOffsets):
    def set_tag(self, tag: int, robot: int, lever_arm: ArrayLike) -> None:
        """Adds or moves a radio on a robot. The lever arm is in its body frame."""
        self._call("set_tag", tag, robot, vector(lever_arm, "lever_arm"))

    def add_range(
        self, time_ns: int, from_id: int, to_id: int, range: float, sigma: float | None = None
    ) -> None:
        """Adds a range between two radios, once for both ends."""
        self._call("add_range", time_ns, from_id, to_id, range, or_default(sigma))

    def add_bearing(
        self,
        time_ns: int,
        from_id: int,
        to_id: int,
        direction: ArrayLike,
        sigma: float | None = None,
    ) -> None:
        """Adds the unit vector towards robot `to_id`, in the body frame of robot `from_id`."""
        unit = vector(direction, "direction")
        self._call("add_bearing", time_ns, from_id, to_id, unit, or_default(sigma))

    def health(self, robot: int) -> Health:
        """One robot's health at the last step."""
        return self._health(robot)

    def links(self, robot: int) -> list[Link]:
        """The counters of one robot's sources of measurements, at the last step."""
        return self._links(robot)


class Joint(TeamFilter, WithAnchors):
    """One filter over a whole team, with every cross-covariance. Arguments are as for Filter."""

    _prefix = "dinekf_joint"

    def __init__(
        self,
        max_robots: int = 0,
        *,
        max_anchors: int = 0,
        max_tags: int = 0,
        max_measurements: int = 0,
        **settings: float,
    ) -> None:
        capacity = sized(
            "dinekf_joint_capacity",
            robots=max_robots,
            anchors=max_anchors,
            tags=max_tags,
            measurements=max_measurements,
        )
        super().__init__((capacity,), settings)

    def start(
        self,
        robot: int,
        position: ArrayLike,
        quaternion: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        *,
        position_sigma: float = 0,
        rotation_sigma: float = 0,
        velocity_sigma: float = 0,
    ) -> None:
        """As Filter.start(), for one robot."""
        sigmas = (position_sigma, rotation_sigma, velocity_sigma)
        self._call("start", robot, start_struct(position, quaternion, velocity, sigmas))

    def add_tdoa(
        self,
        time_ns: int,
        radio: int,
        anchor_a: int,
        anchor_b: int,
        difference: float,
        sigma: float | None = None,
    ) -> None:
        """Adds a radio's distance to `anchor_b` minus its distance to `anchor_a`."""
        self._call("add_tdoa", time_ns, radio, anchor_a, anchor_b, difference, or_default(sigma))

    def add_height(
        self, time_ns: int, robot: int, height: float, sigma: float | None = None
    ) -> None:
        """Adds the world z of a robot's IMU."""
        self._call("add_height", time_ns, robot, height, or_default(sigma))

    def step(self, time_ns: int) -> None:
        """Applies the input stamped up to `time_ns`. Call it 10 to 100 times a second."""
        self._call("step", time_ns)

    def estimate(self, robot: int) -> Estimate:
        """A robot's state in the world at the last step."""
        return self._read(Estimate, "dinekf_estimate", "estimate", robot)

    def estimate_from(self, reference: int, robot: int) -> Estimate:
        """A robot's state in the body frame of `reference`, allowing for their correlation."""
        return self._read(Estimate, "dinekf_estimate", "estimate_from", reference, robot)


class Relative(WithNetwork, TeamFilter):
    """Poses within a team that has no anchors: the network, refined by a joint filter.

    It is made as a Network is, and takes the settings of both.
    """

    _prefix = "dinekf_relative"

    def estimate(self, reference: int, robot: int) -> Estimate:
        """A robot's state at the last step, in the body frame of any `reference`."""
        return self._read(Estimate, "dinekf_estimate", "estimate", reference, robot)

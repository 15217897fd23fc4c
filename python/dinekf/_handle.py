"""What the handles share."""

import threading
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar, TypeVar

from numpy import float32
from numpy.typing import ArrayLike

from dinekf._arrays import vector
from dinekf._native import MACROS, ffi, lib
from dinekf.errors import InputError, SettingError, error_of
from dinekf.records import Health, Link, from_struct, sized
from dinekf.settings import explain

Record = TypeVar("Record")

_DEFAULT_SIGMA = float(MACROS["DINEKF_DEFAULT_SIGMA"])


@cache
def _function(prefix: str, name: str) -> Any:
    return getattr(lib, f"{prefix}_{name}")


def or_default(sigma: float | None) -> float:
    return _DEFAULT_SIGMA if sigma is None else sigma


def start_struct(
    position: ArrayLike,
    quaternion: ArrayLike | None,
    velocity: ArrayLike | None,
    sigmas: tuple[float, float, float],
) -> Any:
    return sized(
        "dinekf_start",
        position=vector(position, "position"),
        quaternion=[] if quaternion is None else vector(quaternion, "quaternion", 4),
        velocity=[] if velocity is None else vector(velocity, "velocity"),
        **dict(zip(("position_sigma", "rotation_sigma", "velocity_sigma"), sigmas, strict=True)),
    )


class Handle:
    """Owns a C handle. C runs without the GIL, so a lock makes threads take turns."""

    _prefix: ClassVar[str]

    def __init__(self, arguments: tuple[object, ...], settings: Mapping[str, float]) -> None:
        made = ffi.new(f"{self._prefix} **")
        self._lock = threading.Lock()
        if status := self._invoke("create", *arguments, made):
            raise error_of(status, f"making a {type(self).__name__} of that capacity")
        self._handle = ffi.gc(made[0], _function(self._prefix, "destroy"))
        self.set(**settings)

    def _invoke(self, name: str, *arguments: object) -> int:
        try:
            with self._lock:
                return _function(self._prefix, name)(*arguments)
        except (TypeError, OverflowError) as cause:
            raise self._misuse(name, cause) from None

    def _misuse(self, name: str, cause: object) -> InputError:
        return InputError(
            f"{type(self).__name__}.{name}: {cause}; times are integers of nanoseconds, "
            "ids are integers from 0 to 4294967295, and the rest are numbers"
        )

    def _call(self, name: str, *arguments: object) -> None:
        # A first argument is a time or an id. cffi refuses other floats, but would truncate these.
        if arguments and type(arguments[0]) is float32:
            raise self._misuse(name, "an integer is required")
        if status := self._invoke(name, self._handle, *arguments):
            shown = ", ".join(str(a) for a in arguments if not isinstance(a, ffi.CData))
            shown = shown.replace(str(_DEFAULT_SIGMA), "None")
            raise error_of(status, f"{type(self).__name__}.{name}({shown})")

    def _read(self, kind: type[Record], struct: str, name: str, *arguments: object) -> Record:
        filled = sized(struct)
        self._call(name, *arguments, filled)
        return from_struct(kind, filled)

    def _health(self, *robot: int) -> Health:
        return self._read(Health, "dinekf_health", "health", *robot)

    def _links(self, *robot: int) -> list[Link]:
        count = self._health(*robot).links
        return [self._read(Link, "dinekf_link", "link", *robot, index) for index in range(count)]

    def set(self, **settings: float) -> None:
        """Changes settings, in the order given."""
        for name, value in settings.items():
            if status := self._invoke("set", self._handle, name.encode(), value):
                raise error_of(status, f"setting {explain(name)} to {value}", SettingError)

    def get(self, name: str) -> float:
        """Reads a setting."""
        value = ffi.new("double *")
        if status := self._invoke("get", self._handle, name.encode(), value):
            raise error_of(status, f"reading {explain(name)}", SettingError)
        return value[0]

    def reset(self) -> None:
        """Forgets the estimates and the clock. Keeps the settings, anchors and tags."""
        self._call("reset")


class WithOffsets(Handle):
    def set_offset(self, radio: int, offset: float) -> None:
        """Sets what an anchor or a tag adds to each range, in metres."""
        self._call("set_offset", radio, offset)


class WithAnchors(WithOffsets):
    def set_anchor(self, anchor: int, position: ArrayLike) -> None:
        """Adds or moves an anchor, at any time."""
        self._call("set_anchor", anchor, vector(position, "position"))

    def remove_anchor(self, anchor: int) -> None:
        """Removes an anchor, at any time."""
        self._call("remove_anchor", anchor)


class WithRobots(Handle):
    def add_imu(self, time_ns: int, robot: int, gyro: ArrayLike, accel: ArrayLike) -> None:
        """Adds an angular rate (rad/s) and a specific force (m/s^2). A new robot joins."""
        self._call("add_imu", time_ns, robot, vector(gyro, "gyro"), vector(accel, "accel"))

    def remove_robot(self, robot: int) -> None:
        """Forgets a robot that has left or rebooted, and frees its room."""
        self._call("remove_robot", robot)

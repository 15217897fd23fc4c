"""What the handles return: the header's structs, field for field."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, TypeVar

import numpy as np

from dinekf._arrays import Floats, dtype_of, new_struct
from dinekf._native import ffi
from dinekf.codes import Fault, LinkKind, Placement, Validity, Verdict, Waiting

Record = TypeVar("Record")


@dataclass(frozen=True)
class Setting:
    """One keyed setting. If `whole`, it takes whole numbers only."""

    name: str
    unit: str
    help: str
    default: float
    minimum: float
    maximum: float
    whole: bool


@dataclass(frozen=True, eq=False)
class Estimate:
    """A robot's state. `covariance` is 9 x 9, of rotation, velocity and position."""

    time_ns: int
    position: Floats
    velocity: Floats
    quaternion: Floats
    gyro_bias: Floats
    accel_bias: Floats
    covariance: Floats
    validity: Validity


@dataclass(frozen=True, eq=False)
class NetworkPose:
    """A robot's pose in the reference robot's body frame. The covariances are 3 x 3."""

    time_ns: int
    reference: int
    placement: Placement
    position: Floats
    quaternion: Floats
    position_covariance: Floats
    rotation_covariance: Floats
    velocity: Floats
    gyro_bias: Floats
    accel_bias: Floats


@dataclass(frozen=True)
class Outcome:
    """A measurement's verdict. The innovation is measured minus predicted."""

    innovation: float
    innovation_sigma: float
    test_ratio: float
    weight: float
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class Health:
    """How a filter is doing. It is healthy when `waiting` and `faults` are both empty."""

    position_jump: Floats
    heading_jump: float
    range_sigma: float
    range_lasting_sigma: float
    gyroscope_noise_density: float
    accelerometer_noise_density: float
    validity: Validity
    waiting: Waiting
    faults: Fault
    resets: int
    imu_gaps: int
    hypotheses: int
    links: int


@dataclass(frozen=True)
class Link:
    """Counters for one source of measurements."""

    last_time_ns: int
    mean_residual: float
    offset: float
    kind: LinkKind
    own_radio: int
    far_radio: int
    other_radio: int
    used: int
    reflected: int
    rejected: int
    reboots: int
    suspect: bool


def sized(struct: str, **values: object) -> Any:
    """A new C struct, with its size set."""
    return new_struct(struct, size=ffi.sizeof(struct), **values)


def _square(values: Floats) -> Floats:
    return np.array(values).reshape(round(len(values) ** 0.5), -1)


@cache
def _converters(kind: Any) -> dict[str, Callable[[Any], Any]]:
    def converter(name: str, annotation: Any) -> Any:
        if annotation is not Floats:
            return annotation
        return _square if name.endswith("covariance") else np.array

    return {field.name: converter(field.name, field.type) for field in fields(kind)}


def from_row(kind: Callable[..., Record], row: np.void) -> Record:
    values = dict(zip(row.dtype.names or (), row.item(), strict=True))
    return kind(*[convert(values[name]) for name, convert in _converters(kind).items()])


def from_struct(kind: type[Record], struct: Any) -> Record:
    return from_row(
        kind, np.frombuffer(ffi.buffer(struct), dtype_of(ffi.typeof(struct).item.cname))[0]
    )

"""PX4's ULog files."""

import contextlib
import io
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dinekf import so3
from dinekf._arrays import Floats
from dinekf._extras import extra
from dinekf._native import StrPath
from dinekf.errors import InputError
from dinekf.importers._assembly import ROBOT, Columns, assemble, joined, reading, resampled, warn
from dinekf.recording import Recording, Table

_NS_PER_US = 1000
_NO_ACCELEROMETER_STAMP = 0x7FFFFFFF
_NED_TO_ENU = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
_MOCAP = "vehicle_mocap_odometry"
_SIMULATED = ("vehicle_local_position_groundtruth", "vehicle_attitude_groundtruth")


def _stacked(data: Columns, names: Iterable[str]) -> Floats:
    return np.column_stack([data[name] for name in names]).astype(np.float64)


def _array(data: Columns, name: str, length: int) -> Floats:
    return _stacked(data, (f"{name}[{index}]" for index in range(length)))


def _stamps(data: Columns) -> NDArray[np.int64]:
    logged = np.asarray(data["timestamp"], np.int64)
    sampled = np.asarray(data.get("timestamp_sample", logged), np.int64)
    return np.where(sampled > 0, sampled, logged) * _NS_PER_US


def _imu(data: Columns, robot: int) -> Columns:
    """PX4 stamps a mean at the end of its interval, so it is moved to the middle."""

    def half(name: str) -> NDArray[np.int64]:
        return data[name].astype(np.int64) * _NS_PER_US // 2

    gyro_ns = _stamps(data) - half("gyro_integral_dt")
    later = data["accelerometer_timestamp_relative"].astype(np.int64)
    accel_ns = _stamps(data) + later * _NS_PER_US - half("accelerometer_integral_dt")
    known = later != _NO_ACCELEROMETER_STAMP
    if not known.any():
        raise InputError("sensor_combined has no valid accelerometer sample")
    accel = resampled(_array(data, "accelerometer_m_s2", 3)[known], accel_ns[known], gyro_ns)
    gyro = _array(data, "gyro_rad", 3)
    return {"time_ns": gyro_ns, "robot": robot, "gyro": gyro, "accel": accel}


def _poses(time_ns: NDArray[np.int64], robot: int, position: Floats, wxyz: Floats) -> Columns:
    rotation = so3.compose(_NED_TO_ENU, so3.from_quaternion(np.roll(wxyz, -1, axis=1)))
    return {
        "time_ns": time_ns,
        "robot": robot,
        "position": position @ _NED_TO_ENU.T,
        "quaternion": so3.to_quaternion(rotation),
    }


def _truth(topics: dict[str, list[Any]], name: str, robot: int) -> Columns | None:
    if name in topics:
        data = topics[name][0]
        position = _array(data, "position", 3) if "position[0]" in data else _stacked(data, "xyz")
        return _poses(_stamps(data), robot, position, _array(data, "q", 4))
    if not all(topic in topics for topic in _SIMULATED):
        return None
    places, attitudes = (topics[topic][0] for topic in _SIMULATED)
    position = resampled(_stacked(places, "xyz"), _stamps(places), _stamps(attitudes))
    return _poses(_stamps(attitudes), robot, position, _array(attitudes, "q", 4))


def _topics(path: StrPath, names: list[str]) -> dict[str, list[Any]]:
    with extra("importers"):
        from pyulog import ULog
    # pyulog prints its complaints.
    with reading(path), open(path, "rb") as file, contextlib.redirect_stdout(io.StringIO()):
        log = ULog(file, names)
    if log.file_corruption:
        warn(f"{path} is damaged in places; the rest was read")
    topics: dict[str, list[Any]] = {}
    for instance in log.data_list:
        topics.setdefault(instance.name, []).append(instance.data)
    return topics


def read_ulog(
    path: StrPath,
    *,
    robot: int = ROBOT,
    truth: str | None = None,
    anchors: Table = None,
    starts: Table = None,
) -> Recording:
    """The IMU (sensor_combined), the ranges (sensor_uwb) and any ground truth of a PX4 log.

    The body stays PX4's forward, right, down. The world becomes east, north, up, and the anchors
    must be given so, with their MAC addresses as ids. `truth` names an odometry topic; by default
    it is motion capture's or the simulator's. The radios become tags robot + 1, robot + 2, ...
    """
    if not isinstance(truth, str | None):
        raise InputError("a ULog file has one robot, so name the truth's topic alone")
    topics = _topics(path, ["sensor_combined", "sensor_uwb", truth or _MOCAP, *_SIMULATED])
    for name in ["sensor_combined", *filter(None, [truth])]:
        if name not in topics:
            raise InputError(f"{path} has no messages of the topic {name}")
    radios = dict(enumerate(topics.get("sensor_uwb", []), robot + 1))
    try:
        tags = [
            {
                "tag": tag,
                "robot": robot,
                "lever_arm": _stacked(data, (f"offset_{axis}" for axis in "xyz"))[-1:],
            }
            for tag, data in radios.items()
        ]
        ranges = [
            {
                "time_ns": _stamps(data),
                "from": tag,
                "to": data["mac_dest"],
                "range": data["distance"],
            }
            for tag, data in radios.items()
        ]
        imu = _imu(topics["sensor_combined"][0], robot)
        poses = _truth(topics, truth or _MOCAP, robot)
    except KeyError as field:
        raise InputError(f"a topic of {path} lacks the field {field}") from None
    return assemble(
        path, anchors, joined(tags), starts, imu=imu, ranges=joined(ranges), truth=poses
    )

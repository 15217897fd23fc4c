"""The binary logs of a Crazyflie's micro SD card deck, in format versions 1 and 2.

A log has a table of event types, then records of an event's id, a stamp and its variables, and last
a CRC-32. No package reads it, as the firmware's own decoder is a script.
"""

import io
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from dinekf._arrays import Floats, Rows
from dinekf._native import StrPath
from dinekf.errors import InputError
from dinekf.importers._assembly import ROBOT, Columns, assemble, joined, resampled, warn
from dinekf.recording import Recording, Table

_MAGIC = b"\xbc"
_STAMPS = {1: ("<u4", 1_000_000), 2: ("<u8", 1000)}  # by version: the type, and ns in a tick
_G = 9.81  # m/s^2, as in the firmware
_CRC_SIZE = 4

Event = dict[str, Any]


def is_crazyflie_log(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(1) == _MAGIC


def _short(stream: io.BytesIO) -> int:
    return struct.unpack("<H", stream.read(2))[0]


def _name(stream: io.BytesIO) -> str:
    return bytes(iter(lambda: stream.read(1)[0], 0)).decode()


def _event_types(stream: io.BytesIO, stamp: str) -> dict[int, tuple[str, np.dtype[np.void]]]:
    """A variable is written as name(t), where t is a code of Python's struct module."""
    types = {}
    for _ in range(_short(stream)):
        event, name = _short(stream), _name(stream)
        variables = [_name(stream) for _ in range(_short(stream))]
        fields = [(text[:-3], f"<{text[-2]}") for text in variables]
        types[event] = name, np.dtype([("(id)", "<u2"), ("(stamp)", stamp), *fields])
    return types


def _decode(path: StrPath) -> dict[str, Event]:
    """Each event's variables and `time_ns`, for the events that occurred."""
    data = Path(path).read_bytes()
    stream = io.BytesIO(data)
    try:
        if stream.read(1) != _MAGIC or (version := _short(stream)) not in _STAMPS:
            raise InputError(f"{path} is no Crazyflie SD-card log of format version 1 or 2")
        stamp, tick_ns = _STAMPS[version]
        types = _event_types(stream, stamp)
    except InputError:
        raise
    except (IndexError, TypeError, ValueError, struct.error):
        raise InputError(f"{path} is cut short or damaged in its table of events") from None

    is_whole = zlib.crc32(data[:-_CRC_SIZE]) == int.from_bytes(data[-_CRC_SIZE:], "little")
    at, end = stream.tell(), len(data) - _CRC_SIZE * is_whole
    sizes = {event: dtype.itemsize for event, (_, dtype) in types.items()}
    records = {event: bytearray() for event in types}
    while at + 2 <= end:
        event = data[at] | data[at + 1] << 8
        if event not in sizes or at + sizes[event] > end:
            break
        records[event] += data[at : at + sizes[event]]
        at += sizes[event]
    if not is_whole or at < end:
        warn(
            f"{path} is damaged, or power was cut before it was closed; "
            f"its first {at} bytes of {len(data)} were read"
        )

    def variables(rows: Rows) -> Event:
        named = {name: rows[name] for name in rows.dtype.names or ()}
        return {**named, "time_ns": rows["(stamp)"].astype(np.int64) * tick_ns}

    return {
        name: variables(np.frombuffer(records[event], dtype))
        for event, (name, dtype) in types.items()
        if records[event]
    }


def _vectors(event: Event, group: str, axes: Iterable[str] = "xyz") -> Floats:
    return np.column_stack([event[f"{group}.{axis}"] for axis in axes]).astype(np.float64)


def _imu(events: dict[str, Event], path: StrPath, robot: int) -> Columns:
    def sensor(group: str, own_event: str) -> Event:
        for name in sorted(events, key=lambda name: (name != own_event, name != "fixedFrequency")):
            if all(f"{group}.{axis}" in events[name] for axis in "xyz"):
                return events[name]
        raise InputError(f"{path} has no {group}.x, .y and .z; add them to the card's config.txt")

    gyro, acc = sensor("gyro", "estGyroscope"), sensor("acc", "estAcceleration")
    return {
        "time_ns": gyro["time_ns"],
        "robot": robot,
        "gyro": np.radians(_vectors(gyro, "gyro")),
        "accel": _G * resampled(_vectors(acc, "acc"), acc["time_ns"], gyro["time_ns"]),
    }


def _ranges(events: dict[str, Event], robot: int) -> Columns | None:
    if event := events.get("estDistance"):
        return {
            "time_ns": event["time_ns"],
            "from": robot,
            "to": event["id"],
            "range": event["distance"],
        }
    event, parts = events.get("fixedFrequency", {}), []
    for name, held in event.items():
        if match := re.fullmatch(r"ranging\.distance(\d+)", name):
            # The variable keeps its value until the next range, and is 0 before the first.
            fresh = (np.diff(held, prepend=held[0]) != 0) & (held != 0)
            ends = {"from": robot, "to": int(match[1])}
            parts.append({"time_ns": event["time_ns"][fresh], **ends, "range": held[fresh]})
    return joined(parts)


def _tdoa(event: Event | None, robot: int) -> Columns | None:
    return event and {
        "time_ns": event["time_ns"],
        "tag": robot,
        "anchor_a": event["idA"],
        "anchor_b": event["idB"],
        "difference": event["distanceDiff"],
    }


def _truth(event: Event, robot: int) -> Columns | None:
    if "locSrv.qw" not in event:
        return None
    return {
        "time_ns": event["time_ns"],
        "robot": robot,
        "position": _vectors(event, "locSrv"),
        "quaternion": _vectors(event, "locSrv", ("qx", "qy", "qz", "qw")),
    }


def read_crazyflie(
    path: StrPath, *, robot: int = ROBOT, anchors: Table = None, starts: Table = None
) -> Recording:
    """The IMU, the Loco deck's ranges or time differences, and motion capture's poses.

    `anchors` may also be the YAML file that the Crazyflie client saves.
    """
    events = _decode(path)
    try:
        tables = {
            "imu": _imu(events, path, robot),
            "ranges": _ranges(events, robot),
            "tdoa": _tdoa(events.get("estTDOA"), robot),
            "truth": _truth(events.get("estPose", {}), robot),
        }
    except KeyError as variable:
        raise InputError(f"an event of {path} lacks the variable {variable}") from None
    return assemble(path, anchors, None, starts, **tables)

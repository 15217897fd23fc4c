"""ROS 1 and ROS 2 bags, and MCAP files."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dinekf._columns import NS_PER_S
from dinekf._extras import extra
from dinekf._native import StrPath
from dinekf.errors import InputError
from dinekf.importers._assembly import ROBOT, Columns, assemble, reading, warn
from dinekf.recording import Recording, Table

_IMU = "sensor_msgs/msg/Imu"
_COLUMNS = {
    "imu": ("robot", "gx", "gy", "gz", "ax", "ay", "az"),
    "ranges": ("from", "to", "range"),
    "truth": ("robot", "x", "y", "z", "qx", "qy", "qz", "qw"),
}

Extractor = Callable[[Any], list[tuple[Any, ...]]]


@dataclass(frozen=True)
class RangeTopic:
    """Where a topic's messages keep their ranges, for which ROS has no standard message.

    A field is named by its path, such as "nodes.dis", which may lead through an array. `from_id`
    and `to_id` are fields or fixed ids. By default ranges are from the bag's one robot, and those
    in an array are to the anchors 0, 1, 2, ... `scale` turns them into metres.
    """

    topic: str
    range: str = "range"
    to_id: str | int | None = None
    from_id: str | int | None = None
    scale: float = 1


def _field(value: Any, path: Sequence[str]) -> Any:
    if not path:
        return value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, list):
        return [_field(item, path) for item in value]
    names = [name for name in getattr(value, "__dataclass_fields__", ()) if name[0] != "_"]
    if path[0] not in names:
        raise InputError(f"there is no field {path[0]!r}; the fields are: {', '.join(names)}")
    return _field(getattr(value, path[0]), path[1:])


def _id(value: Any) -> Any:
    """Some drivers name their radios in text, such as "12" or "0x6a3f"."""
    try:
        return (
            int(value, 16 if value[:2].lower() == "0x" else 10) if isinstance(value, str) else value
        )
    except ValueError:
        raise InputError(f"the id {value!r} is not a whole number") from None


def _ranges(spec: RangeTopic, robot: int | None, message: Any) -> list[tuple[Any, ...]]:
    found = _field(message, spec.range.split("."))
    ranges = found if isinstance(found, list) else [found]
    if not all(isinstance(value, int | float) for value in ranges):
        raise InputError(f"the field {spec.range} does not hold numbers")

    def ends(end: str | int | None, name: str) -> list[Any]:
        if end is None:
            raise InputError(f"name the field or the id that the ranges are {name}")
        ids = _field(message, end.split(".")) if isinstance(end, str) else end
        if isinstance(ids, list) and len(ids) != len(ranges):
            raise InputError(f"a message has {len(ranges)} ranges but {len(ids)} of {end}")
        return [_id(value) for value in (ids if isinstance(ids, list) else [ids] * len(ranges))]

    is_indexed = spec.to_id is None and ranges is found
    far = list(range(len(ranges))) if is_indexed else ends(spec.to_id, "to")
    near = ends(robot if spec.from_id is None else spec.from_id, "from")
    return [(a, b, spec.scale * value) for a, b, value in zip(near, far, ranges, strict=True)]


def _imu(robot: int, message: Any) -> list[tuple[Any, ...]]:
    if message.__msgtype__ != _IMU:
        raise InputError(f"its messages are {message.__msgtype__}, not {_IMU}")
    turn, force = message.angular_velocity, message.linear_acceleration
    return [(robot, turn.x, turn.y, turn.z, force.x, force.y, force.z)]


def _pose(robot: int, message: Any) -> list[tuple[Any, ...]]:
    pose = message
    while hasattr(pose, "pose"):
        pose = pose.pose
    if hasattr(pose, "orientation") and hasattr(pose, "position"):
        p, q = pose.position, pose.orientation
    elif hasattr(pose, "transform"):
        p, q = pose.transform.translation, pose.transform.rotation
    else:
        raise InputError(f"its messages, {message.__msgtype__}, hold no pose and no transform")
    return [(robot, p.x, p.y, p.z, q.x, q.y, q.z, q.w)]


@contextmanager
def _opened(paths: list[Path], messages: Sequence[StrPath]) -> Iterator[Any]:
    with extra("importers"):
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    with reading(paths[0]):
        store = get_typestore(Stores.ROS2_HUMBLE)  # later releases put the types in the bag
        for file in (Path(name).absolute() for name in messages):
            name = f"{file.parent.parent.name}/msg/{file.stem}"
            store.register(get_types_from_msg(file.read_text(encoding="utf-8-sig"), name))
        with AnyReader(paths, default_typestore=store) as bag:
            yield bag


def _listing(bag: Any) -> str:
    return "".join(f"\n  {name} ({topic.msgtype})" for name, topic in bag.topics.items())


def _only_imu(bag: Any) -> str:
    topics = [name for name, topic in bag.topics.items() if topic.msgtype == _IMU]
    if len(topics) != 1:
        raise InputError(
            f"the bag has {len(topics)} IMU topics; name those to use with --imu TOPIC=ROBOT. "
            f"Its topics are:{_listing(bag)}"
        )
    return topics[0]


def _check_topic(bag: Any, topic: str) -> None:
    if topic not in bag.topics:
        raise InputError(f"the bag has no topic {topic}. Its topics are:{_listing(bag)}")
    for connection in bag.topics[topic].connections:
        if connection.msgtype not in bag.typestore.fielddefs:
            raise InputError(
                f"the bag does not define {connection.msgtype}, of {topic}; "
                "give its PACKAGE/msg/NAME.msg files as --messages"
            )


def _extract(bag: Any, wanted: list[tuple[str, str, Extractor]]) -> dict[str, Columns]:
    """Reads the (table, topic, extractor) of `wanted` in one pass."""
    rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in _COLUMNS}
    unstamped: Counter[str] = Counter()
    for _, topic, _ in wanted:
        _check_topic(bag, topic)
    connections = [c for c in bag.connections if any(c.topic == topic for _, topic, _ in wanted)]
    for connection, received_ns, raw in bag.messages(connections):
        try:
            message = bag.deserialize(raw, connection.msgtype)
            stamp = getattr(getattr(message, "header", None), "stamp", None)
            time_ns = stamp.sec * NS_PER_S + stamp.nanosec if stamp else 0
            unstamped[connection.topic] += not time_ns
            for table, topic, extractor in wanted:
                if topic == connection.topic:
                    rows[table] += [(time_ns or received_ns, *row) for row in extractor(message)]
        except InputError as cause:
            raise InputError(f"{connection.topic}: {cause}") from None
        except KeyError as name:
            raise InputError(f"the bag does not define {name}; add it to --messages") from None
    for topic, count in (+unstamped).items():
        warn(f"{count} messages of {topic} have no header stamp; they got the bag's own times")
    return {
        table: dict(zip(("time_ns", *names), zip(*rows[table], strict=True), strict=True))
        for table, names in _COLUMNS.items()
        if rows[table]
    }


def read_bag(
    paths: StrPath | Sequence[StrPath],
    *,
    imu: str | Mapping[str, int] | None = None,
    ranges: RangeTopic | Sequence[RangeTopic] = (),
    truth: str | Mapping[str, int] | None = None,
    messages: Sequence[StrPath] = (),
    robot: int = ROBOT,
    anchors: Table = None,
    tags: Table = None,
    starts: Table = None,
) -> Recording:
    """The IMUs, ranges and true poses in one or more bags, at their header stamps.

    `imu` and `truth` are each a topic of the one robot, or map topics to robots. By default the IMU
    is the only sensor_msgs/Imu topic. `messages` are the .msg files of types that a bag lacks.
    """
    files = [Path(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    specs = [ranges] if isinstance(ranges, RangeTopic) else ranges
    with _opened(files, messages) as bag:
        imus = imu if isinstance(imu, Mapping) else {imu or _only_imu(bag): robot}
        if len(set(imus.values())) < len(imus):
            raise InputError("a robot has one IMU; give each IMU topic its own robot")
        only = next(iter(imus.values())) if len(imus) == 1 else None
        if isinstance(truth, str):
            if only is None:
                raise InputError(f"there are several robots; say whose truth {truth} is")
            truth = {truth: only}
        wanted: list[tuple[str, str, Extractor]] = [
            *(("imu", topic, partial(_imu, owner)) for topic, owner in imus.items()),
            *(("ranges", spec.topic, partial(_ranges, spec, only)) for spec in specs),
            *(("truth", topic, partial(_pose, owner)) for topic, owner in (truth or {}).items()),
        ]
        tables = _extract(bag, wanted)
        if not specs:
            warn(f"no topic of ranges was named with --ranges. The bag has:{_listing(bag)}")
    return assemble(files[0], anchors, tags, starts, **tables)

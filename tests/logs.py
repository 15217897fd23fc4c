"""Writes a recording as other programs would have logged it, in their own units and frames."""

import struct
import zlib
from itertools import pairwise

import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import dinekf

EPOCH_NS = 1_700_000_000_123_456_789
RANGE_TYPES = {
    "uwb/msg/Node": "uint8 id\nuint32 millimetres\n",
    "uwb/msg/Frame": "std_msgs/Header header\nuwb/Node[] nodes\nfloat64[] distances\n",
}


def ros_bag(path, flight, robots=(101,), stamped=True):
    """Each message reaches the bag 30 ms after its stamp."""
    is_ros1 = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
    for name, text in RANGE_TYPES.items():
        store.register(get_types_from_msg(text, name))

    def make(name, *values):
        return store.types[name.replace("/", "/msg/")](*values)

    def header(time_ns):
        stamp = make("builtin_interfaces/Time", *divmod(int(time_ns + EPOCH_NS) * stamped, 10**9))
        return make("std_msgs/Header", *[0] * is_ros1, stamp, "body")

    def messages(robot):
        none = np.zeros(9)
        for row in flight.imu[flight.imu["robot"] == robot]:
            gyro, accel = (make("geometry_msgs/Vector3", *row[name]) for name in ("gyro", "accel"))
            values = (make("geometry_msgs/Quaternion", 0, 0, 0, 1), none, gyro, none, accel, none)
            yield "imu", row["time_ns"], "sensor_msgs/Imu", values
        ranges = flight.ranges[flight.ranges["from"] == robot]
        for time_ns in np.unique(ranges["time_ns"]):
            rows = ranges[ranges["time_ns"] == time_ns]
            nodes = [make("uwb/Node", row["to"], round(1000 * row["range"])) for row in rows]
            indexed = np.array([rows["range"][rows["to"] == i].sum() or np.nan for i in range(4)])
            yield "uwb", time_ns, "uwb/Frame", (nodes, indexed)
        for row in flight.truth[flight.truth["robot"] == robot]:
            place = make("geometry_msgs/Point", *row["position"])
            turn = make("geometry_msgs/Quaternion", *row["quaternion"])
            pose = make("geometry_msgs/Pose", place, turn)
            yield "pose", row["time_ns"], "geometry_msgs/PoseStamped", (pose,)

    plugin = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    bag = (
        rosbag1.Writer(path) if is_ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin)
    )
    serialize, connections = store.serialize_ros1 if is_ros1 else store.serialize_cdr, {}
    with bag:
        logged = [(f"/r{robot}/{m[0]}", *m[1:]) for robot in robots for m in messages(robot)]
        for topic, time_ns, name, values in sorted(logged, key=lambda message: message[1]):
            message = make(name, header(time_ns), *values)
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = bag.add_connection(topic, kind, typestore=store)
            received_ns = int(time_ns) + EPOCH_NS + 30_000_000
            bag.write(connections[topic], received_ns, serialize(message, kind))
    return path


def ulog(path, flight, simulated=False):
    """The body is turned to forward, right, down and the world to north, east, down."""
    flip, to_ned = np.diag([1, -1, -1]), np.array([[0, 1, 0], [1, 0, 0], [0, 0, -1]])
    boot_us, period_us = 5_000_000, 10_000
    attitudes = to_ned @ dinekf.so3.from_quaternion(flight.truth["quaternion"]) @ flip
    topics = {
        "sensor_combined": (
            "float[3] gyro_rad;uint32_t gyro_integral_dt;int32_t accelerometer_timestamp_relative;"
            "float[3] accelerometer_m_s2;uint32_t accelerometer_integral_dt;",
            "3fIi3fI",
            flight.imu["time_ns"] + 500 * period_us,
            [(*flip @ r["gyro"], period_us, 0, *flip @ r["accel"], period_us) for r in flight.imu],
        ),
        "sensor_uwb": (
            "float distance;float offset_x;float offset_y;float offset_z;uint16_t mac_dest;",
            "4fH",
            flight.ranges["time_ns"],
            [(row["range"], 0, 0, 0.001, row["to"]) for row in flight.ranges],
        ),
        "vehicle_mocap_odometry": (
            "float[3] position;float[4] q;",
            "7f",
            flight.truth["time_ns"],
            [
                (*to_ned @ position, w, x, y, z)
                for position, (x, y, z, w) in zip(
                    flight.truth["position"], dinekf.so3.to_quaternion(attitudes), strict=True
                )
            ],
        ),
    }

    if simulated:
        _, _, times, poses = topics.pop("vehicle_mocap_odometry")
        places, turns = np.split(np.array(poses), [3], axis=1)
        topics["vehicle_local_position_groundtruth"] = (
            "float x;float y;float z;",
            "3f",
            times,
            places,
        )
        topics["vehicle_attitude_groundtruth"] = ("float[4] q;", "4f", times, turns)

    def message(kind, payload):
        return struct.pack("<Hc", len(payload), kind) + payload

    data = b"ULog\x01\x12\x35\x01" + struct.pack("<Q", boot_us) + message(b"B", bytes(40))
    for name, (fields, *_) in topics.items():
        data += message(b"F", f"{name}:uint64_t timestamp;{fields}".encode())
    for index, (name, (_, codes, times, rows)) in enumerate(topics.items()):
        data += message(b"A", struct.pack("<BH", 0, index) + name.encode())
        for time_ns, row in zip(times, rows, strict=True):
            data += message(
                b"D", struct.pack(f"<HQ{codes}", index, boot_us + time_ns // 1000, *row)
            )
    path.write_bytes(data)
    return path


def crazyflie_events(flight, kind):
    """Each event's variables, stamps and rows. `kind` is "events", "tdoa" or "fixed"."""
    imu, ranges, truth = flight.imu, flight.ranges, flight.truth
    gyro, acc = np.degrees(imu["gyro"]), imu["accel"] / 9.81
    gyros, accs = "gyro.x(f) gyro.y(f) gyro.z(f)", "acc.x(f) acc.y(f) acc.z(f)"
    pose = " ".join(f"locSrv.{axis}(f)" for axis in ("x", "y", "z", "qx", "qy", "qz", "qw"))
    events = {"estPose": (pose, truth["time_ns"], np.c_[truth["position"], truth["quaternion"]])}
    if kind == "fixed":
        held = np.zeros((len(imu), 4))
        for row in ranges:
            held[imu["time_ns"] >= row["time_ns"], row["to"]] = row["range"]
        names = " ".join([accs, gyros, *(f"ranging.distance{i}(f)" for i in range(4))])
        return events | {"fixedFrequency": (names, imu["time_ns"], np.c_[acc, gyro, held])}
    events["estGyroscope"] = (gyros, imu["time_ns"], gyro)
    events["estAcceleration"] = (accs, imu["time_ns"], acc)
    events["estBarometer"] = ("baro.asl(f)", [], [])
    if kind == "events":
        rows = ranges[["to", "range"]].tolist()
        return events | {"estDistance": ("id(B) distance(f)", ranges["time_ns"], rows)}
    pairs = [(a, b) for a, b in pairwise(ranges) if a["time_ns"] == b["time_ns"]]
    rows = [(a["to"], b["to"], b["range"] - a["range"]) for a, b in pairs]
    times = [a["time_ns"] for a, _ in pairs]
    return events | {"estTDOA": ("idA(B) idB(B) distanceDiff(f)", times, rows)}


def crazyflie_log(path, flight, kind="events", version=2):
    events, records = crazyflie_events(flight, kind), []
    stamp, tick_ns = {1: ("I", 1_000_000), 2: ("Q", 1000)}[version]
    data = struct.pack("<BHH", 0xBC, version, len(events))
    for index, (name, (text, times, rows)) in enumerate(events.items()):
        variables, event = text.split(), 0xFFFF - 300 * index
        data += struct.pack("<H", event) + name.encode() + b"\0" + struct.pack("<H", len(variables))
        data += "".join(f"{variable}\0" for variable in variables).encode()
        codes = f"<H{stamp}" + "".join(variable[-2] for variable in variables)
        for time_ns, row in zip(times, rows, strict=True):
            records.append((time_ns, struct.pack(codes, event, time_ns // tick_ns, *row)))
    data += b"".join(record for _, record in sorted(records))
    path.write_bytes(data + struct.pack("<I", zlib.crc32(data)))
    return path


def write_sheet(path, header, *columns):
    path.parent.mkdir(parents=True, exist_ok=True)
    cells = [c for column in columns for c in np.atleast_2d(column.T).tolist()]
    lines = [header, *(",".join(map(str, row)) for row in zip(*cells, strict=True))]
    path.write_text("\r\n".join(lines) + "\r\n")


def euroc_folder(path, flight):
    imu, truth = flight.imu, flight.truth
    names = [f"w_RS_S_{a} [rad s^-1]" for a in "xyz"] + [f"a_RS_S_{a} [m s^-2]" for a in "xyz"]
    write_sheet(
        path / "mav0/imu0/data.csv",
        ",".join(["#timestamp [ns]", *names]),
        *(imu["time_ns"] + EPOCH_NS, imu["gyro"], imu["accel"]),
    )
    names = [f"p_RS_R_{a} [m]" for a in "xyz"] + [f"q_RS_{a} []" for a in "wxyz"]
    write_sheet(
        path / "mav0/state_groundtruth_estimate0/data.csv",
        ", ".join(["#timestamp", *names]),
        *(truth["time_ns"] + EPOCH_NS, truth["position"], np.roll(truth["quaternion"], 1, axis=1)),
    )
    return path


def miluv_kit(path, flight):
    """Robot 10N carries tag N0. The floor lies 0.2 m above the world's origin."""
    names = {robot: f"ifo00{robot - 100}" for robot in flight.robots}
    files = {
        "experiments.csv": "experiment,num_robots,anchor_constellation\nx,1,0\nflight_0b,2,0b\n",
        "uwb/anchors.yaml": '"0":\n  "0": "[9, 9, 9]"\n"0b":\n'
        + "".join(f'  "{a["anchor"]}": "{a["position"].tolist()}"\n' for a in flight.anchors),
        "uwb/tags.yaml": "".join(f'{n}:\n  "{n[-1]}0": "[0.001, 0, 0]"\n' for n in names.values()),
        "height/bias.yaml": "".join(f'{name}:\n  "-0.2"\n' for name in names.values()),
    }
    for name, text in files.items():
        (path / "config" / name).parent.mkdir(parents=True, exist_ok=True)
        (path / "config" / name).write_text(text)

    def header(*groups):
        return ",".join(["timestamp", *(f"{name}.{a}" for name, axes in groups for a in axes)])

    for robot, name in names.items():
        folder = path / "data/flight_0b" / name
        imu, truth = (rows[rows["robot"] == robot] for rows in (flight.imu, flight.truth))
        ranges = flight.ranges[(flight.ranges["from"] == robot) | (flight.ranges["to"] == robot)]
        ends = [np.where(ranges[e] > 100, ranges[e] % 100 * 10, ranges[e]) for e in ("from", "to")]
        lost = truth["position"] * (np.arange(len(truth)) != 9)[:, None]
        for file, names_line, rows, columns in [
            (
                "imu_px4",
                header(("angular_velocity", "xyz"), ("linear_acceleration", "xyz")),
                imu,
                (imu["gyro"], imu["accel"]),
            ),
            ("uwb_range", "timestamp,range,from_id,to_id", ranges, (ranges["range"], *ends)),
            ("height", "timestamp,range", truth, (truth["position"][:, 2] - 0.2,)),
            (
                "mocap",
                header(("pose.position", "xyz"), ("pose.orientation", "xyzw")),
                truth,
                (lost, truth["quaternion"]),
            ),
        ]:
            write_sheet(folder / f"{file}.csv", names_line, rows["time_ns"] / 1e9, *columns)
    return path / "data/flight_0b"

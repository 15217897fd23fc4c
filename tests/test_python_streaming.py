"""The handles from Python."""

import contextlib
import gc
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from enum import Enum

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT

import dinekf
from dinekf import Status, Verdict, codes
from dinekf._arrays import dtype_of

HEADER = (ROOT / "include/dinekf/dinekf.h").read_text()
ANCHORS = {0: (0, 0, 0), 1: (8, 0, 3), 2: (8, 6, 0), 3: (0, 6, 3)}
STILL = (0, 0, 0), (0, 0, 9.81)
NOW = 1_990_000_000


def resting(robot=100, place=(3, 2, 1), imu=STILL):
    made = dinekf.Filter(robot, learn_noise=False)
    for anchor, position in ANCHORS.items():
        made.set_anchor(anchor, position)
    for step in range(200):
        made.add_imu(step * 10_000_000, *imu)
        distance = np.linalg.norm(np.subtract(ANCHORS[step % 4], place))
        made.add_range(step * 10_000_000, robot, step % 4, distance)
    return made


def stream(recording, handle, period_ns, step):
    """Feeds a team's handle as the command does."""
    tables = [
        (recording.imu, handle.add_imu, ["robot", "gyro", "accel"]),
        (recording.ranges, handle.add_range, ["from", "to", "range"]),
        (recording.bearings, handle.add_bearing, ["from", "to", "direction"]),
    ]
    events = [
        (row["time_ns"], add, [row[n] for n in names]) for t, add, names in tables for row in t
    ]
    due = (
        recording.bearings["time_ns"].min(initial=2**62) % period_ns * bool(len(recording.bearings))
    )
    due = due if due >= recording.imu["time_ns"].min() else due + period_ns
    for time_ns, add, values in sorted(events, key=lambda event: event[0]):
        while due < time_ns:
            step(due)
            due += period_ns
        with contextlib.suppress(dinekf.UnknownIdError):  # before its robot's first IMU sample
            add(time_ns, *values)
    return due - period_ns


def row_at(trajectory, time_ns):
    (index,) = np.flatnonzero(trajectory.time_ns == time_ns)
    return index


def test_the_enums_and_records_follow_the_header():
    enums = [kind for kind in vars(codes).values() if isinstance(kind, type(Enum))]
    in_python = [[int(m) for m in kind.__members__.values()] for kind in enums if len(kind)]
    bodies = re.findall(r"(?s)\nenum \w+ \{(.*?)\};", HEADER)
    in_c = [[int(value) for value in re.findall(r"DINEKF_\w+ =\s+(\d+)", body)] for body in bodies]
    assert sorted(in_python) == sorted(in_c)
    for kind, struct in [
        (dinekf.Estimate, "estimate"),
        (dinekf.Outcome, "outcome"),
        (dinekf.Health, "health"),
        (dinekf.Link, "link"),
        (dinekf.NetworkPose, "neurio_pose"),
    ]:
        assert ("size", *(f.name for f in fields(kind))) == dtype_of(f"dinekf_{struct}").names


@pytest.mark.parametrize(
    ("prefix", "owner"),
    [
        ("filter", dinekf.Filter),
        ("joint", dinekf.Joint),
        ("neurio", dinekf.Network),
        ("relative", dinekf.Relative),
        ("so3", dinekf.so3),
        ("se23", dinekf.se23),
    ],
)
def test_every_call_of_the_header_is_there_and_documented(prefix, owner):
    renamed = {"link": "links", "estimate_at": "estimate"}
    names = re.findall(rf"DINEKF_API \w+ dinekf_{prefix}_(\w+)\(", HEADER)
    names = [n for n in names if not re.match("size|init|create|destroy|describe|weights", n)]
    assert len(names) > 8
    for name in names:
        assert getattr(owner, renamed.get(name, name)).__doc__


def test_a_filter_reports_its_estimate_health_and_links():
    robot = resting()
    estimate = robot.estimate()
    assert estimate.time_ns == NOW
    assert np.allclose(estimate.position, (3, 2, 1), atol=0.01)
    assert estimate.validity & dinekf.Validity.POSITION_VALID
    assert np.linalg.eigvalsh(estimate.covariance).min() > 0
    assert np.allclose(robot.invariant_covariance()[2, 2], estimate.covariance[2, 2], rtol=0.1)
    assert robot.estimate(NOW - 50_000_000).time_ns == NOW - 50_000_000
    assert robot.health().waiting == dinekf.Waiting.FOR_MOTION
    assert sorted(link.far_radio for link in robot.links()) == list(ANCHORS)
    robot.reset()
    with pytest.raises(dinekf.NotReadyError):
        robot.estimate()


@pytest.mark.parametrize(
    ("name", "arguments", "innovation"),
    [
        ("add_range", (100, 0, 14**0.5 + 0.05), 0.05),
        ("add_tdoa", (100, 0, 1, 33**0.5 - 14**0.5 - 0.05), -0.05),
        ("add_position", (100, (3.05, 2.05, 1.05), 0.1), 0.05),
        ("add_height", (1.05,), 0.05),
        ("add_world_velocity", ([0.05] * 3, 0.1), 0.05),
        ("add_body_velocity", ([-0.05] * 3, 0.1), -0.05),
        ("add_standstill", (), 0),
    ],
)
def test_a_measurement_returns_its_outcome(name, arguments, innovation):
    outcome = getattr(resting(), name)(NOW, *arguments)
    assert outcome.verdict is Verdict.USED
    assert outcome.innovation == pytest.approx(innovation, abs=0.02)


def test_a_start_a_heading_a_tag_and_an_offset_are_used():
    robot = dinekf.Filter(100, learn_offsets=False)
    robot.set_anchor(0, (1, 10, 0))
    robot.set_tag(7, (1, 0, 0))
    robot.set_offset(0, 0.5)
    robot.start((1, 2, 0), (0, 0, 0.5**0.5, 0.5**0.5), (0, 0, 0), velocity_sigma=0.01)
    robot.add_imu(0, *STILL)
    assert robot.add_range(0, 7, 0, 7.5).innovation == pytest.approx(0, abs=1e-3)
    assert robot.add_heading(0, 1.6, 0.1).innovation == pytest.approx(1.6 - np.pi / 2, abs=1e-3)
    robot.remove_anchor(0)
    with pytest.raises(dinekf.UnknownIdError):
        robot.add_range(0, 7, 0, 7.5)


def test_filters_exchange_packets():
    ours, peer = resting(), resting(200, (3, 2, 2.5))
    packet = peer.make_packet(NOW)
    assert len(packet) == 58
    ours.add_packet(NOW, bytearray(packet))
    assert ours.add_range(NOW, 100, 200, 1.5).innovation == pytest.approx(0, abs=0.02)
    assert ours.add_bearing(NOW, 200, (0, 0, 1)).innovation == pytest.approx(0, abs=0.02)
    refused = [(packet, Status.DUPLICATE_PACKET), (packet[:30], Status.BAD_PACKET)]
    for given, status in [*refused, (ours.make_packet(NOW), Status.OWN_PACKET)]:
        with pytest.raises(dinekf.PacketError) as caught:
            ours.add_packet(NOW, given)
        assert caught.value.status is status


def test_any_sequence_is_a_vector():
    block = np.array([[0, 7, 0, 7, 0], [0, 7, 0, 7, 9.8125]], np.float32)
    plain = resting(imu=([0, 0, 0], [0, 0, 9.8125])).estimate()
    for imu in (block[:, ::2], [pd.Series(row) for row in block[:, ::2]]):
        assert np.array_equal(resting(imu=imu).estimate().covariance, plain.covariance)


@pytest.mark.parametrize(
    ("call", "kind", "cause"),
    [
        (lambda f: f.add_imu(NOW + 1, (0, 0), STILL[1]), dinekf.InputError, r"gyro .* \(3,\)"),
        (lambda f: f.add_imu(NOW + 1, STILL[0], np.ones(4)), dinekf.InputError, "accel"),
        (lambda f: f.add_imu(NOW + 1, (np.nan, 0, 0), STILL[1]), dinekf.InputError, "NaN"),
        (lambda f: f.add_imu(2.0, *STILL), dinekf.InputError, "integers of nanoseconds"),
        (lambda f: f.add_imu(np.float32(2e9), *STILL), dinekf.InputError, "integers of nano"),
        (lambda f: f.add_height(np.float32(2e9), 1), dinekf.InputError, "integers of nano"),
        (lambda f: f.add_imu(0, *STILL), dinekf.StampError, "too old"),
        (lambda f: f.add_range(NOW, 100, -1, 3), dinekf.InputError, "ids are integers"),
        (
            lambda f: f.add_range(NOW, 100, 9, 3),
            dinekf.UnknownIdError,
            "100, 9, 3, None.*no anchor",
        ),
        (lambda f: f.add_range(NOW, 100, 0, -3), dinekf.InputError, "range is negative"),
        (lambda f: f.add_range(NOW, 100, 0, 3, 0), dinekf.InputError, "deviation is not positive"),
        (lambda f: f.set(bearing_sigma=-1), dinekf.SettingError, r"bearing_sigma \(from"),
        (lambda f: f.set(gravity=9.8), dinekf.SettingError, "before the first measurement"),
        (lambda f: f.get("gravty"), dinekf.SettingError, "is it gravity"),
        (lambda f: dinekf.Filter(1, max_tags=1000), dinekf.InputError, "capacity"),
        (lambda f: dinekf.Filter(1, max_tags=-1), dinekf.InputError, "tags cannot be -1"),
        (lambda f: dinekf.Weights(b"nonsense" * 4), dinekf.WeightsError, "damaged"),
        (lambda f: dinekf.Weights("absent"), dinekf.WeightsError, "absent"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(call, kind, cause):
    robot = resting()
    before = robot.estimate()
    with pytest.raises(kind, match=cause):
        call(robot)
    assert np.array_equal(robot.estimate().covariance, before.covariance)


def test_settings_come_from_the_librarys_tables():
    for handle, table in [
        (dinekf.Filter(1), dinekf.FILTER_SETTINGS),
        (dinekf.Network(2), dinekf.NETWORK_SETTINGS),
    ]:
        assert table
        assert all(handle.get(name) == pytest.approx(s.default) for name, s in table.items())
    assert dinekf.Joint(range_sigma=0.25).get("range_sigma") == 0.25


def test_threads_take_turns_at_one_handle():
    robot = resting()

    def measure(anchor):
        for step in range(300):
            robot.add_range(NOW - step * 100_000, 100, anchor, 5)

    def count():
        return sum(link.used + link.reflected + link.rejected for link in robot.links())

    before = count()
    with ThreadPoolExecutor() as pool:
        list(pool.map(measure, (0, 1)))
    assert count() == before + 600


def test_a_streamed_joint_filter_equals_the_batch():
    flight = dinekf.simulate(robots=2, duration=2)
    team = dinekf.Joint(2)
    for row in flight.anchors:
        team.set_anchor(row["anchor"], row["position"])
    for row in flight.starts:
        team.start(**{name: row[name] for name in row.dtype.names})
    last = stream(flight, team, 20_000_000, team.step)
    batch = dinekf.run(flight, "joint")[102]
    ours, other = team.estimate(102), team.estimate(101)
    assert np.array_equal(ours.position, batch.position[row_at(batch, last)])
    apart = (ours.position - other.position) @ dinekf.so3.from_quaternion(other.quaternion)
    assert np.allclose(team.estimate_from(101, 102).position, apart)

    team.set_tag(7, 101, (0, 0, 0))
    team.add_height(last, 101, other.position[2])
    team.add_tdoa(last, 7, 0, 1, 0.0)
    team.step(last + 1)
    kinds = {link.kind for link in team.links(101)}
    assert {dinekf.LinkKind.HEIGHT, dinekf.LinkKind.TDOA} < kinds
    team.remove_robot(101)
    with pytest.raises(dinekf.UnknownIdError):
        team.health(101)


@pytest.mark.filterwarnings("ignore::dinekf.DinekfWarning")
@pytest.mark.parametrize(
    ("kind", "method"), [(dinekf.Network, "neurio"), (dinekf.Relative, "relative")]
)
def test_a_streamed_network_equals_the_batch(kind, method):
    swarm = dinekf.simulate("swarm", robots=3, duration=2)
    reference, _, robot = swarm.robots
    team = kind(3, weights=dinekf.Weights((ROOT / "models/neurio.safetensors").read_bytes()))
    gc.collect()

    def step(time_ns):
        with contextlib.suppress(dinekf.UnknownIdError):
            team.step(time_ns, reference)

    last = stream(swarm, team, 40_000_000, step)
    pose = team.estimate(robot) if kind is dinekf.Network else team.estimate(reference, robot)
    batch = dinekf.run(swarm, method)[robot]
    assert np.array_equal(pose.position, batch.position[row_at(batch, last)])
    assert np.array_equal(pose.velocity, batch.velocity[row_at(batch, last)])
    if kind is dinekf.Network:
        inputs = team.last_inputs()
        assert sorted(inputs["robots"]) == swarm.robots
        assert len(inputs["factors"]) == len(inputs["ends"]) > 0
    else:
        assert sum(link.used for link in team.links(reference)) > 0

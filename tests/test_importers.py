"""A simulated flight goes out in each format and must come back."""

import contextlib
import sqlite3
import warnings

import logs
import numpy as np
import pytest

import dinekf
from dinekf import importers
from dinekf.importers import RangeTopic

pytestmark = pytest.mark.filterwarnings("error::dinekf.DinekfWarning")
NODES = "range=nodes.millimetres,to=nodes.id,scale=0.001"


@pytest.fixture(scope="module")
def solo():
    return dinekf.simulate(robots=1, duration=20)


@pytest.fixture(scope="module")
def pair():
    return dinekf.simulate(robots=2, duration=20)


@pytest.fixture(scope="module")
def site(pair, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    pair.write(folder)
    return ["--anchors", folder / "anchors.csv"]


@pytest.fixture(scope="module")
def pair_bag(pair, tmp_path_factory):
    return logs.ros_bag(tmp_path_factory.mktemp("bag") / "pair.bag", pair, (101, 102))


def assert_localizes(recording, within=0.12):
    """From no start, so a wrong unit, axis, sign or quaternion order cannot pass."""
    total = dinekf.evaluate(recording, dinekf.run(recording), skip=12).total
    assert total.position_rmse < within
    assert total.rotation_rmse_degrees < 4
    assert total.coverage > 0.95


@pytest.mark.parametrize(
    "name", ["one.bag", "sqlite", "mcap", "mcap/mcap.mcap", "sqlite/sqlite.db3"]
)
def test_a_bag_comes_back_at_its_header_stamps(python_command, solo, site, tmp_path, name):
    logs.ros_bag(tmp_path / name.split("/")[0], solo)
    topics = ["--ranges", f"/r101/uwb,{NODES}", "--truth", "/r101/pose"]
    printed = python_command("import", tmp_path / name, "-o", tmp_path / "out", *topics, *site)
    assert f"2001 IMU samples, {len(solo.ranges)} ranges, 501 true poses; robots 1001" in printed
    back = dinekf.Recording.read(tmp_path / "out")
    assert np.array_equal(back.imu["time_ns"], solo.imu["time_ns"] + logs.EPOCH_NS)
    assert np.allclose(back.ranges["range"], solo.ranges["range"], atol=5e-4)
    assert_localizes(back)


@pytest.mark.parametrize("suffix", [".bag", ""])
def test_a_bag_for_each_robot_gives_a_team(python_command, pair, site, tmp_path, suffix):
    bags = [logs.ros_bag(tmp_path / f"{robot}{suffix}", pair, [robot]) for robot in pair.robots]
    options = [
        f"--imu=/r{r}/imu={r} --truth=/r{r}/pose={r} --ranges=/r{r}/uwb,{NODES},from={r}"
        for r in pair.robots
    ]
    python_command("import", *bags, "-o", tmp_path, *" ".join(options).split(), *site)
    back = dinekf.Recording.read(tmp_path)
    assert (back.robots, len(back.ranges)) == (pair.robots, len(pair.ranges))
    assert_localizes(back)


def test_an_array_of_ranges_is_indexed_by_anchor_and_bare_messages_get_bag_times(solo, tmp_path):
    bag = logs.ros_bag(tmp_path / "one.bag", solo, stamped=False)
    with pytest.warns(dinekf.DinekfWarning, match="no header stamp|unusable") as caught:
        back = importers.read(
            bag, ranges=RangeTopic("/r101/uwb", "distances"), anchors=solo.anchors
        )
    assert "2001 messages of /r101/imu have no header stamp" in str(caught[0].message)
    assert back.imu["time_ns"][0] == logs.EPOCH_NS + 30_000_000
    assert back.ranges[["to", "range"]].tolist() == solo.ranges[["to", "range"]].tolist()


def test_an_old_bag_needs_its_message_files(python_command, solo, site, tmp_path):
    bag = logs.ros_bag(tmp_path / "humble", solo)
    with contextlib.closing(sqlite3.connect(bag / "humble.db3")) as database, database:
        database.execute("DELETE FROM message_definitions")
    files = [tmp_path / f"{name}.msg" for name in logs.RANGE_TYPES]
    files[0].parent.mkdir(parents=True)
    for file, text in zip(files, logs.RANGE_TYPES.values(), strict=True):
        file.write_text(text)
    start = ["import", bag, "-o", tmp_path / "out", "--ranges", f"/r101/uwb,{NODES}", *site]
    assert "does not define uwb/msg/Frame" in python_command(*start, fails=True)
    assert "uwb/msg/Node" in python_command(*start, "--messages", files[1], fails=True)
    assert f"{len(solo.ranges)} ranges" in python_command(*start, "--messages", *files)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "2 IMU topics"),
        ("--imu /imu", "no topic /imu. Its topics are:\n  /r101/imu (sensor_msgs/msg/Imu)"),
        ("--imu /r101/pose", "not sensor_msgs/msg/Imu"),
        ("--imu /r101/imu --imu /r102/imu", "as TOPIC=ROBOT"),
        ("--imu /r101/imu=1 --imu /r102/imu=1", "its own robot"),
        ("--imu /r101/imu --truth /r101/uwb", "hold no pose"),
        ("--imu /r101/imu --ranges /r101/uwb", "the fields are: header, nodes, distances"),
        ("--imu /r101/imu --ranges /r101/uwb,range=nodes", "does not hold numbers"),
        ("--imu /r101/imu --ranges /r101/uwb,unit=mm", "'unit' is not range="),
        ("--imu /r101/imu --ranges /r101/uwb,range=distances,to=header.frame_id", "'body' is not"),
        (f"--imu /r101/imu --ranges /r101/uwb,{NODES}", "nothing places: 0, 1, 2, 3, 102"),
        ("--config here", "--config does not apply"),
    ],
)
def test_a_wrong_choice_of_topics_is_explained(python_command, pair_bag, tmp_path, options, cause):
    assert cause in python_command("import", pair_bag, "-o", tmp_path, *options.split(), fails=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("simulated", [False, True])
def test_a_ulog_comes_back_with_z_up(solo, tmp_path, simulated):
    back = importers.read(logs.ulog(tmp_path / "log.ulg", solo, simulated), anchors=solo.anchors)
    assert np.array_equal(back.imu["time_ns"], solo.imu["time_ns"] + 5 * 10**9)
    assert np.allclose(back.truth["position"], solo.truth["position"], atol=1e-6)
    assert np.allclose(back.tags["lever_arm"], [(0, 0, 0.001)])
    assert_localizes(back)


@pytest.mark.parametrize(("kind", "version"), [("events", 2), ("fixed", 1), ("tdoa", 2)])
def test_a_crazyflie_log_comes_back_in_si_units(solo, tmp_path, kind, version):
    anchors = tmp_path / "anchors.yaml"
    places = solo.anchors["position"]
    anchors.write_text(
        "".join(f"{i}: {{x: {x}, y: {y}, z: {z}}}\n" for i, (x, y, z) in enumerate(places))
    )
    back = importers.read(
        logs.crazyflie_log(tmp_path / "log00", solo, kind, version), anchors=anchors
    )
    for name in ("time_ns", "gyro", "accel"):
        assert np.allclose(back.imu[name], solo.imu[name], atol=1e-5)
    assert len(back.ranges) == (0 if kind == "tdoa" else len(solo.ranges))
    assert_localizes(back, within=0.2)


def test_a_log_that_lost_power_keeps_its_whole_records(solo, tmp_path):
    log = logs.crazyflie_log(tmp_path / "log00", solo)
    log.write_bytes(log.read_bytes()[: log.stat().st_size // 2])
    with pytest.warns(dinekf.DinekfWarning, match="power was cut"):
        back = importers.read(log, anchors=solo.anchors)
    assert 950 < len(back.imu) < 1050
    assert np.allclose(back.imu["gyro"], solo.imu["gyro"][: len(back.imu)], atol=1e-6)


def test_a_euroc_folder_keeps_its_nanoseconds(solo, tmp_path):
    with pytest.warns(dinekf.DinekfWarning, match="gave no ranges"):
        back = importers.read(logs.euroc_folder(tmp_path, solo), robot=101)
    assert np.array_equal(back.imu["time_ns"], solo.imu["time_ns"] + logs.EPOCH_NS)
    assert np.allclose(back.imu["gyro"], solo.imu["gyro"])
    assert np.allclose(back.imu["accel"], solo.imu["accel"])
    assert np.allclose(back.truth["quaternion"], solo.truth["quaternion"])


def test_a_data_set_that_went_through_a_spreadsheet_is_read(solo, tmp_path):
    file = logs.euroc_folder(tmp_path, solo) / "mav0/imu0/data.csv"
    file.write_text(file.read_text().upper().replace(",", ";").replace(".", ",") + "5;1;2;3;4;;6\n")
    with pytest.warns(dinekf.DinekfWarning, match="gave no ranges|skipped 1 .* column ay"):
        assert np.allclose(importers.read(tmp_path).imu["accel"], solo.imu["accel"], rtol=1e-15)


def test_a_miluv_experiment_finds_its_kit(pair, tmp_path):
    experiment = logs.miluv_kit(tmp_path / "kit", pair)
    back = importers.read(experiment)
    assert (back.robots, back.tags["tag"].tolist()) == ([101, 102], [10, 20])
    assert (len(back.ranges), len(back.truth)) == (len(pair.ranges), len(pair.truth) - 2)
    assert np.allclose(back.heights["height"], pair.truth["position"][:, 2])
    assert_localizes(back)
    moved = experiment.rename(tmp_path / "renamed")
    with pytest.raises(dinekf.InputError, match="--config"):
        importers.read(moved)
    with pytest.raises(dinekf.InputError, match="has no experiment renamed"):
        importers.read(moved, config=tmp_path / "kit/config")


@pytest.mark.parametrize("name", ["a.bag", "mcap/mcap.mcap", "sqlite/sqlite.db3", "a.ulg", "log00"])
def test_a_damaged_log_gives_a_recording_or_a_message(tmp_path, name):
    brief = dinekf.simulate(robots=1, duration=0.3)
    writer = {"a.ulg": logs.ulog, "log00": logs.crazyflie_log}.get(name, logs.ros_bag)
    writer(tmp_path / name.split("/")[0], brief)
    path, rng, refused = tmp_path / name, np.random.default_rng(1), 0
    whole = path.read_bytes()
    for trial in range(12):
        data = bytearray(whole[: rng.integers(len(whole)) * bool(trial)] if trial < 5 else whole)
        for place in rng.integers(len(whole), size=20 * (trial >= 5)):
            data[place] = rng.integers(256)
        path.write_bytes(data)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                assert len(importers.read(path, anchors=brief.anchors).imu)
        except dinekf.InputError:
            refused += 1
    assert refused


def test_an_unknown_or_absent_source_is_named(python_command, recording, tmp_path):
    assert "is no ROS bag" in python_command("import", recording, "-o", tmp_path, fails=True)
    assert "does not exist" in python_command("import", "x.bag", "-o", tmp_path, fails=True)

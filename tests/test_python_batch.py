"""Whole recordings from Python, held against the command and against evo."""

import faulthandler
import gc
import os
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from evo.core import metrics, sync
from evo.tools import file_interface
from test_command import totals

import dinekf
from dinekf import Verdict

KALIBR = """#Accelerometers
accelerometer_noise_density: 1.86e-02   #Noise density (continuous-time)
accelerometer_random_walk:   4.33e-04
# gyroscope_noise_density: 5
gyroscope_noise_density:     0.00187
gyroscope_random_walk:       2.66e-05
rostopic:                    /imu0
update_rate:                 200.0
"""
NOISE = {
    "accelerometer_noise_density": 1.86e-2,
    "accelerometer_random_walk": 4.33e-4,
    "gyroscope_noise_density": 1.87e-3,
    "gyroscope_random_walk": 2.66e-5,
}


@pytest.fixture(scope="module")
def flight():
    return dinekf.simulate(robots=3, duration=8)


def files_of(folder):
    return {str(f.relative_to(folder)): f.read_text() for f in folder.rglob("*") if f.is_file()}


def same_rows(a, b):
    return all(np.array_equal(a[name], b[name]) for name in a.dtype.names)


@pytest.mark.filterwarnings("ignore::dinekf.DinekfWarning")
@pytest.mark.parametrize(
    ("scene", "options"),
    [
        ("paper", {}),
        ("paper", {"method": "joint", "rate": 20, "range_sigma": 0.07}),
        ("swarm", {"method": "neurio"}),
        ("swarm", {"reference": 2}),
    ],
)
def test_python_gives_the_commands_results(command, tmp_path, scene, options):
    command("simulate", scene, "--robots", 3, "--duration", 5, "-o", tmp_path / "c")
    dinekf.simulate(scene, robots=3, duration=5).write(tmp_path / "python")
    assert files_of(tmp_path / "python") == files_of(tmp_path / "c")

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    printed = command("run", tmp_path / "c", "-o", tmp_path / "c-out", *flags).stdout
    results = dinekf.run(tmp_path / "c", residuals=True, **options)
    results.write(tmp_path / "python-out")
    assert files_of(tmp_path / "python-out") == files_of(tmp_path / "c-out")
    assert results.summary and results.summary in printed

    expected = totals(command("evaluate", tmp_path / "c", tmp_path / "c-out", "--skip", 2))
    for source in (results, tmp_path / "c-out"):
        score = vars(dinekf.evaluate(tmp_path / "c", source, skip=2).total).values()
        assert [
            round(v, places) for v, places in zip(score, (4, 3, 2, 2), strict=False)
        ] == expected


def test_the_study_is_the_commands(command):
    table = command("study", "paper", "--trials", 1).stdout.split("all sets")[1]
    scores = dinekf.study("paper", trials=1)
    assert len(scores) == 11
    for name, score in scores.items():
        assert f"  {name:<42} {score.position_rmse:12.4f}" in table


def test_evo_reads_the_results_and_agrees(command, recording, tmp_path):
    (recording / "truth/102.tum").unlink()
    command("run", recording, "-o", tmp_path / "out")
    files = (recording / "truth/101.tum", tmp_path / "out/101.tum")
    truth, estimate = map(file_interface.read_tum_trajectory_file, files)
    assert estimate.check()[0]
    printed = totals(command("evaluate", recording, tmp_path / "out"))
    total = dinekf.evaluate(recording, tmp_path / "out").total
    relations = (metrics.PoseRelation.translation_part, metrics.PoseRelation.rotation_angle_deg)
    ours = (total.position_rmse, total.rotation_rmse_degrees)
    for relation, exact, rounded in zip(relations, ours, printed, strict=False):
        error = metrics.APE(relation)
        error.process_data(sync.associate_trajectories(truth, estimate))
        rmse = error.get_statistic(metrics.StatisticsType.rmse)
        assert rmse == pytest.approx(exact, rel=1e-6)
        assert rmse == pytest.approx(rounded, rel=2e-3)


def test_trajectories_and_errors_fit_each_other(flight):
    results = dinekf.run(flight, rate=25)
    path, truth = results[102], flight.truth[flight.truth["robot"] == 102]
    errors = dinekf.evaluate(flight, results).errors
    errors = errors[errors["robot"] == 102]
    assert np.allclose(path.time, np.arange(201) / 25)
    assert np.allclose(errors["position"], truth["position"] - path.position)
    turned = dinekf.so3.exp(errors["rotation"]) @ path.rotation
    assert np.allclose(turned, dinekf.so3.from_quaternion(truth["quaternion"]))
    for kind in ("position", "rotation"):
        covariance = getattr(path, f"{kind}_covariance")
        nees = np.einsum("ti,tij,tj->t", errors[kind], np.linalg.inv(covariance), errors[kind])
        assert np.allclose(nees, errors[f"{kind}_nees"])
        assert np.allclose(errors[f"{kind}_sigma"] ** 2, covariance.diagonal(0, 1, 2))
    assert np.abs(np.gradient(truth["position"], 0.04, axis=0) - path.velocity).mean() < 0.1
    assert path.validity[-1] & dinekf.Validity.POSITION_VALID
    with pytest.raises(KeyError, match=r"\[101, 102, 103\]"):
        results[7]


def test_arrays_outlive_their_results_and_can_be_pickled(flight):
    results = dinekf.run(flight)
    position, expected = results[101].position, results[101].position.copy()
    copy = pickle.loads(pickle.dumps(results))
    del results
    gc.collect()
    dinekf.run(flight, fusion_rule=dinekf.FusionRule.NONE)
    assert np.array_equal(position, expected)
    assert np.array_equal(dinekf.run(copy.recording)[101].position, copy[101].position)


@pytest.mark.parametrize("seed", range(3))
def test_sliced_float32_and_unsorted_arrays_give_the_same(flight, seed):
    def awkward(table, name):
        wide = np.asfortranarray(np.repeat(table[name], 2, axis=0), dtype=">f4")
        return wide[::-2][::-1]

    imu, ranges = (np.random.default_rng(seed).permutation(t) for t in (flight.imu, flight.ranges))
    given = flight.replace(
        imu={
            "time": imu["time_ns"] / 1e9,
            "robot": imu["robot"].astype(np.float32),
            "gyro": awkward(imu, "gyro"),
            **dict(zip(("ax", "ay", "az"), awkward(imu, "accel").T, strict=True)),
        },
        ranges=np.repeat(ranges, 2)[::2],
        anchors=flight.anchors[::-1],
    )
    rounded = flight.imu.copy()
    for name in ("gyro", "accel"):
        rounded[name] = rounded[name].astype(np.float32)
    assert same_rows(dinekf.run(given).rows, dinekf.run(flight.replace(imu=rounded)).rows)


def test_data_frames_of_the_files_give_the_files_recording(recording):
    def frame(name):
        return pd.read_csv(recording / f"{name}.csv")

    ranges = frame("ranges").assign(note="ok", sigma=np.nan, arrival=lambda f: f.time + 0.5)
    given = dinekf.Recording(
        frame("imu").rename(columns=str.upper), ranges=ranges, anchors=frame("anchors")
    ).replace(starts=frame("start"))
    read = dinekf.Recording.read(recording)
    assert (given.ranges["delay_ns"] == 500_000_000).all()
    for name in ("imu", "anchors", "starts"):
        assert same_rows(getattr(given, name), getattr(read, name))
    assert np.array_equal(given.ranges["range"], read.ranges["range"])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"to": [0, 77]}, "ranges, row 1, column to: id 77 is not in anchors"),
        ({"to": [0, 1.5]}, "column to: 1.5 is not a whole number"),
        ({"to": [0, -1]}, "column to: -1 is not a whole number"),
        ({"to": [0]}, "differ in length"),
        ({"range": [[3], [4]]}, "column range: the shape must be"),
        ({"range": ["3", "4"]}, "not numbers"),
        ({"range": None}, "lacks the column range"),
        ({"sigmas": 1}, "has no column 'sigmas'"),
        ({"time": [1.7e18, 1.8e18]}, "too large for a time in seconds"),
        ({"time_ns": [1, 2]}, "another column gives the same"),
    ],
)
def test_a_bad_table_is_explained(flight, change, cause):
    columns = {"time": [1, 2], "from": 101, "to": [0, 1], "range": [3, 4]} | change
    with pytest.raises(dinekf.InputError, match=cause):
        flight.replace(ranges={name: v for name, v in columns.items() if v is not None})


def test_unusable_rows_are_skipped_with_a_warning(flight):
    columns = {"time": [1, np.nan, 3, 4], "from": 101, "to": 0, "range": [3, 4, -5, np.inf]}
    with pytest.warns(dinekf.DinekfWarning, match="skipped 3 .* row 1, column time"):
        assert len(flight.replace(ranges=columns).ranges) == 1


def test_a_recording_cannot_be_changed_behind_its_checks(flight, recording):
    with pytest.raises(ValueError, match="read-only"):
        flight.ranges["to"][0] = 77
    with pytest.raises(AttributeError, match="replace"):
        flight.anchors = flight.anchors[:1]
    with pytest.raises(dinekf.InputError, match="already holds"):
        flight.write(recording)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "magic"}, "unknown method"),
        ({"range_sgima": 1}, "is it range_sigma"),
        ({"range_sigma": -1}, "range_sigma to -1.* outside its bounds"),
        ({"rate": 1e12}, "rate must be from 1 to 1000"),
        ({"reference": 101}, "do not apply"),
        ({"method": "neurio"}, "needs .* bearings"),
    ],
)
def test_bad_options_are_explained(flight, options, cause):
    with pytest.raises(dinekf.InputError, match=cause):
        dinekf.run(flight, **options)


def test_other_threads_run_during_a_batch(tmp_path):
    """The run waits in C for its weights, on a pipe that only this thread can open."""
    os.mkfifo(tmp_path / "weights")
    swarm = dinekf.simulate("swarm", robots=2, duration=1)
    faulthandler.dump_traceback_later(60, exit=True)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(dinekf.run, swarm, weights=tmp_path / "weights")
        time.sleep(0.1)
        (tmp_path / "weights").write_bytes(b"")
        assert isinstance(running.exception(), dinekf.InputError)
    faulthandler.cancel_dump_traceback_later()


@pytest.mark.filterwarnings("ignore::dinekf.DinekfWarning")
@pytest.mark.parametrize(
    ("scene", "method", "rate"),
    [
        ("paper", "distributed", 50),
        ("paper", "distributed", 2),
        ("paper", "joint", 10),
        ("swarm", "relative", 10),
    ],
)
def test_spikes_are_the_rejected_ranges(scene, method, rate):
    clean = dinekf.simulate(scene, robots=3, duration=8)
    ranges = clean.ranges.copy()
    late = (ranges["time_ns"] > 3e9) & (ranges["time_ns"] < 7.5e9)
    spiked = late & (np.random.default_rng(1).random(len(ranges)) < 0.02)
    ranges["range"][spiked] += 20
    results = dinekf.run(clean.replace(ranges=ranges), method, rate=rate, residuals=True)
    fits = results.range_fits
    assert spiked.sum() > 5
    assert (fits["verdict"][spiked] == Verdict.REJECTED).all()
    assert (fits["verdict"][late & ~spiked] == Verdict.USED).mean() > 0.98
    assert np.abs(fits["residual"] - 20 * spiked)[late].max() < 0.4
    links = dinekf.ranges_by_link(results)
    assert sum(len(link.verdict) for link in links) == len(ranges)
    assert links[0].missed == max(link.missed for link in links) > 0


def test_residuals_allow_for_lever_arms_and_offsets(flight):
    truth, anchors = flight.truth[flight.truth["robot"] == 101], flight.anchors.copy()
    anchors["offset"] = 0.7
    places = truth["position"] + dinekf.so3.from_quaternion(truth["quaternion"]) @ (0.5, 0, 0.2)
    distances = np.linalg.norm(places[:, None] - anchors["position"], axis=2)
    tagged = flight.replace(
        anchors=anchors,
        tags={"tag": 50, "robot": 101, "lever_arm": (0.5, 0, 0.2), "offset": 0.3},
        ranges={
            "time_ns": np.repeat(truth["time_ns"], 4),
            "from": np.tile(anchors["anchor"], len(truth)),
            "to": 50,
            "range": distances.ravel() + 1,
        },
    )
    fits = dinekf.run(tagged, residuals=True).range_fits[200:]
    assert np.abs(fits["residual"]).max() < 0.05
    assert (fits["verdict"] == Verdict.USED).all()


@pytest.mark.parametrize(
    "form",
    [
        str,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "%YAML:1.0\nimu0:\n  " + text.replace("\n", "\n  "),
    ],
)
def test_kalibrs_file_gives_settings(recording, results_of, tmp_path, form):
    path = tmp_path / "imu.yaml"
    path.write_bytes(form(KALIBR).encode())
    assert dinekf.read_kalibr(path) == NOISE
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in NOISE.items()]
    assert results_of(recording, "--kalibr", path) == results_of(recording, *flags)
    over = "--gyroscope-noise-density=0.01"
    assert results_of(recording, over, "--kalibr", path) == results_of(recording, *flags, over)
    assert same_rows(dinekf.run(recording, kalibr=path).rows, dinekf.run(recording, **NOISE).rows)
    assert not same_rows(dinekf.run(recording).rows, dinekf.run(recording, **NOISE).rows)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (KALIBR.replace("gyroscope_random", "gyro_random"), "has no gyroscope_random_walk"),
        (KALIBR * 2, "twice"),
        (KALIBR.replace("0.00187", "0,00187"), '"0,00187" is not a number'),
        (KALIBR.replace("0.00187", "[1e-3, 2e-3, 1e-3]"), "is not a number"),
        (KALIBR + " " * 70000, "at most 65536 bytes"),
    ],
    ids=range(5),
)
def test_a_bad_kalibr_file_is_explained(tmp_path, text, cause):
    (tmp_path / "imu.yaml").write_text(text)
    with pytest.raises(dinekf.InputError, match=cause):
        dinekf.read_kalibr(tmp_path / "imu.yaml")

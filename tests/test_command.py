"""The command, end to end."""

import io
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pytest
from conftest import ROOT
from test_files import edit

SHARED = ROOT.parent / "shared"


def rows_of(text):
    return np.genfromtxt(io.StringIO(text), delimiter=",", names=True)


def totals(evaluation):
    """Position RMSE, rotation RMSE, position NEES and rotation NEES over all robots."""
    return [float(word) for word in evaluation.stdout.splitlines()[-1].split()[1:5]]


@pytest.mark.parametrize("options", [[], ["--no-start"]])
def test_a_simulated_team_is_localized(dinekf, tmp_path, options):
    dinekf("simulate", "-o", tmp_path / "in", *options)
    summary = dinekf("run", tmp_path / "in", "-o", tmp_path / "out").stdout
    assert "method: distributed" in summary
    assert summary.count("position valid, heading valid") == 4
    position, rotation, *nees = totals(
        dinekf("evaluate", tmp_path / "in", tmp_path / "out", "--skip", 15)
    )
    assert position < 0.055
    assert rotation < 1.3
    assert all(1 < value < 4 for value in nees)


def test_a_team_without_anchors_gets_relative_poses(dinekf, tmp_path):
    dinekf("simulate", "swarm", "--robots", 4, "--duration", 8, "-o", tmp_path / "in")
    summary = dinekf("run", tmp_path / "in", "-o", tmp_path / "out", "--reference", 3).stdout
    assert "method: relative" in summary
    evaluation = dinekf("evaluate", tmp_path / "in", tmp_path / "out", "--skip", 3)
    assert "in the body frame of robot 3" in evaluation.stdout
    assert totals(evaluation)[0] < 0.05


def test_the_joint_method_reads_the_same_recording(dinekf, recording, tmp_path):
    dinekf("run", recording, "--method", "joint", "-o", tmp_path / "out")
    position, _, position_nees, _ = totals(dinekf("evaluate", recording, tmp_path / "out"))
    assert position < 0.1
    assert position_nees < 5


def test_results_have_the_promised_form(recording, results_of):
    results = results_of(recording)
    assert sorted(results) == ["101.csv", "101.tum", "102.csv", "102.tum"]
    table = rows_of(results["101.csv"])
    pose = ["time", "x", "y", "z", "qx", "qy", "qz", "qw"]
    entries = ["xx", "xy", "xz", "yy", "yz", "zz"]
    assert list(table.dtype.names) == pose + [kind + entry for kind in "pr" for entry in entries]
    assert np.allclose(np.diff(table["time"]), 0.02)
    assert np.array_equal(np.loadtxt(io.StringIO(results["101.tum"])), table[pose].tolist())


def test_evaluate_agrees_with_a_direct_computation(dinekf, recording, tmp_path):
    (recording / "truth/102.tum").unlink()
    dinekf("run", recording, "-o", tmp_path / "out", "--rate", 25)
    rows, truth = (
        rows_of((tmp_path / "out/101.csv").read_text()),
        np.loadtxt(recording / "truth/101.tum"),
    )
    errors = truth[:, 1:4] - rows[["x", "y", "z"]].tolist()
    names = ["pxx", "pxy", "pxz", "pxy", "pyy", "pyz", "pxz", "pyz", "pzz"]
    covariances = np.stack([rows[name] for name in names], axis=1).reshape(-1, 3, 3)
    nees = np.einsum("ti,tij,tj->t", errors, np.linalg.inv(covariances), errors).mean()
    cosines = np.abs((truth[:, 4:] * rows[["qx", "qy", "qz", "qw"]].tolist()).sum(axis=1))
    printed = totals(dinekf("evaluate", recording, tmp_path / "out"))
    assert printed[0] == pytest.approx(np.sqrt((errors**2).sum(axis=1).mean()), abs=1e-4)
    assert printed[1] == pytest.approx(
        np.degrees(np.sqrt(np.mean(4 * np.arccos(cosines) ** 2))), abs=1e-3
    )
    assert printed[2] == pytest.approx(nees, abs=0.01)


def test_rows_are_causal_and_ignore_the_truth(recording, results_of):
    whole = results_of(recording)["102.csv"]
    for name in ["imu.csv", "ranges.csv"]:
        edit(
            recording / name,
            lambda rows: rows[:1] + [row for row in rows[1:] if float(row[0]) <= 3],
        )
    (recording / "truth/102.tum").write_text("nonsense")
    shortened = results_of(recording)["102.csv"]
    assert shortened.splitlines()[-1].startswith("3.0,")
    assert whole.startswith(shortened)


def test_unix_time_changes_only_the_times(recording, results_of):
    def without_times(results):
        return [line.split(",", 1)[1] for line in results["101.csv"].splitlines()]

    clean = results_of(recording)
    epoch = Decimal("1798900000.123456789")
    for name in ["imu.csv", "ranges.csv"]:
        edit(
            recording / name,
            lambda rows: rows[:1] + [[str(Decimal(row[0]) + epoch), *row[1:]] for row in rows[1:]],
        )
    shifted = results_of(recording)
    assert shifted["101.tum"].startswith(f"{epoch} ")
    assert without_times(shifted) == without_times(clean)


def test_late_rows_are_used_under_their_own_stamps(dinekf, recording, results_of, tmp_path):
    edit(
        recording / "ranges.csv",
        lambda rows: [
            row for row in rows if row[0] == "time" or (float(row[0]) < 5.5 and int(row[2]) < 100)
        ],
    )
    in_order = results_of(recording)["101.csv"].splitlines()
    delays = np.random.default_rng(1)
    edit(
        recording / "ranges.csv",
        lambda rows: (
            [[*rows[0], "arrival"]]
            + [[*row, str(float(row[0]) + delays.uniform(0.02, 0.15))] for row in rows[1:]]
            + [["1.0", "101", "0", "3.0", "3.0"]]
        ),
    )
    late = results_of(recording)["101.csv"].splitlines()
    assert late[-1] == in_order[-1]
    assert late[51] != in_order[51]
    assert (
        "refused 1 inputs: the stamp is too old" in dinekf("run", recording, "-o", tmp_path).stdout
    )


def test_time_differences_heights_tags_and_offsets_are_used(dinekf, recording, tmp_path):
    anchors = np.loadtxt(recording / "anchors.csv", delimiter=",", skiprows=1)[:, 1:]
    truth = np.loadtxt(recording / "truth/101.tum")
    (recording / "truth/102.tum").unlink()
    (recording / "ranges.csv").unlink()
    x, y, z, w = truth[:, 4:].T
    nose = np.stack([1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)], axis=1)
    distances = np.linalg.norm((truth[:, 1:4] + 0.4 * nose)[:, None] - anchors, axis=2) + np.array(
        [0.5, 0, 0, 0]
    )
    edit(
        recording / "anchors.csv",
        lambda rows: [
            [*row, offset] for row, offset in zip(rows, ["offset", "0.5", "", "", ""], strict=True)
        ],
    )
    (recording / "tags.csv").write_text("tag,robot,x,y,z\n50,101,0.4,0,0\n")
    (recording / "heights.csv").write_text(
        "time,robot,height,sigma\n" + "".join(f"{t},101,{h},0.02\n" for t, h in truth[:, [0, 3]])
    )
    (recording / "tdoa.csv").write_text(
        "time,tag,anchor_a,anchor_b,difference\n"
        + "".join(
            f"{t},50,0,{b},{d[b] - d[0]}\n"
            for t, d in zip(truth[:, 0], distances, strict=True)
            for b in (1, 2)
        )
    )
    dinekf("run", recording, "-o", tmp_path / "out")
    assert totals(dinekf("evaluate", recording, tmp_path / "out", "--skip", 3))[0] < 0.05


def test_a_stamp_far_ahead_costs_neither_time_nor_rows(recording, results_of):
    clean = results_of(recording)["101.csv"]
    with (recording / "imu.csv").open("a") as file:
        file.write("2000000000,101,0,0,0,0,0,9.81\n")
    wild = results_of(recording)["101.csv"]
    assert wild.startswith(clean)
    assert wild.count("\n") <= clean.count("\n") + 50


def test_settings_are_options(dinekf, recording, results_of):
    assert "--range-sigma 0.1 m" in dinekf("run", "--help").stdout
    assert results_of(recording, "--fusion-rule", 4) != results_of(recording)
    assert results_of(recording, "--fusion-rule", 0) == results_of(recording)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fly", "unknown command"),
        ("run", "needs a recording"),
        ("run a", "needs -o"),
        ("run a b -o c", 'unexpected argument "b"'),
        ("run a -o", "no value after -o"),
        ("run a --method magic", "unknown method"),
        ("run a --range-sigma -1", "--range-sigma takes a number from"),
        ("simulate moon", "unknown scene"),
        ("simulate --robots 2.5", "whole number"),
        ("report a", "comes with the Python package"),
        ("study --speed 3", "unknown option --speed"),
        ("evaluate a", "needs a recording and a folder"),
    ],
)
def test_misuse_is_explained(dinekf, arguments, cause):
    assert cause in dinekf(*arguments.split(), fails=True).stderr


def test_simulate_is_seeded_and_overwrites_nothing(dinekf, recording, tmp_path):
    before = (recording / "imu.csv").read_text()
    assert "already holds" in dinekf("simulate", "-o", recording, fails=True).stderr
    for seed in (1, 2):
        dinekf(
            "simulate", "--robots", 2, "--duration", 6, "--seed", seed, "-o", tmp_path / str(seed)
        )
        assert ((tmp_path / str(seed) / "imu.csv").read_text() == before) == (seed == 1)
    assert (recording / "imu.csv").read_text() == before


def test_the_study_shows_the_baseline_and_the_ablation(dinekf):
    table = dinekf("study", "paper", "--trials", 1).stdout
    for row in ["QDEKF", "no cooperation", "invariant, correlation ignored", "quaternion, split"]:
        assert table.count(row) == 4


def test_the_docs_list_every_filter_setting(dinekf):
    section = dinekf("run", "--help").stdout.split("Method distributed")[1].split("\n\n")[0]
    page = (ROOT / "docs/settings.md").read_text()
    settings = [line.split() for line in section.splitlines() if line.startswith("  --")]
    assert len(settings) > 20
    for option, default, *_ in settings:
        assert f"| `{option[2:].replace('-', '_')}` | {default} |" in page


@pytest.mark.parametrize("method", ["distributed", "joint", "neurio", "relative"])
def test_the_reference_recordings_meet_their_targets(build, method):
    if not (SHARED / "score.py").exists():
        pytest.skip("the reference recordings are not beside the checkout")
    done = subprocess.run(
        [sys.executable, SHARED / "score.py", build / "dinekf", method],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_faster_imu_keeps_the_scene(dinekf, tmp_path):
    dinekf("simulate", "--robots", 1, "--duration", 8, "--imu-rate", 200, "-o", tmp_path)
    assert np.allclose(np.diff(rows_of((tmp_path / "imu.csv").read_text())["time"]), 0.005)
    dinekf("run", tmp_path, "-o", tmp_path / "out")
    assert totals(dinekf("evaluate", tmp_path, tmp_path / "out"))[0] < 0.12


def test_a_run_that_fails_late_leaves_earlier_results_alone(dinekf, tmp_path):
    dinekf("simulate", "-o", tmp_path)
    dinekf("run", tmp_path, "-o", tmp_path / "out")
    before = {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    edit(
        tmp_path / "imu.csv",
        lambda rows: [[*row[:5], "0", "0", "1"] if row[1] == "104" else row for row in rows],
    )
    assert "in g" in dinekf("run", tmp_path, "-o", tmp_path / "out", fails=True).stderr
    assert {file.name: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before

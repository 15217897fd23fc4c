"""Experiments of the MILUV data set, as its development kit lays them out."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from dinekf._native import StrPath
from dinekf.errors import InputError
from dinekf.importers._assembly import Columns, assemble, joined, read_yaml
from dinekf.importers._sheets import axes, read_sheet
from dinekf.recording import Recording, Table

_FIRST_ID = 100  # ifo001 is robot 101; the tags and anchors have ids under 100


def _places(by_id: dict[Any, Any]) -> dict[int, list[float]]:
    """The kit writes each vector as a string."""
    return {int(key): json.loads(str(place)) for key, place in by_id.items()}


def _anchors(config: Path, experiment: str) -> dict[int, list[float]]:
    with (config / "experiments.csv").open(encoding="utf-8-sig", newline="") as file:
        layouts = {row["experiment"]: row["anchor_constellation"] for row in csv.DictReader(file)}
    if experiment not in layouts:
        raise InputError(
            f"{config / 'experiments.csv'} has no experiment {experiment}; "
            "give the folder its first name back, or give --anchors"
        )
    known = {str(name): at for name, at in read_yaml(config / "uwb/anchors.yaml").items()}
    return _places(known.get(layouts[experiment], {}))


def _tags(config: Path, robots: dict[str, int]) -> Columns | None:
    arms = read_yaml(config / "uwb/tags.yaml")
    return joined(
        [
            {"tag": [tag], "robot": robot, "lever_arm": [arm]}
            for name, robot in robots.items()
            for tag, arm in _places(arms[name]).items()
        ]
    )


def _ranges(parts: list[dict[str, Any]]) -> Columns | None:
    """A range between two robots stands in the files of both."""
    if not (both := joined(parts)):
        return None
    names = ["time_ns", "from", "to", "range"]
    rows = np.unique(np.rec.fromarrays([both[name] for name in names]))
    return {name: rows[f"f{place}"] for place, name in enumerate(names)}


def read_miluv(
    folder: StrPath, *, config: StrPath | None = None, anchors: Table = None, starts: Table = None
) -> Recording:
    """An experiment's PX4 IMUs, calibrated ranges, laser heights and motion capture.

    `config` is the kit's folder of that name, by default that of a kit whose `data` holds the
    experiment. It gives the anchors, the tags and the floor's height. ifo001 becomes robot 101.
    """
    root = Path(folder).absolute()
    kit = Path(config) if config else root.parent.parent / "config"
    if not (kit / "uwb/tags.yaml").exists():
        raise InputError(f"{kit} has no uwb/tags.yaml; give the MILUV kit's folder as --config")
    folders = [file.parent for file in sorted(root.glob("ifo[0-9][0-9][0-9]/imu_px4.csv"))]
    if not folders:
        raise InputError(f"{folder} has no ifo001/imu_px4.csv")
    robots = {path.name: _FIRST_ID + int(path.name[3:]) for path in folders}
    try:
        floors = read_yaml(kit / "height/bias.yaml")
        biases = {robot: float(floors[name]) for name, robot in robots.items()}
        tags = _tags(kit, robots)
        anchors = _anchors(kit, root.name) if anchors is None else anchors
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as cause:
        raise InputError(f"{kit} is not as the MILUV kit has it: {cause!r}") from None

    def sheets(file: str, **fields: str | list[str]) -> list[dict[str, Any]]:
        paths = {root / name / file: robot for name, robot in robots.items()}
        return [
            {**read_sheet(path, in_seconds=True, **fields), "robot": robot}
            for path, robot in paths.items()
            if path.exists()
        ]

    imu = sheets("imu_px4.csv", gyro=axes("angular_velocity."), accel=axes("linear_acceleration."))
    ranges = sheets("uwb_range.csv", **{"from": "from_id", "to": "to_id", "range": "range"})
    heights = sheets("height.csv", height="range")
    for part in heights:
        part["height"] = part["height"] - biases[part["robot"]]
    truth = sheets(
        "mocap.csv", position=axes("pose.position."), quaternion=axes("pose.orientation.", "xyzw")
    )
    for part in truth:  # Zeros mean that the cameras had lost the robot.
        part["position"] = np.where(part["position"].any(axis=1)[:, None], part["position"], np.nan)
    return assemble(
        folder,
        anchors,
        tags,
        starts,
        imu=joined(imu),
        ranges=_ranges(ranges),
        heights=joined(heights),
        truth=joined(truth),
    )

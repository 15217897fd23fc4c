"""Other people's logs, as recordings. docs/importers.md says what is taken from each.

Where a reader takes `anchors`, `tags` and `starts`, each is a table as for Recording, or a CSV
file. `robot` is the id to give a log's one robot.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from dinekf._native import StrPath
from dinekf.errors import InputError
from dinekf.importers._assembly import ROBOT
from dinekf.importers.crazyflie import is_crazyflie_log, read_crazyflie
from dinekf.importers.euroc import read_euroc
from dinekf.importers.miluv import read_miluv
from dinekf.importers.px4 import read_ulog
from dinekf.importers.ros import RangeTopic, read_bag
from dinekf.recording import Recording

__all__ = [
    "ROBOT",
    "RangeTopic",
    "read",
    "read_bag",
    "read_crazyflie",
    "read_euroc",
    "read_miluv",
    "read_ulog",
    "reader_for",
]


def reader_for(source: StrPath) -> Callable[..., Recording]:
    """The reader that fits a file's name or first byte, or a folder's contents."""
    path = Path(source)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.suffix in (".bag", ".mcap", ".db3") or (path / "metadata.yaml").exists():
        return read_bag
    if path.suffix.lower() in (".ulg", ".ulog"):
        return read_ulog
    if (path / "mav0").is_dir() or (path / "imu0").is_dir():
        return read_euroc
    if any(path.glob("ifo*/imu_px4.csv")):
        return read_miluv
    if path.is_file() and is_crazyflie_log(path):
        return read_crazyflie
    raise InputError(
        f"{path} is no ROS bag (.bag, .mcap, .db3 or its folder), PX4 log (.ulg), Crazyflie "
        "SD-card log, EuRoC folder (with mav0) or MILUV experiment (with ifo001)"
    )


def read(source: StrPath, **options: Any) -> Recording:
    """Reads any of the formats, with the options of its own reader."""
    return reader_for(source)(source, **options)

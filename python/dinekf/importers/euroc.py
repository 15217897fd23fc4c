"""EuRoC MAV folders, and data sets in their layout, such as TUM VI."""

from pathlib import Path

import numpy as np

from dinekf._native import StrPath
from dinekf.importers._assembly import ROBOT, assemble
from dinekf.importers._sheets import Sheet
from dinekf.recording import Recording, Table

# Both give the IMU's own pose. The raw vicon0 and leica0 are of a marker, so they are left out.
_TRUTH_FILES = ("state_groundtruth_estimate0/data.csv", "mocap0/data.csv")


def read_euroc(
    folder: StrPath,
    *,
    robot: int = ROBOT,
    anchors: Table = None,
    tags: Table = None,
    starts: Table = None,
) -> Recording:
    """The IMU and the ground truth of a sequence, or of its mav0 folder. There are no ranges."""
    root = Path(folder, "mav0") if Path(folder, "mav0").is_dir() else Path(folder)
    samples = Sheet(root / "imu0/data.csv")
    imu = {
        "time_ns": samples.column("timestamp", np.int64),
        "robot": robot,
        "gyro": samples.vector("w_RS_S_"),
        "accel": samples.vector("a_RS_S_"),
    }
    poses = next((Sheet(root / name) for name in _TRUTH_FILES if (root / name).exists()), None)
    truth = poses and {
        "time_ns": poses.column("timestamp", np.int64),
        "robot": robot,
        "position": poses.vector("p_RS_R_"),
        "quaternion": poses.vector("q_RS_", "xyzw"),
    }
    return assemble(folder, anchors, tags, starts, imu=imu, truth=truth)

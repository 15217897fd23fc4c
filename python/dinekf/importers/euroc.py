"""EuRoC MAV folders, and data sets in their layout, such as TUM VI."""

from pathlib import Path

from dinekf._native import StrPath
from dinekf.importers._assembly import ROBOT, assemble
from dinekf.importers._sheets import axes, read_sheet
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
    samples = read_sheet(
        root / "imu0/data.csv", in_seconds=False, gyro=axes("w_RS_S_"), accel=axes("a_RS_S_")
    )
    truth = None
    if found := next((root / name for name in _TRUTH_FILES if (root / name).exists()), None):
        pose = {"position": axes("p_RS_R_"), "quaternion": axes("q_RS_", "xyzw")}
        truth = {**read_sheet(found, in_seconds=False, **pose), "robot": robot}
    return assemble(folder, anchors, tags, starts, imu={**samples, "robot": robot}, truth=truth)

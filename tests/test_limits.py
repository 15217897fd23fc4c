"""Input past each stated limit is refused by name, under a cap on memory and processor time."""

import resource
import subprocess

import pytest

MOST_BYTES, MOST_SECONDS = 1 << 30, 10
IMU = "time,robot,gx,gy,gz,ax,ay,az\n"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_SECONDS, MOST_SECONDS))


def still(robots):
    return IMU + "".join(f"0,{robot},0,0,0,0,0,9.8\n" for robot in range(robots))


def numbered(header, row, count):
    return header + "\n" + "".join(row.format(20000 + i) + "\n" for i in range(count))


BEARING = {"bearings.csv": "time,from,to,x,y,z\n0,0,1,1,0,0\n"}
CASES = {
    "robots": ({"imu.csv": still(10001)}, [], "10000"),
    "anchors": ({"anchors.csv": numbered("anchor,x,y,z", "{},0,0,0", 10001)}, [], "10000"),
    "tags": ({"tags.csv": numbered("tag,robot,x,y,z", "{},0,0,0,0", 10001)}, [], "10000"),
    "tags on a robot": ({"tags.csv": numbered("tag,robot,x,y,z", "{},0,0,0,0", 65)}, [], "no room"),
    "joint robots": ({"imu.csv": still(129)}, ["--method", "joint"], "128"),
    "columns": ({"ranges.csv": "time,from,to,range" + ",other" * 2000 + "\n"}, [], "1024"),
    "endless line": ({"ranges.csv": None}, [], "ranges.csv"),
    "long field": ({"ranges.csv": "time,from,to,range\n" + "9" * 70000}, [], "longer than"),
    "endless weights": (BEARING, ["--weights", "/dev/zero"], "over 16 MiB"),
}


@pytest.mark.parametrize(("files", "options", "cause"), CASES.values(), ids=CASES)
def test_a_limit_is_refused_quickly(build, tmp_path, files, options, cause):
    for name, text in ({"imu.csv": still(2)} | files).items():
        (tmp_path / name).write_text(text or "")
        if text is None:
            with (tmp_path / name).open("r+") as file:
                file.truncate(8 * MOST_BYTES)
    command = [build / "dinekf", "run", tmp_path, "-o", tmp_path / "out", *options]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 1
    assert cause in done.stderr

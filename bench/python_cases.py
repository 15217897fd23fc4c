"""The cases of bench/python. Rivals take turns, and each figure is a median."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import python_gtsam

import dinekf

BUILD = Path(sys.argv[1])
missed: list[str] = []


def row(case: str, ours: str, peer: str, figure: float, unit: str, goal: str = "") -> None:
    """A goal is "<= N" or ">= N"."""
    sign, _, bound = goal.partition(" ")
    if goal and not (figure <= float(bound) if sign == "<=" else figure >= float(bound)):
        missed.append(case)
        goal += "  MISSED"
    print(f"{case:<56}{ours:>12}{peer:>12}{f'{figure:.3g} {unit}':>14}  {goal}", flush=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(rounds: int, *timers: Callable[[], float]) -> list[float]:
    return np.median([[timer() for timer in timers] for _ in range(rounds)], axis=0).tolist()


def ms(time_s: float) -> str:
    return f"{1e3 * time_s:.1f} ms"


def batch(flight: dinekf.Recording, method: str) -> object:
    return [path.position for path in dinekf.run(flight, method).values()]


def in_c(*arguments: object) -> list[float]:
    printed = subprocess.check_output([BUILD / "bench_python_run", *map(str, arguments)])
    return [float(word) for word in printed.split()]


def against_c(scratch: Path, scene: str, method: str, duration: float) -> None:
    folder = scratch / f"{scene}-{method}"
    dinekf.simulate(scene, duration=duration).write(folder)
    work = partial(batch, dinekf.Recording.read(folder), method)

    def warm() -> float:
        work()
        return seconds(work)

    ours, c = in_turns(15, warm, lambda: in_c(folder, method)[0])
    row(f"batch, {method}, {duration} s of {scene}; C", ms(ours), ms(c), ours / c, "x", "<= 1.1")


def streaming() -> None:
    flight = dinekf.simulate(robots=1, duration=120)
    imu, (start,) = flight.imu, flight.starts

    def each_call(samples: list[tuple[Any, ...]]) -> float:
        robot = dinekf.Filter(101)
        robot.start(start["position"], start["quaternion"], start["velocity"])
        began = time.perf_counter()
        for time_ns, gyro, accel in samples:
            robot.add_imu(time_ns, gyro, accel)
        robot.estimate()
        return (time.perf_counter() - began) / len(samples)

    columns = [imu["time_ns"], imu["gyro"], imu["accel"]]
    for name, given in [("NumPy rows", columns), ("lists", [c.tolist() for c in columns])]:
        (call,) = in_turns(15, partial(each_call, list(zip(*given, strict=True))))
        row(f"Filter.add_imu, from {name}", f"{1e9 * call:.0f} ns", "", 1e6 * call, "us", "<= 2")


def against_gtsam(robots: int, with_peers: bool = False) -> None:
    """GTSAM's filter cannot use ranges between robots, so with them only ours has more to do."""
    flight = dinekf.simulate(robots=robots)
    if not with_peers:
        flight = flight.replace(ranges=flight.ranges[flight.ranges["to"] < flight.robots[0]])
    loops = [python_gtsam.prepare(flight, robot) for robot in flight.robots]
    truth = flight.truth["position"][flight.truth["robot"] == flight.robots[0]]
    error = np.sqrt(np.mean(np.sum((loops[0]()[1::2] - truth[1:]) ** 2, axis=1)))
    assert error < 0.15, f"GTSAM's filter is off by {error} m, so its time would mean nothing"
    work = partial(batch, flight, "distributed")
    ours, peer = in_turns(
        9, partial(seconds, work), partial(seconds, lambda: [loop() for loop in loops])
    )
    case = f"batch, 60 s of a team of {robots}{', ours fusing peers too' * with_peers}; GTSAM"
    row(case, ms(ours), ms(peer), peer / ours, "x faster", "" if with_peers else ">= 10")


def command(*arguments: object) -> tuple[float, float]:
    """Its seconds and its peak memory in bytes."""
    start = time.perf_counter()
    child = subprocess.Popen(
        [BUILD / "dinekf", *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, child.communicate()[1]
    return time.perf_counter() - start, 1024 * usage.ru_maxrss


def long_recordings(scratch: Path) -> None:
    def run(duration: int) -> tuple[float, float]:
        shutil.rmtree(scratch / "results", ignore_errors=True)
        options = ("--method", "distributed", "-o", scratch / "results")
        return command("run", scratch / str(duration), *options)

    for duration in (60, 600, 3600):
        options = ("--robots", 10, "--imu-rate", 200, "--duration", duration)
        command("simulate", *options, "-o", scratch / str(duration))
    os.sync()
    usual, long = in_turns(7, lambda: run(60)[0], lambda: run(600)[0])
    row(
        "command, ten robots at 200 Hz, 600 s; 60 s",
        ms(long),
        ms(usual),
        long / usual,
        "x",
        "<= 12",
    )
    hour, memory = np.median([run(3600) for _ in range(3)], axis=0)
    row("command, an hour of the same", "", "", hour, "s", "<= 30")
    row("  its peak memory", "", "", memory / 1e9, "GB", "<= 1")

    def phases() -> list[float]:
        shutil.rmtree(scratch / "results")
        reading, running, writing = in_c(scratch / "600", "distributed", scratch / "results")
        return [reading, writing, running - writing]

    times = np.median([phases() for _ in range(5)], axis=0)
    for name, spent, goal in zip(
        ("reading", "writing", "estimating"), times, ("", "", ">= 50"), strict=True
    ):
        row(f"command, 600 s: {name}", ms(spent), "", 100 * spent / times.sum(), "%", goal)


def main() -> None:
    warnings.simplefilter("ignore", dinekf.DinekfWarning)
    print(f"\n{'Python; peer':<56}{'ours':>12}{'peer':>12}{'figure':>14}  goal")
    with tempfile.TemporaryDirectory() as name:
        against_c(Path(name), "paper", "distributed", 60)
        against_c(Path(name), "paper", "joint", 60)
        against_c(Path(name), "swarm", "relative", 5)
        streaming()
        against_gtsam(1)
        against_gtsam(4)
        against_gtsam(4, with_peers=True)
        for operation, difference in python_gtsam.largest_differences().items():
            row(f"SE2(3) {operation}, largest difference; GTSAM", "", "", difference, "", "<= 1e-9")
        long_recordings(Path(name))
    sys.exit(bool(missed))


if __name__ == "__main__":
    main()

"""GTSAM's side of bench/python."""

from collections.abc import Callable
from typing import Any

import gtsam
import numpy as np
from numpy.typing import NDArray

import dinekf
from dinekf import se23, so3

# GTSAM's tangent is rotation, position, velocity. The swap is its own inverse.
SWAP = [0, 1, 2, 6, 7, 8, 3, 4, 5]
SAMPLES_PER_ROW = 2  # 50 Hz, as ours


def prepare(flight: dinekf.Recording, robot: int) -> Callable[[], NDArray[np.float64]]:
    """A loop that runs one robot of the scene "paper" through NavStateImuEKF, and gives positions.

    All that can be is laid out beforehand. The filter has nine states, and no use for peers.
    """
    imu, (start,) = (rows[rows["robot"] == robot] for rows in (flight.imu, flight.starts))
    places = dict(zip(flight.anchors["anchor"].tolist(), flight.anchors["position"], strict=True))
    heard: dict[int, list[Any]] = {}
    for row in flight.ranges[flight.ranges["from"] == robot]:
        if row["to"] in places:
            heard.setdefault(row["time_ns"], []).append(
                (places[row["to"]], np.array([row["range"]]))
            )
    gyros, accels = ((imu[name][1:] + imu[name][:-1]) / 2 for name in ("gyro", "accel"))
    intervals = (np.diff(imu["time_ns"]) / 1e9).tolist()
    ranges = [heard.get(time_ns, ()) for time_ns in imu["time_ns"][1:]]
    steps = list(zip(gyros, accels, intervals, ranges, strict=True))

    noise = gtsam.PreintegrationParams.MakeSharedU(9.81)
    noise.setGyroscopeCovariance(2e-3**2 * np.eye(3))
    noise.setAccelerometerCovariance(2e-2**2 * np.eye(3))
    noise.setIntegrationCovariance(1e-8 * np.eye(3))
    attitude = gtsam.Rot3(so3.from_quaternion(start["quaternion"]))
    first = gtsam.NavState(attitude, start["position"], start["velocity"])
    prior, variance = np.diag(np.repeat([0.02, 0.05, 0.05], 3) ** 2), np.array([[0.05**2]])

    def loop() -> NDArray[np.float64]:
        ekf, slopes, positions = gtsam.NavStateImuEKF(first, prior, noise), np.zeros((1, 9)), []
        for index, (gyro, accel, interval, measurements) in enumerate(steps, 1):
            ekf.predict(gyro, accel, interval)
            for place, measured in measurements:
                state = ekf.state()
                apart = state.position() - place
                distance = (apart @ apart) ** 0.5
                slopes[0, 3:6] = state.attitude().unrotate(apart) / distance
                ekf.updateWithVector([distance], slopes, measured, variance)
            if index % SAMPLES_PER_ROW == 0:
                positions.append(ekf.state().position())
                ekf.covariance()
        return np.array(positions)

    return loop


def largest_differences(count: int = 2000) -> dict[str, float]:
    """Between our SE2(3) and GTSAM's NavState, at angles from 1e-9 to 3."""
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(2, count, 9))
    x[:, :3] *= (np.geomspace(1e-9, 3, count) / np.linalg.norm(x[:, :3], axis=1))[:, None]
    a, b = se23.exp(x), se23.exp(y)
    theirs, others = ([gtsam.NavState.Expmap(t[SWAP]) for t in tangents] for tangents in (x, y))

    def elements(states: Any) -> NDArray[np.float64]:
        return np.array(
            [se23.join(s.attitude().matrix(), s.velocity(), s.position()) for s in states]
        )

    def swapped(matrices: Any) -> NDArray[np.float64]:
        return np.array(list(matrices))[:, SWAP][:, :, SWAP]

    pairs = {
        "exp": (a, elements(theirs)),
        "log": (se23.log(a), np.array([gtsam.NavState.Logmap(s)[SWAP] for s in theirs])),
        "compose": (se23.compose(a, b), elements(map(gtsam.NavState.compose, theirs, others))),
        "inverse": (se23.inverse(a), elements(s.inverse() for s in theirs)),
        "adjoint": (se23.adjoint(a), swapped(s.AdjointMap() for s in theirs)),
    }
    return {name: float(np.abs(ours - peer).max()) for name, (ours, peer) in pairs.items()}

"""Prints the nanoseconds of one frame's batch update in information form, in NumPy.

Usage: information_form.py ROBOTS. Each ordered pair gives a range and a bearing, three rows in all.
The Jacobians come ready made, and nothing is propagated or weighed for outliers.
"""

import sys
import time

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
STATES = 15
MEASURED = np.array([0, 1, 2, 6, 7, 8])


def update(
    covariance: Array, states: NDArray[np.int64], jacobians: Array, residuals: Array
) -> tuple[Array, Array]:
    size = len(covariance)
    transposed = jacobians.transpose(0, 2, 1)
    cells = (states[:, :, None] * size + states[:, None, :]).ravel()
    information = np.bincount(cells, (transposed @ jacobians).ravel(), size * size).reshape(
        size, size
    )
    pull = np.bincount(states.ravel(), (transposed @ residuals).ravel(), size)
    updated = np.linalg.inv(np.linalg.inv(covariance) + information)
    return updated, updated @ pull


def main() -> None:
    robots = int(sys.argv[1])
    random = np.random.default_rng(1)
    pairs = np.argwhere(~np.eye(robots, dtype=bool))
    states = (pairs[:, :, None] * STATES + MEASURED).reshape(len(pairs), -1)
    root = random.normal(size=(robots * STATES, 2 * robots * STATES))
    covariance = 1e-4 * root @ root.T
    jacobians, residuals = (
        random.normal(size=(len(pairs), 3, 12)),
        random.normal(size=(len(pairs), 3, 1)),
    )
    times = []
    for _ in range(41):
        begin = time.perf_counter_ns()
        update(covariance, states, jacobians, residuals)
        times.append(time.perf_counter_ns() - begin)
    print(np.median(times))


if __name__ == "__main__":
    main()

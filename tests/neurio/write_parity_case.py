"""Stores PyTorch's results for test_parity.c. Run it when the weights or the simulator change."""

from pathlib import Path

import numpy as np

from dinekf.training.evaluate import torch_runner
from dinekf.training.simulator import KINDS, Team
from dinekf.training.weights import load_weights

HERE = Path(__file__).parent
CASES = [("faulty", 0), ("random", 1), ("random-chain", 2)]
FRAMES = [0, 2, 10, 50, 100, 150, 200, 249]

run = torch_runner(load_weights(HERE / "../../models/neurio.safetensors"), 250)
rows = []
for kind, seed in CASES:
    estimates = run(Team(kind, 6), [seed])[0].estimates
    for frame in FRAMES:
        for robot in np.flatnonzero(estimates[frame, :, -1]):
            rows.append([KINDS.index(kind), seed, frame, robot, *estimates[frame, robot]])
header = "kind, seed, frame, robot, rotation (9), position (3), variances (2)"
np.savetxt(HERE / "parity.txt", rows, "%.7g", header=header)

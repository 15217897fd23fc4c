"""Simulated recordings and Monte Carlo trials, from the code behind the command's."""

from dinekf._arrays import adopt, new_struct, new_table
from dinekf._native import ffi, lib, text_of
from dinekf.errors import InputError, attempt
from dinekf.recording import Recording
from dinekf.scoring import Score, score_of

STUDY_SCENES = {text_of(scene.room.name): scene for scene in lib.STUDY_SCENES}


def simulate(
    scene: str = "paper", *, seed: int = 1, robots: int = 0, duration: float = 0, imu_rate: int = 0
) -> Recording:
    """A recording with ground truth, of a scene that `dinekf simulate --help` lists.

    A 0 keeps the scene's own number of robots, duration in seconds or IMU rate in Hz.
    """
    options = new_struct("scene_options", seed=seed, robots=robots, duration=duration)
    data = ffi.gc(ffi.new("recording *"), lib.recording_free)
    truth = new_table()
    chosen = attempt(lib.scene_named, scene.encode())
    attempt(lib.scene_simulate, chosen, options, imu_rate, data, truth)
    made = Recording.__new__(Recording)
    made._adopt(data)
    return made.replace(truth=adopt(truth, "pose_row"))


def study(scene: str = "paper", *, trials: int = 50, seed: int = 1) -> dict[str, Score]:
    """The filter and its rivals on the same trials: the last table of `dinekf study SCENE`."""
    if scene not in STUDY_SCENES or trials < 1:
        raise InputError(f"a study has one trial or more, of one of {', '.join(STUDY_SCENES)}")
    chosen, lineup = STUDY_SCENES[scene], lib.STUDY_LINEUP
    plan = new_struct("study_plan", room=chosen.room, seed=seed, trials=trials)
    sums = ffi.new("score_sums[]", len(lineup))
    for plan.trajectory_set in range(1, chosen.trajectory_sets + 1) or [0]:
        attempt(lib.study_run, plan, lineup, len(lineup), sums)
    return {text_of(lineup[i].name): score_of(sums + i) for i in range(len(lineup))}

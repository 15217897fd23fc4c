"""Training and its PyTorch network. Skipped where PyTorch is not installed."""

from dataclasses import replace
from pathlib import Path

import pytest

np = pytest.importorskip("numpy")
torch = pytest.importorskip("torch")

from dinekf.training import evaluate, layers, poses, train  # noqa: E402
from dinekf.training.batches import join  # noqa: E402
from dinekf.training.network import Network, Variant  # noqa: E402
from dinekf.training.simulator import Simulator, Team  # noqa: E402
from dinekf.training.weights import load_weights, save_weights  # noqa: E402

SHIPPED = Path(__file__).parents[2] / "models/neurio.safetensors"
BRIEF = train.Recipe(updates=2, chunk=4, long_updates=0)


@pytest.fixture(autouse=True)
def few_teams(monkeypatch):
    monkeypatch.setattr(train, "TEAMS", (Team("random", 3), Team("random-chain", 4)))


def assert_c_matches_pytorch(weights, team, seeds, frames):
    in_c = evaluate.c_runner(weights, frames)(team, seeds)
    in_torch = evaluate.torch_runner(load_weights(weights), frames)(team, seeds)
    for ours, theirs in zip(in_c, in_torch, strict=True):
        given = theirs.estimates[..., -1] > 0
        assert given.any()
        assert np.array_equal(given, ours.estimates[..., -1] > 0)
        difference = (ours.estimates - theirs.estimates)[given]
        assert np.linalg.norm(difference[:, 9:12], axis=1).max() < 1e-3
        assert np.degrees(np.linalg.norm(difference[:, :9], axis=1).max() / 2**0.5) < 0.01


@pytest.mark.parametrize("team", [Team("faulty", 10), Team("random", 5), Team("random-chain", 6)])
def test_c_matches_pytorch(team):
    assert_c_matches_pytorch(SHIPPED, team, range(10, 14), 250)


def test_the_gru_is_pytorchs():
    ours, theirs = layers.Gru(5, 8), torch.nn.GRUCell(5, 8)
    theirs.weight_ih, theirs.bias_ih = ours.input.weight, ours.input.bias
    theirs.weight_hh, theirs.bias_hh = ours.state.weight, ours.state.bias
    inputs, state = torch.randn(3, 5), torch.randn(3, 8)
    torch.testing.assert_close(ours(inputs, state), theirs(inputs, state))


def test_training_is_seeded_and_c_runs_its_weights(tmp_path):
    first, again, other = (
        train.train(replace(BRIEF, seed=seed), train.Hardware(), tmp_path / name)
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert first.head.read.weight.abs().max() > 0
    assert torch.equal(first.head.read.weight, again.head.read.weight)
    assert not torch.equal(first.head.read.weight, other.head.read.weight)
    save_weights(first, tmp_path / "own.safetensors")
    assert_c_matches_pytorch(tmp_path / "own.safetensors", Team("clean", 3), [0], 20)


def test_training_resumes_and_ends_on_long_chunks(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(train, "LONG_CHUNK", 12)
    checkpoint = tmp_path / "checkpoint"
    short = train.train(BRIEF, train.Hardware(), checkpoint)
    same = train.train(BRIEF, train.Hardware(), checkpoint)
    longer = train.train(replace(BRIEF, long_updates=1), train.Hardware(), checkpoint)
    assert torch.equal(short.head.read.weight, same.head.read.weight)
    assert not torch.equal(short.head.read.weight, longer.head.read.weight)
    assert "update 3/3" in capsys.readouterr().out
    with pytest.raises(ValueError, match="another variant"):
        train.train(replace(BRIEF, variant=Variant(votes=False)), train.Hardware(), checkpoint)


@pytest.mark.parametrize("left_out", ["votes", "recurrence", "canonical_frames"])
def test_each_ablation_changes_the_result(left_out):
    whole, ablated = load_weights(SHIPPED), Network(Variant(**{left_out: False}))
    ablated.load_state_dict(whole.state_dict())
    a, b = (evaluate.torch_runner(n, 10)(Team("clean", 3), [0])[0] for n in (whole, ablated))
    assert np.isfinite(b.estimates).all()
    assert np.abs(a.estimates - b.estimates).max() > 1e-3


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setenv("DINEKF_TRAINING_LIBRARY", "nowhere.so")
    with pytest.raises(FileNotFoundError, match=r"nowhere\.so does not exist"):
        Simulator()


def test_carrying_a_pose_does_not_inflate_its_gradient():
    team = Team("clean", 2)
    simulator = Simulator()
    chunk = join(simulator, [team], [simulator.episode(team, 0, 30)])
    start = chunk.nodes["canonical"][0].clone().requires_grad_()
    carried = poses.blank_poses(chunk.nodes["interval"][0])._replace(rotation=start)
    for frame in range(1, 30):
        nodes = {name: field[frame] for name, field in chunk.nodes.items()}
        carried = poses.carry(carried, nodes, torch.zeros(2, 1, dtype=torch.bool))
    carried.rotation[0, 0, 0].backward()
    assert float(start.grad.norm()) == pytest.approx(1, abs=0.01)

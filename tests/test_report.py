"""The pictures and the page."""

from html.parser import HTMLParser

import numpy as np
import pytest

import dinekf
from dinekf import plots


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data + "|"

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


@pytest.fixture(scope="module")
def spiked():
    flight = dinekf.simulate(robots=2, duration=6)
    ranges = flight.ranges.copy()
    ranges["range"][np.flatnonzero((ranges["from"] == 102) & (ranges["to"] == 1))[[20, 40]]] += 30
    return dinekf.run(flight.replace(ranges=ranges), residuals=True)


def test_the_page_is_whole_and_keeps_text_as_text(python_command, recording, tmp_path):
    title = '<script>alert("é")</script> & $x_{$'
    with (recording / "ranges.csv").open("a") as file:
        file.write("1,101,0,nan\n")
    folder = recording.rename(tmp_path / "<img src=x>")
    python_command("report", folder, "-o", tmp_path / "new/r.html", "--title", title, "--skip", 1)
    page = Page(tmp_path / "new/r.html")
    assert title in page.text
    assert f"skipped 1 unusable row of ranges.csv; the first is {folder}" in page.text
    assert not {"script", "link"} & {tag for tag, _ in page.tags}
    assert [source[:27] for source in page.values("src")] == ["data:image/png;base64,iVBOR"] * 6
    assert page.values("href") == [f"#{name}" for name in page.values("id")]
    assert page.values("id") == ["Team", "Errors", "NEES", "Uncertainty", "Radios"]
    with pytest.warns(dinekf.DinekfWarning):
        total = dinekf.evaluate(folder, dinekf.run(folder), skip=1).total
    assert f"all|{total.position_rmse:.3f}|{total.rotation_rmse_degrees:.2f}|" in page.text


@pytest.mark.filterwarnings("ignore::dinekf.DinekfWarning")
def test_a_swarm_without_truth_gets_a_page_with_the_study(tmp_path):
    swarm = dinekf.simulate("swarm", robots=2, duration=3).replace(truth=None)
    studies = {"$ <b>": dinekf.study("two-anchors", trials=1)}
    page = Page(dinekf.report(swarm, tmp_path / "r.html", studies=studies))
    assert page.values("id") == ["Team", "Errors", "Uncertainty", "Radios", "Sensors", "Study"]
    assert "no ground truth" in page.text
    assert "in the body frame of robot" in page.text


def test_a_report_overwrites_no_other_file(python_command, recording):
    before = (recording / "imu.csv").read_text()
    assert ".html" in python_command("report", recording, "-o", recording / "imu.csv", fails=True)
    assert (recording / "imu.csv").read_text() == before


def test_rejected_ranges_are_marked_on_their_link(spiked):
    worst, *others = plots.residuals(spiked).axes
    assert worst.get_title().startswith("102 to 1")

    def crosses(axes):
        return next(line.get_xydata() for line in axes.lines if line.get_marker() == "x")

    assert len(crosses(worst)) == 2
    assert (crosses(worst)[:, 1] < worst.get_ylim()[1]).all()
    assert sum(len(crosses(axes)) for axes in others) == 0


def test_the_pictures_show_the_results(spiked):
    drawn = [line.get_xydata().tolist() for line in plots.team(spiked).axes[1].lines]
    assert spiked[102].position[:, :2].tolist() in drawn
    assert spiked.recording.anchors["position"][:, :2].tolist() in drawn
    scored = dinekf.evaluate(spiked.recording, spiked)
    rows = scored.errors[scored.errors["robot"] == 101]
    heading = plots.errors(spiked, scored, 101).axes[5]
    assert np.allclose(heading.lines[0].get_ydata(), np.degrees(rows["rotation"][:, 2]))
    band = heading.collections[0].get_paths()[0].vertices[:, 1]
    assert band.max() == pytest.approx(np.degrees(3 * rows["rotation_sigma"][:, 2].max()))


def test_thinning_keeps_spikes():
    values = np.random.default_rng(1).normal(size=100_003)
    values[[77, -1]] = 50, -50
    kept = plots._extremes(values)
    assert len(kept) < 2 * plots.MOST_POINTS
    assert {77, 100_002} < set(kept)


@pytest.mark.filterwarnings("ignore::dinekf.DinekfWarning")
def test_a_lost_robot_does_not_shrink_the_picture():
    flight = dinekf.simulate("two-anchors", robots=2, duration=90)
    heard = (flight.ranges["from"] == 101) & (flight.ranges["to"] < 100)
    results = dinekf.run(flight.replace(ranges=flight.ranges[heard]))
    assert np.abs(results[102].position).max() > 100
    assert np.abs(plots.team(results).axes[1].dataLim.extents).max() < 30

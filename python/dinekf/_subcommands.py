"""`dinekf import` and `dinekf report`."""

import argparse
import inspect
import sys
import warnings
from typing import Any, NoReturn

from dinekf import importers
from dinekf.errors import DinekfError, InputError
from dinekf.importers.ros import RangeTopic
from dinekf.page import report
from dinekf.settings import ALL_SETTINGS
from dinekf.simulation import STUDY_SCENES, study

_RANGE_KEYS = {"range": "range", "from": "from_id", "to": "to_id", "scale": "scale"}


class _Parser(argparse.ArgumentParser):
    """Leaves out the options that were not given, and fails as the C program does."""

    def __init__(self, name: str, usage: str, description: str) -> None:
        super().__init__(
            f"dinekf {name}", f"%(prog)s {usage}", description, argument_default=argparse.SUPPRESS
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help")


def _range_topic(text: str) -> RangeTopic:
    topic, *parts = text.split(",")
    fields: dict[str, Any] = {}
    for key, _, value in (part.strip().partition("=") for part in parts):
        if key not in _RANGE_KEYS or not value:
            raise argparse.ArgumentTypeError(f"{key!r} is not range=, from=, to= or scale=")
        fields[_RANGE_KEYS[key]] = (
            float(value) if key == "scale" else int(value) if value.isdecimal() else value
        )
    return RangeTopic(topic, **fields)


def _topics(texts: list[str]) -> dict[str, int] | str:
    """TOPIC for the one robot, or TOPIC=ROBOT for each."""
    pairs = [text.partition("=")[::2] for text in texts]
    if len(pairs) == 1 and not pairs[0][1]:
        return pairs[0][0]
    if not all(robot.isdecimal() for _, robot in pairs):
        raise InputError(f"give each of {' and '.join(texts)} as TOPIC=ROBOT, with a whole number")
    return {topic: int(robot) for topic, robot in pairs}


def _import(arguments: list[str]) -> None:
    parser = _Parser(
        "import",
        "SOURCE -o FOLDER [OPTIONS]",
        "Writes a recording from a ROS 1 or ROS 2 bag, an MCAP file, a PX4 ULog, a Crazyflie's "
        "SD-card log, or a EuRoC or MILUV folder.",
    )
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="+", help="several only for bags")
    add("-o", "--output", metavar="FOLDER", required=True, help="it must not hold a recording")
    add("--anchors", metavar="FILE", help="as anchors.csv, or the Crazyflie client's YAML file")
    add("--tags", metavar="FILE", help="as tags.csv")
    add("--start", dest="starts", metavar="FILE", help="as start.csv")
    add("--robot", metavar="ID", type=int, help=f"the id of a log's one robot ({importers.ROBOT})")
    add("--imu", metavar="TOPIC[=ROBOT]", action="append", help="bags: by default, the only one")
    add(
        "--ranges",
        metavar="TOPIC,range=FIELD,to=FIELD[,from=FIELD][,scale=1]",
        action="append",
        type=_range_topic,
        help="bags: from and to may be ids instead, and scale gives metres",
    )
    add("--truth", metavar="TOPIC[=ROBOT]", action="append", help="bags and ULog: true poses")
    add("--messages", metavar="FILE", nargs="+", help="bags that lack their types: .msg files")
    add("--config", metavar="FOLDER", help="MILUV: the development kit's config folder")
    options = vars(parser.parse_args(arguments))
    sources, output = options.pop("sources"), options.pop("output")
    options |= {name: _topics(options[name]) for name in ("imu", "truth") if name in options}

    reader = importers.reader_for(sources[0])
    for name in sorted(options.keys() - inspect.signature(reader).parameters):
        raise InputError(f"--{name.replace('starts', 'start')} does not apply to {sources[0]}")
    if len(sources) > 1 and reader is not importers.read_bag:
        raise InputError("only bags can be joined; import the other logs one by one")
    recording = reader(sources if len(sources) > 1 else sources[0], **options)
    recording.write(output)
    counts = {
        "IMU samples": recording.imu,
        "ranges": recording.ranges,
        "time differences": recording.tdoa,
        "heights": recording.heights,
        "true poses": recording.truth,
    }
    found = ", ".join(f"{len(rows)} {name}" for name, rows in counts.items() if len(rows))
    print(f"wrote {output}: {found}; robots {', '.join(map(str, recording.robots))}")


def _report(arguments: list[str]) -> None:
    parser = _Parser(
        "report",
        "[RECORDING] -o FILE.html [OPTIONS]",
        "Runs a recording, and draws the team, its errors and its radios in one HTML file. "
        "It also takes every setting of dinekf run --help.",
    )
    add = parser.add_argument
    add("source", metavar="RECORDING", nargs="?", default=None)
    add("-o", "--output", dest="path", metavar="FILE.html", required=True)
    add("--title", help="by default, the recording's name")
    add("--skip", metavar="SECONDS", type=float, help="leave the beginning out of the errors")
    add("--study", metavar="TRIALS", type=int, help="add the study's comparison, of so many trials")
    add("--method", help="by default, one that fits the recording")
    add("--reference", metavar="ID", type=int, help="the robot in whose frame relative results are")
    add("--rate", metavar="HZ", type=float, help="rows a second")
    add("--kalibr", metavar="FILE", help="Kalibr's IMU file, for the four noise settings")
    add("--weights", metavar="FILE", help="a safetensors file, in place of the built-in network")
    for name in ALL_SETTINGS:
        add(f"--{name.replace('_', '-')}", type=float, help=argparse.SUPPRESS)
    options = vars(parser.parse_args(arguments))
    if "study" in options:
        trials = options.pop("study")
        options["studies"] = {scene: study(scene, trials=trials) for scene in STUDY_SCENES}
    elif options["source"] is None:
        parser.error("report needs a recording, or --study")
    print(f"wrote {report(**options)}")


def main(name: str, arguments: list[str]) -> int:
    def show(message: object, *_: object, **__: object) -> None:
        for line in str(message).splitlines():
            print(f"warning: {line}", file=sys.stderr)

    warnings.showwarning = show
    try:
        (_import if name == "import" else _report)(arguments)
    except (DinekfError, ModuleNotFoundError, OSError) as cause:
        print(f"dinekf: {cause}", file=sys.stderr)
        return 1
    return 0

"""The names at the top of the package."""

from dinekf import fusion, importers, se23, so3
from dinekf._native import VERSION as __version__
from dinekf.batch import Results, Trajectory, read_results, run
from dinekf.codes import Fault, FusionRule, LinkKind, Placement, Status, Validity, Verdict, Waiting
from dinekf.errors import (
    CapacityError,
    DinekfError,
    DinekfWarning,
    InputError,
    NotReadyError,
    PacketError,
    SettingError,
    StampError,
    UnknownIdError,
    WeightsError,
)
from dinekf.filter import Filter
from dinekf.network import Network, Weights
from dinekf.page import report
from dinekf.radios import LinkRanges, ranges_by_link
from dinekf.recording import Recording
from dinekf.records import Estimate, Health, Link, NetworkPose, Outcome, Setting
from dinekf.scoring import Evaluation, Score, evaluate
from dinekf.settings import FILTER_SETTINGS, NETWORK_SETTINGS, read_kalibr
from dinekf.simulation import simulate, study
from dinekf.team import Joint, Relative

__all__ = [
    "FILTER_SETTINGS",
    "NETWORK_SETTINGS",
    "CapacityError",
    "DinekfError",
    "DinekfWarning",
    "Estimate",
    "Evaluation",
    "Fault",
    "Filter",
    "FusionRule",
    "Health",
    "InputError",
    "Joint",
    "Link",
    "LinkKind",
    "LinkRanges",
    "Network",
    "NetworkPose",
    "NotReadyError",
    "Outcome",
    "PacketError",
    "Placement",
    "Recording",
    "Relative",
    "Results",
    "Score",
    "Setting",
    "SettingError",
    "StampError",
    "Status",
    "Trajectory",
    "UnknownIdError",
    "Validity",
    "Verdict",
    "Waiting",
    "Weights",
    "WeightsError",
    "__version__",
    "evaluate",
    "fusion",
    "importers",
    "ranges_by_link",
    "read_kalibr",
    "read_results",
    "report",
    "run",
    "se23",
    "simulate",
    "so3",
    "study",
]

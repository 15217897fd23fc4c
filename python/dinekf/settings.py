"""The library's tables of settings, which every keyword `**settings` draws on."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from types import MappingProxyType
from typing import Any

from dinekf._native import StrPath, ffi, lib, path_of, text_of
from dinekf.errors import attempt
from dinekf.records import Setting, sized


def _table(describe: Callable[[int, Any], int]) -> Mapping[str, Setting]:
    found: dict[str, Setting] = {}
    s = sized("dinekf_setting")
    while describe(len(found), s) == lib.DINEKF_OK:
        name, unit, sentence = map(text_of, (s.name, s.unit, s.help))
        found[name] = Setting(
            name, unit, sentence, s.default_value, s.minimum, s.maximum, bool(s.whole)
        )
    return MappingProxyType(found)


FILTER_SETTINGS = _table(lib.dinekf_filter_describe_setting)
NETWORK_SETTINGS = _table(lib.dinekf_neurio_describe_setting)
ALL_SETTINGS = {**FILTER_SETTINGS, **NETWORK_SETTINGS}


def explain(name: str) -> str:
    """The setting's name for a message, with its bounds or with the name that was likely meant."""
    if known := ALL_SETTINGS.get(name):
        whole = "whole numbers " * known.whole
        return (
            f"{name} ({whole}from {known.minimum:g} to {known.maximum:g} {known.unit}".rstrip()
            + ")"
        )
    return "".join(
        [name, *[f" (is it {near}?)" for near in get_close_matches(name, ALL_SETTINGS, 1)]]
    )


def read_kalibr(path: StrPath) -> dict[str, float]:
    """The four noise settings in Kalibr's IMU file, to pass on as `**settings`."""
    choices = ffi.new("setting_choice[]", lib.KALIBR_SETTINGS)
    attempt(lib.kalibr_read, path_of(path), choices)
    return {text_of(choice.name): choice.value for choice in choices}

"""Cooperative localization for robot teams without GPS.

    results = dinekf.run("recording")
    results[101].position
    dinekf.report("recording", "report.html")

Units are SI, the world's z points up, and quaternions are x y z w, from body to world.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dinekf._api import *  # noqa: F403
else:
    # Loaded on first use, so that the command starts at once and training needs no bindings.
    def __getattr__(name: str) -> object:
        if name.isidentifier() and find_spec(f"dinekf.{name}"):
            return import_module(f"dinekf.{name}")
        api = import_module("dinekf._api")
        globals().update({public: getattr(api, public) for public in ["__all__", *api.__all__]})
        if name not in globals():
            raise AttributeError(f"module 'dinekf' has no attribute '{name}'")
        return globals()[name]

    def __dir__() -> list[str]:
        return __getattr__("__all__")

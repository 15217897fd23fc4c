"""scikit-build-core's backend, whose wheel auditwheel then gives the libraries that it links."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403


def build_wheel(  # type: ignore[no-redef, unused-ignore]
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        bare = Path(scratch, build.build_wheel(scratch, config_settings, metadata_directory))
        repair = [sys.executable, "-m", "auditwheel", "repair", "--wheel-dir", f"{scratch}/whole"]
        subprocess.run([*repair, bare], check=True)
        (whole,) = Path(scratch, "whole").glob("*.whl")
        shutil.copy(whole, wheel_directory)
        return whole.name

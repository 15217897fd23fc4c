"""Runs the Python tutorial in the current folder, with whichever dinekf is installed.

A comment at the start of a line of its code is what the code above it must print.
"""

import re
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"


def blocks(page, language):
    return "".join(re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (DOCS / page).read_text()))


def main():
    subprocess.run(["bash", "-ec", blocks("tutorial-python.md", "sh")], check=True)
    code = blocks("tutorial-python.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    promised = re.findall(r"(?m)^# (.*)", code)
    assert promised
    assert printed == promised, f"printed {printed}, not {promised}"
    for page in ("flight.html", "blocked.html"):
        assert "Range residuals by link" in Path(page).read_text(encoding="utf-8")
    assert Path("team.png").read_bytes().startswith(b"\x89PNG")


if __name__ == "__main__":
    main()

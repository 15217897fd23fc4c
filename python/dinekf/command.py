"""The `dinekf` command. `import` and `report` run here, and the rest in the C program."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] in (["import"], ["report"]):
        from dinekf import _subcommands

        sys.exit(_subcommands.main(arguments[0], arguments[1:]))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that
    os.execv(Path(__file__).with_name("dinekf-command"), ["dinekf", *arguments])

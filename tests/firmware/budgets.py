"""Holds the compiled library against its budgets. Usage: budgets.py FOLDER, as `run` fills it."""

import functools
import re
import subprocess
import sys
from pathlib import Path

MOST_FLASH, MOST_STACK = 48 * 1024, 2048
# Allowed for a routine of libm, and for one of libc or libgcc. The run on the board measures them.
MATH_STACK, HELPER_STACK = 96, 32
ALLOWED = r"__aeabi_\w+|mem(cpy|move|set)|strcmp|(atan2|erfc|exp|log|round|sqrt)f|log"
folder = Path(sys.argv[1])


def output_of(tool, *arguments):
    return subprocess.check_output([f"arm-none-eabi-{tool}", *arguments], text=True, cwd=folder)


def flash_and_ram(file):
    text, data, zeroed = map(int, output_of("size", file).splitlines()[1].split()[:3])
    return text + data, data + zeroed


graph = (folder / "core.ci").read_text()
frames = {n: int(b) for n, b in re.findall(r'title: "([^"]+)" label: "[^"]*n(\d+) bytes', graph)}
calls = set(re.findall(r'sourcename: "([^"]+)" targetname: "([^"]+)"', graph))


@functools.cache
def deepest(function):
    """Recursion in the library would never end here."""
    below = max((deepest(to) for by, to in calls if by == function), default=(0, ()))
    own = frames.get(function, HELPER_STACK if re.match("mem|str|__", function) else MATH_STACK)
    return own + below[0], (f"{function.split(':')[-1]} {own}", *below[1])


symbols = [line.split()[:2] for line in output_of("nm", "-P", "core.o").splitlines()]
needs = [name for name, kind in symbols if kind == "U" and not re.fullmatch(ALLOWED, name)]
roots = [
    name for name, kind in symbols if kind == "T" and re.match("dinekf_(filter|s[oe]2?3)_", name)
]
stack, path = max(map(deepest, roots))
flash = flash_and_ram("filter.elf")[0]

print(f"flash: {flash} bytes of {MOST_FLASH} for every call of the filter;")
print(f"       {flash_and_ram('whole.elf')[0]} with its parts of libm, libc and libgcc")
print(f"stack: at most {stack} bytes of {MOST_STACK}, by {', '.join(path)}")
assert not needs, f"the library needs {needs}"
assert flash_and_ram("core.o")[1] == 0, "the library has a writable global"
assert "(dynamic" not in graph and "__indirect_call" not in graph, "the stack has no bound"
assert flash <= MOST_FLASH
assert stack <= MOST_STACK

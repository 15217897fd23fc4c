"""The C library, declared to cffi by its own preprocessed headers."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cffi

StrPath = str | os.PathLike[str]

_FOLDER = Path(__file__).parent
_HEADERS = (_FOLDER / "declarations.txt").read_text()

ffi: Any = cffi.FFI()
# cffi takes no directives, and reads a constant struct only if it takes it for a variable.
ffi.cdef(re.sub(r"(?m)^#.*", "", _HEADERS).replace("extern const", "extern"))
lib: Any = ffi.dlopen(str(_FOLDER / "libdinekf_python.so"))
lib.blas_use_one_thread()

MACROS: dict[str, str] = dict(re.findall(r"(?m)^#define (\w+) (.+?) *$", _HEADERS))


def text_of(pointer: Any) -> str:
    return str(ffi.string(pointer), "utf-8", "replace")


def path_of(path: StrPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} has a null character")
    return encoded


@contextmanager
def transcript() -> Iterator[Any]:
    """A `file` for C to print to, whose text lib.transcript_text() gives."""
    notes = ffi.new("transcript *")
    if not lib.transcript_open(notes):
        raise MemoryError
    try:
        yield notes
    finally:
        lib.transcript_close(notes)


VERSION = text_of(lib.dinekf_version())

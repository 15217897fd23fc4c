"""Applies the C library's Lie functions to stacks of arrays."""

from math import prod

import numpy as np
from numpy.typing import ArrayLike

from dinekf._arrays import Floats, pointer
from dinekf._native import lib
from dinekf.errors import InputError

Shape = tuple[int, ...]


def stack(values: ArrayLike, item: Shape) -> Floats:
    array = np.asarray(values, np.float64, order="C")
    if array.shape[-len(item) :] != item:
        wanted = ", ".join(map(str, item))
        raise InputError(f"expected the shape (..., {wanted}), not {array.shape}")
    return array


def apply(name: str, values: ArrayLike, item: Shape, result: Shape) -> Floats:
    given = stack(values, item)
    out = np.empty(given.shape[: -len(item)] + result)
    width = prod(item)
    function = getattr(lib, f"dinekf_{name}")
    lib.stack_map(function, given.size // width, pointer(given), width, pointer(out), prod(result))
    return out


def combine(name: str, a: ArrayLike, b: ArrayLike, item: Shape) -> Floats:
    left, right = map(np.ascontiguousarray, np.broadcast_arrays(stack(a, item), stack(b, item)))
    out, width = np.empty(left.shape), prod(item)
    function = getattr(lib, f"dinekf_{name}")
    lib.stack_combine(function, out.size // width, *map(pointer, (left, right, out)), width)
    return out

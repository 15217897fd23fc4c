"""Batches of 3-vectors and 3 x 3 matrices. Scalars keep a last axis of length one."""

from __future__ import annotations

import torch
from torch import Tensor


def squash(x: Tensor) -> Tensor:
    return x / (1 + x.abs())


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(-1, keepdim=True)


def cross(a: Tensor, b: Tensor) -> Tensor:
    return a.roll(-1, -1) * b.roll(1, -1) - a.roll(1, -1) * b.roll(-1, -1)


def outer(a: Tensor, b: Tensor) -> Tensor:
    return a[..., :, None] * b[..., None, :]


def apply(matrix: Tensor, vector: Tensor) -> Tensor:
    return (matrix * vector[..., None, :]).sum(-1)


def product(a: Tensor, b: Tensor) -> Tensor:
    """a @ b, in a form that a compiler fuses with its neighbours."""
    return (a[..., :, :, None] * b[..., None, :, :]).sum(-2)


def identity(like: Tensor) -> Tensor:
    return torch.eye(3, dtype=like.dtype, device=like.device)


def trace(matrix: Tensor) -> Tensor:
    return matrix.diagonal(dim1=-2, dim2=-1).sum(-1, keepdim=True)


def skew(vector: Tensor) -> Tensor:
    """The matrix of the cross product with `vector`."""
    return cross(identity(vector), vector[..., None, :])


def turn_by(vector: Tensor) -> Tensor:
    """Cayley's rotation: the exponential for a small vector, and at most a half turn."""
    squared = dot(vector, vector)[..., None]
    eye = identity(vector)
    return eye + (4 * skew(vector) + 2 * (outer(vector, vector) - squared * eye)) / (4 + squared)


def rotation_from_columns(first: Tensor, second: Tensor) -> Tensor:
    """The continuous 6-D representation: Gram-Schmidt on two columns."""
    x = first * (dot(first, first) + 1e-12).rsqrt()
    y = second - dot(second, x) * x
    y = y * (dot(y, y) + 1e-12).rsqrt()
    return torch.stack([x, y, cross(x, y)], -1)


def inverse(matrix: Tensor) -> Tensor:
    """Of 6 x 6 positive definite matrices, by 3 x 3 blocks."""

    def small(m: Tensor) -> Tensor:
        cofactors = cross(m.roll(-1, -2), m.roll(1, -2))
        return cofactors.mT / dot(m[:, 0], cofactors[:, 0])[..., None]

    first = small(matrix[:, :3, :3])
    lean = product(matrix[:, 3:, :3], first)
    second = small(matrix[:, 3:, 3:] - product(lean, matrix[:, :3, 3:]))
    corner = -product(second, lean)
    top = torch.cat([first - product(lean.mT, corner), corner.mT], -1)
    return torch.cat([top, torch.cat([corner, second], -1)], -2)

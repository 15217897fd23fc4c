"""SE2(3), on stacks of any shape.

An element is (..., 15): the rotation's rows, the velocity and the position. A tangent is (..., 9):
rotation, velocity, position.
"""

import numpy as np
from numpy.typing import ArrayLike

from dinekf._arrays import Floats
from dinekf._stacks import apply, combine, stack

_ELEMENT, _TANGENT, _MATRIX = (15,), (9,), (9, 9)


def exp(tangent: ArrayLike) -> Floats:
    """The group exponential."""
    return apply("se23_exp", tangent, _TANGENT, _ELEMENT)


def log(element: ArrayLike) -> Floats:
    """The group logarithm, with an angle of at most pi."""
    return apply("se23_log", element, _ELEMENT, _TANGENT)


def compose(a: ArrayLike, b: ArrayLike) -> Floats:
    """The product a b, with its rotation kept orthonormal. The two stacks broadcast."""
    return combine("se23_compose", a, b, _ELEMENT)


def inverse(element: ArrayLike) -> Floats:
    """The group inverse."""
    return apply("se23_inverse", element, _ELEMENT, _ELEMENT)


def adjoint(element: ArrayLike) -> Floats:
    """The matrix Ad with X Exp(x) = Exp(Ad x) X."""
    return apply("se23_adjoint", element, _ELEMENT, _MATRIX)


def left_jacobian(tangent: ArrayLike) -> Floats:
    """J with Exp(x + d) = Exp(J d) Exp(x) for small d."""
    return apply("se23_left_jacobian", tangent, _TANGENT, _MATRIX)


def right_jacobian(tangent: ArrayLike) -> Floats:
    """J with Exp(x + d) = Exp(x) Exp(J d) for small d."""
    return apply("se23_right_jacobian", tangent, _TANGENT, _MATRIX)


def left_jacobian_inverse(tangent: ArrayLike) -> Floats:
    """The inverse of the left Jacobian, for angles under 2 pi."""
    return apply("se23_left_jacobian_inverse", tangent, _TANGENT, _MATRIX)


def right_jacobian_inverse(tangent: ArrayLike) -> Floats:
    """The inverse of the right Jacobian, for angles under 2 pi."""
    return apply("se23_right_jacobian_inverse", tangent, _TANGENT, _MATRIX)


def join(rotation: ArrayLike, velocity: ArrayLike, position: ArrayLike) -> Floats:
    """The element with these parts, which broadcast."""
    turn = stack(rotation, (3, 3))
    rows = [*np.moveaxis(turn, -2, 0), stack(velocity, (3,)), stack(position, (3,))]
    return np.concatenate(np.broadcast_arrays(*rows), axis=-1)


def split(element: ArrayLike) -> tuple[Floats, Floats, Floats]:
    """The rotation, the velocity and the position."""
    whole = stack(element, _ELEMENT)
    return whole[..., :9].reshape(*whole.shape[:-1], 3, 3), whole[..., 9:12], whole[..., 12:]


def to_matrix(element: ArrayLike) -> Floats:
    """The 5 x 5 matrix whose top rows are the rotation, the velocity and the position."""
    rotation, velocity, position = split(element)
    matrix = np.broadcast_to(np.eye(5), (*position.shape[:-1], 5, 5)).copy()
    matrix[..., :3, :3], matrix[..., :3, 3], matrix[..., :3, 4] = rotation, velocity, position
    return matrix


def from_matrix(matrix: ArrayLike) -> Floats:
    """The inverse of to_matrix()."""
    top = stack(matrix, (5, 5))[..., :3, :]
    return join(top[..., :3], top[..., 3], top[..., 4])

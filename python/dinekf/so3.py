"""Rotations, on stacks of any shape: (..., 3, 3) matrices and (..., 3) rotation vectors."""

from numpy.typing import ArrayLike

from dinekf._arrays import Floats
from dinekf._stacks import apply, combine

_ELEMENT, _TANGENT, _MATRIX = (3, 3), (3,), (3, 3)


def exp(tangent: ArrayLike) -> Floats:
    """The group exponential."""
    return apply("so3_exp", tangent, _TANGENT, _ELEMENT)


def log(rotation: ArrayLike) -> Floats:
    """The group logarithm, with an angle of at most pi."""
    return apply("so3_log", rotation, _ELEMENT, _TANGENT)


def compose(a: ArrayLike, b: ArrayLike) -> Floats:
    """The product a b, with its rotation kept orthonormal. The two stacks broadcast."""
    return combine("so3_compose", a, b, _ELEMENT)


def inverse(rotation: ArrayLike) -> Floats:
    """The group inverse."""
    return apply("so3_inverse", rotation, _ELEMENT, _ELEMENT)


def adjoint(rotation: ArrayLike) -> Floats:
    """The matrix Ad with X Exp(x) = Exp(Ad x) X."""
    return apply("so3_adjoint", rotation, _ELEMENT, _MATRIX)


def left_jacobian(tangent: ArrayLike) -> Floats:
    """J with Exp(x + d) = Exp(J d) Exp(x) for small d."""
    return apply("so3_left_jacobian", tangent, _TANGENT, _MATRIX)


def right_jacobian(tangent: ArrayLike) -> Floats:
    """J with Exp(x + d) = Exp(x) Exp(J d) for small d."""
    return apply("so3_right_jacobian", tangent, _TANGENT, _MATRIX)


def left_jacobian_inverse(tangent: ArrayLike) -> Floats:
    """The inverse of the left Jacobian, for angles under 2 pi."""
    return apply("so3_left_jacobian_inverse", tangent, _TANGENT, _MATRIX)


def right_jacobian_inverse(tangent: ArrayLike) -> Floats:
    """The inverse of the right Jacobian, for angles under 2 pi."""
    return apply("so3_right_jacobian_inverse", tangent, _TANGENT, _MATRIX)


def from_quaternion(quaternion: ArrayLike) -> Floats:
    """The rotation of a quaternion x y z w, of any length but zero."""
    return apply("so3_from_quaternion", quaternion, (4,), _ELEMENT)


def to_quaternion(rotation: ArrayLike) -> Floats:
    """The unit quaternion x y z w, with w >= 0."""
    return apply("so3_to_quaternion", rotation, _ELEMENT, (4,))

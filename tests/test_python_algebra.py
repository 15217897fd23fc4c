"""The Lie functions on stacks, and the fusion rules."""

import numpy as np
import pytest

import dinekf
from dinekf import fusion, se23, so3

GROUPS = pytest.mark.parametrize(("group", "size"), [(so3, 3), (se23, 9)])


def tangents(size, *shape, seed=0):
    return np.random.default_rng(seed).uniform(-1.5, 1.5, (*shape, size))


def times(matrices, vectors):
    return np.einsum("...ij,...j->...i", matrices, vectors)


def covariance(rng, n):
    root = rng.normal(size=(n, n))
    return root @ root.T + np.eye(n)


@GROUPS
def test_the_group_laws_hold_on_stacks(group, size):
    x, y = tangents(size, 5, 4), tangents(size, 4, seed=1)
    a, b = group.exp(x), group.exp(y)
    assert np.allclose(group.log(a), x)
    assert np.allclose(group.inverse(a), group.exp(-x))
    moved = group.compose(group.exp(times(group.adjoint(a), y)), a)
    assert np.allclose(group.compose(a, b), moved)


@GROUPS
def test_the_jacobians_match_finite_differences(group, size):
    x, d = tangents(size, 20), 1e-6 * tangents(size, 20, seed=1)
    a, nudged = group.exp(x), group.exp(x + d)
    left = group.log(group.compose(nudged, group.inverse(a)))
    right = group.log(group.compose(group.inverse(a), nudged))
    assert np.allclose(times(group.left_jacobian(x), d), left, atol=1e-10)
    assert np.allclose(times(group.right_jacobian(x), d), right, atol=1e-10)
    assert np.allclose(times(group.left_jacobian_inverse(x), left), d, atol=1e-10)
    assert np.allclose(times(group.right_jacobian_inverse(x), right), d, atol=1e-10)


@GROUPS
def test_any_array_is_a_stack(group, size):
    x = tangents(size, 6).astype(np.float32)
    expected = group.exp(x.astype(float))
    assert np.array_equal(group.exp(np.asfortranarray(x)[::-2]), expected[::-2])
    assert np.array_equal(group.exp(x[0].tolist()), expected[0])
    assert group.exp(x[:0]).shape == expected[:0].shape
    with pytest.raises(dinekf.InputError, match=rf"\(\.\.\., {size}\)"):
        group.exp(x.T)


def test_elements_are_matrices_and_quaternions_end_in_w():
    a, b = se23.exp(tangents(9, 2, 7))
    product = se23.to_matrix(a) @ se23.to_matrix(b)
    assert np.allclose(se23.from_matrix(product), se23.compose(a, b))
    rotation, velocity, position = se23.split(se23.exp([0, 0, 0, 1, 2, 3, 4, 5, 6]))
    assert (velocity.tolist(), position.tolist()) == ([1, 2, 3], [4, 5, 6])
    assert se23.join(rotation, np.zeros((4, 3)), position).shape == (4, 15)
    quarter = so3.from_quaternion([0, 0, 1, 1])
    assert np.allclose(quarter @ (1, 0, 0), (0, 1, 0))
    assert np.allclose(so3.to_quaternion(quarter), np.sqrt([0, 0, 0.5, 0.5]))


@pytest.mark.parametrize("n", [1, 3, 9])
def test_the_intersections_follow_their_formulas(n):
    rng, inv = np.random.default_rng(n), np.linalg.inv
    (a, b), (p, q) = rng.normal(size=(2, n)), (covariance(rng, n) for _ in range(2))
    mean, fused, w = fusion.covariance_intersection(a, p.T, b, q)
    assert np.allclose(inv(fused), w * inv(p) + (1 - w) * inv(q))
    assert np.allclose(mean, fused @ (w * inv(p) @ a + (1 - w) * inv(q) @ b))
    tighter = fusion.inverse_covariance_intersection(a, p, b, q).covariance
    assert (
        np.linalg.det(inv(inv(p) + inv(q))) < np.linalg.det(tighter) <= np.linalg.det(fused) * 1.001
    )
    split = fusion.split_covariance_intersection(a, 0 * p, p, b, 0 * q, q)
    assert np.allclose(split.covariance, inv(inv(p) + inv(q)))
    assert np.allclose(split.independent, split.covariance)


def test_neighbours_taken_as_independent_give_the_kalman_update():
    rng = np.random.default_rng(1)
    p, slopes, residuals = covariance(rng, 15), rng.normal(size=(3, 6)), rng.normal(size=3)
    h, before = np.zeros((3, 15)), p.copy()
    h[:, [0, 1, 2, 6, 7, 8]] = slopes
    gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + 0.3 * np.eye(3))
    rule = dinekf.FusionRule.INDEPENDENT
    update = fusion.fuse_neighbours(p, slopes, residuals, [0.1] * 3, [0.2] * 3, rule)
    assert np.allclose(update.correction, gain @ residuals)
    assert np.allclose(update.covariance, p - gain @ h @ p)
    assert np.array_equal(p, before)


def test_bad_estimates_are_explained():
    with pytest.raises(dinekf.InputError, match=r"covariance_b must have the shape \(2, 2\)"):
        fusion.covariance_intersection([0, 0], np.eye(2), [0, 0], np.eye(3))
    with pytest.raises(dinekf.InputError, match="positive definite"):
        fusion.covariance_intersection([0, 0], np.eye(2), [0, 0], -np.eye(2))

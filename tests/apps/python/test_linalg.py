"""The linear algebra on arrays, compared with NumPy's."""

import contextlib
import threading
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import Array, assert_close, positive_definite, random_matrix

import orrery
from orrery import _native, linalg

sizes = st.integers(1, 12)
LAYOUTS: list[Callable[[Array], Array]] = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda a: np.repeat(a, 2, -1)[..., ::2],
    lambda a: np.concatenate([a, a], -1)[..., : a.shape[-1]],
    lambda a: np.flip(np.flip(a).copy()),
    lambda a: a.astype(a.dtype.newbyteorder()),
    lambda a: np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(a.shape),
]


@dataclass
class Case:
    """Makes the arguments of one call."""

    seed: int
    tile: int
    stack: tuple[int, ...]
    dtypes: list[str]
    layouts: list[int]

    def matrix(self, rows: int, columns: int, which: int = 0) -> Array:
        return random_matrix(
            np.random.default_rng([self.seed, which]), (*self.stack, rows, columns), self.dtypes[which]
        )

    def positive(self, order: int, which: int = 0) -> Array:
        generator = np.random.default_rng([self.seed, which])
        return positive_definite(generator, (*self.stack, order, order), self.dtypes[which])

    def sides(self, rows: int, columns: int | None) -> Array:
        """With no columns, a vector."""
        return (
            self.matrix(rows, columns or 1, 1).reshape(-1)[:rows] if columns is None else self.matrix(rows, columns, 1)
        )

    def call(self, function: Callable[..., Any], *arrays: Array, **keywords: Any) -> Any:
        """Calls with tiles so small that the matrices have several, and checks that the arguments are left alone."""
        given_arrays = [LAYOUTS[layout](array.copy()) for array, layout in zip(arrays, self.layouts, strict=False)]
        choose: Any = _native.choose_layout
        with mock.patch.object(_native, "choose_layout", lambda *given: choose(*given[:-1], self.tile)):
            result = function(*given_arrays, **keywords)
        for after, before in zip(given_arrays, arrays, strict=True):
            assert_array_equal(after, before)
        return result


def pair(strategy: st.SearchStrategy[Any]) -> st.SearchStrategy[list[Any]]:
    return st.lists(strategy, min_size=2, max_size=2)


def cases(stacks: tuple[tuple[int, ...], ...] = ((), (), (2,), (2, 1))) -> st.SearchStrategy[Case]:
    layouts = pair(st.integers(0, len(LAYOUTS) - 1))
    return st.builds(
        Case, st.integers(0, 999), st.integers(2, 13), st.sampled_from(stacks), pair(st.sampled_from("dfDFl")), layouts
    )


def spoiled(a: Array, lower: bool) -> Array:
    """Has only that triangle of the array."""
    triangle = np.tri(a.shape[-1], dtype=bool)
    return np.where(triangle if lower else triangle.T, a, 77 if a.dtype.kind == "i" else np.nan).astype(a.dtype)


@given(cases(), st.none() | sizes, sizes, st.none() | sizes)
def test_matmul(case: Case, rows: int | None, inner: int, columns: int | None) -> None:
    a = case.matrix(rows, inner) if rows else case.matrix(1, inner).reshape(-1)[:inner]
    b = case.sides(inner, columns)
    product, expected = case.call(linalg.matmul, a, b), a @ b
    assert type(product) is type(expected)
    np.testing.assert_allclose(
        product, expected, rtol=1e-5, atol=1e-3 if expected.dtype.char in "fF" else 0, strict=True
    )


@given(cases(), sizes, st.booleans())
def test_cholesky(case: Case, order: int, upper: bool) -> None:
    a = case.positive(order)
    assert_close(case.call(linalg.cholesky, spoiled(a, not upper), upper=upper), np.linalg.cholesky(a, upper=upper))


@given(cases(), sizes, st.none() | sizes, st.sampled_from(["gen", "pos", "her", "sym"]), st.booleans(), st.booleans())
def test_solve(case: Case, order: int, columns: int | None, structure: str, lower: bool, transposed: bool) -> None:
    a, b = case.matrix(order, order) if structure == "gen" else case.positive(order), case.sides(order, columns)
    if structure == "sym":
        a = np.tril(a) + np.tril(a, -1).mT
    stored = a if structure == "gen" else spoiled(a, lower)
    x = case.call(linalg.solve, stored, b, lower=lower, assume_a=structure, transposed=transposed)
    assert_close(x, np.linalg.solve(a.mT if transposed else a, b))


@given(cases(), sizes, st.none() | sizes, st.sampled_from([0, 1, 2, "N", "T", "C"]), st.booleans(), st.booleans())
def test_solve_triangular(case: Case, order: int, columns: int | None, trans: Any, lower: bool, unit: bool) -> None:
    a, b = case.positive(order), case.sides(order, columns)
    if unit and a.dtype.kind != "i":
        a /= np.abs(a).max()
    triangle = np.tril(a) if lower else np.triu(a)
    if unit:
        triangle[..., range(order), range(order)] = 1
    used = triangle if trans in (0, "N") else triangle.mT if trans in (1, "T") else triangle.conj().mT
    x = case.call(linalg.solve_triangular, spoiled(a, lower), b, trans=trans, lower=lower, unit_diagonal=unit)
    assert_close(x, np.linalg.solve(used, b))


@given(cases(((),)), sizes, sizes, st.none() | sizes)
def test_lstsq(case: Case, rows: int, columns: int, sides: int | None) -> None:
    a, b = case.matrix(rows, columns), case.sides(rows, sides)
    x, residuals, rank, singular_values = case.call(linalg.lstsq, a, b)
    expected = np.linalg.lstsq(a, b)
    assert_close(x, expected[0])
    np.testing.assert_allclose(residuals, expected[1], rtol=1e-4, atol=1e-4, strict=True)
    assert (rank, singular_values) == (expected[2], None)


@given(cases(), sizes, sizes, st.sampled_from(["reduced", "complete"]))
def test_qr(case: Case, rows: int, columns: int, mode: Any) -> None:
    a = case.matrix(rows, columns)
    (q, r), expected = case.call(linalg.qr, a, mode=mode), np.linalg.qr(a, mode)
    assert (q.shape, r.shape) == (expected.Q.shape, expected.R.shape)
    assert_close(q @ r, a.astype(expected.R.dtype))
    assert_close(q.conj().mT @ q, expected.Q.conj().mT @ expected.Q)
    assert_array_equal(r, np.triu(r))
    assert_close(case.call(linalg.qr, a, mode="r"), r[..., : min(rows, columns), :])


@given(cases(), sizes)
def test_inv_and_slogdet(case: Case, order: int) -> None:
    a = case.matrix(order, order)
    assert_close(case.call(linalg.inv, a), np.linalg.inv(a))
    result, expected = case.call(linalg.slogdet, a), np.linalg.slogdet(a)
    assert_close(result.sign, expected.sign)
    np.testing.assert_allclose(result.logabsdet, expected.logabsdet, atol=1e-5, rtol=1e-6, strict=True)


@given(cases(((),)), sizes, sizes, st.sampled_from([None, "fro", 1, np.inf, 2, -1]), st.booleans())
def test_norm(case: Case, rows: int, columns: int, order: Any, keepdims: Any) -> None:
    a = case.matrix(rows, columns)
    assert_close(case.call(linalg.norm, a, ord=order, keepdims=keepdims), np.linalg.norm(a, order, keepdims=keepdims))


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e-141, 1e160, 1e300, 1e300j])
def test_the_frobenius_norm_neither_underflows_nor_overflows(scale: complex) -> None:
    a = random_matrix(np.random.default_rng(1), (21, 13))
    assert_close(linalg.norm(a * scale) / abs(scale), np.linalg.norm(a))


@given(cases(), sizes, st.booleans())
def test_eigh(case: Case, order: int, lower: bool) -> None:
    a, triangle = case.positive(order), "L" if lower else "U"
    values, vectors = case.call(lambda stored: linalg.eigh(stored, triangle), spoiled(a, lower))
    expected = np.linalg.eigh(a)
    assert_close(values, expected.eigenvalues)
    assert_close((vectors * values[..., None, :]) @ vectors.conj().mT, a.astype(expected.eigenvectors.dtype))
    assert_close(vectors.conj().mT @ vectors, expected.eigenvectors.conj().mT @ expected.eigenvectors)
    assert_close(case.call(linalg.eigh, spoiled(a, lower), lower=lower, eigvals_only=True), expected.eigenvalues)


@given(cases(), sizes, st.booleans(), st.integers(1, 3))
def test_generalised_eigh(case: Case, order: int, lower: bool, kind: int) -> None:
    a, b = case.positive(order), case.positive(order, 1)
    stored, first = (spoiled(a, lower), spoiled(b, lower)), order // 2
    values, vectors = case.call(linalg.eigh, *stored, lower=lower, type=kind, subset_by_index=(first, order - 1))
    dtype = np.linalg.solve(a, b).dtype
    a, b = a.astype(dtype), b.astype(dtype)
    standard = [np.linalg.solve(b, a), a @ b, b @ a][kind - 1]
    expected = np.sort(np.linalg.eigvals(standard).real)
    assert_close(values, expected[..., first:])
    assert_close(standard @ vectors, vectors * values[..., None, :])
    metric = np.linalg.inv(b) if kind == 3 else b
    identity = np.broadcast_to(np.eye(order - first, dtype=dtype), (*case.stack, order - first, order - first))
    assert_close(vectors.conj().mT @ metric @ vectors, identity)
    assert_close(case.call(linalg.eigh, *stored, lower=lower, type=kind, eigvals_only=True), expected)


def test_a_matrix_of_several_default_tiles() -> None:
    generator = np.random.default_rng(1)
    a, b = positive_definite(generator, (700, 700)), generator.random(700)
    assert_close(linalg.cholesky(a), np.linalg.cholesky(a))
    for structure in "pos", None:
        assert_close(linalg.solve(a, b, assume_a=structure), np.linalg.solve(a, b))


@pytest.mark.parametrize("shape", [(0, 0), (0, 2, 2), (2, 0, 0)])
@pytest.mark.parametrize("name", ["cholesky", "inv", "slogdet", "qr", "solve", "matmul"])
def test_empty_arrays(name: str, shape: tuple[int, ...]) -> None:
    arguments = [np.ones(shape, "f")] * (2 if name in ("solve", "matmul") else 1)
    assert_array_equal(getattr(linalg, name)(*arguments), getattr(np.linalg, name)(*arguments), strict=True)


def test_the_determinant_of_a_singular_matrix_is_zero() -> None:
    assert_array_equal(linalg.slogdet([np.ones((3, 3)), np.eye(3)]), [[0, 1], [-np.inf, 0]])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: linalg.cholesky([[1, 2], [2, 1]]), linalg.LinAlgError, "positive definite"),
        (lambda: linalg.solve([[1, 2], [2, 1]], [1, 1], assume_a="pos"), linalg.LinAlgError, "positive definite"),
        (lambda: linalg.solve(np.ones((2, 2)), [1, 1]), linalg.LinAlgError, "singular"),
        (lambda: linalg.inv(np.zeros((2, 2))), linalg.LinAlgError, "singular"),
        (lambda: linalg.solve_triangular([[1, 1], [0, 0]], [1, 1]), linalg.LinAlgError, "singular"),
        (lambda: linalg.lstsq(np.ones((3, 2)), np.ones(3)), linalg.LinAlgError, "rank"),
        (lambda: linalg.eigh(np.eye(2), -np.eye(2)), linalg.LinAlgError, "positive definite"),
        (lambda: linalg.eigh([[np.inf]]), ValueError, "infs or NaNs"),
        (lambda: linalg.eigh(np.broadcast_to(1.0, (10**6, 10**6))), ValueError, "at most 32766"),
        (lambda: linalg.eigh(np.eye(2), np.eye(3)), ValueError, "do not match"),
        (lambda: linalg.eigh(np.eye(2), subset_by_index=(1, 2)), ValueError, "subset_by_index"),
        (lambda: linalg.inv(np.ones((2, 3))), linalg.LinAlgError, "square"),
        (lambda: linalg.qr(np.ones(3)), linalg.LinAlgError, "two-dimensional"),
        (lambda: linalg.solve(np.eye(2), [1, np.nan]), ValueError, "infs or NaNs"),
        (lambda: linalg.solve(np.eye(2), np.ones(3)), ValueError, "do not match"),
        (lambda: linalg.solve(np.eye(2), np.ones(2), assume_a="odd"), ValueError, "structure"),
        (lambda: linalg.matmul(np.eye(2), np.eye(3)), ValueError, "cannot multiply"),
        (lambda: linalg.inv(np.eye(2, dtype="f2")), TypeError, "unsupported"),
    ],
)
def test_a_bad_argument_raises_and_spoils_no_later_call(call: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        call()
    assert_array_equal(linalg.inv(np.eye(2)), np.eye(2))


@pytest.mark.parametrize("entry", [1, 0, np.nan])
def test_a_call_keeps_no_array(entry: float) -> None:
    a = np.full((1, 1), entry, float)
    alive = weakref.ref(a)
    with contextlib.suppress(ValueError):
        linalg.solve(a, a)
    del a
    assert alive() is None


def test_threads_and_tasks_call_at_once() -> None:
    inverses: dict[int, Any] = {}

    def invert(number: int) -> None:
        for _ in range(10):
            with contextlib.suppress(linalg.LinAlgError):
                inverses[number] = linalg.inv(number * np.eye(3))[0, 0]

    threads = [threading.Thread(target=invert, args=[number]) for number in (0, 1)]
    with orrery.Runtime(local=True, cpus=2) as rt:
        for thread, number in zip(threads, (2, 4), strict=True):
            thread.start()
            rt.submit(orrery.codelet()(invert)(number))
    for thread in threads:
        thread.join()
    assert inverses == {1: 1, 2: 0.5, 4: 0.25}

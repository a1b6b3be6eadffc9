"""Tiled matrices, their files, and checkpoints."""

import gc
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import Array, assert_close, positive_definite, random_matrix, seeds

import orrery
from orrery import In, InOut, Reduce, Runtime, TiledMatrix, linalg

pytestmark = pytest.mark.ranks


def random_view(rt: Runtime, generator: np.random.Generator, array: Array) -> TiledMatrix:
    """Has the array's entries, as a block or the transpose of a block of a larger matrix."""
    is_transposed, (top, left, tile) = generator.random() < 0.5, generator.integers((0, 0, 3), (4, 4, 9))
    stored = np.pad(array.T if is_transposed else array, [(top, 1), (left, 2)], constant_values=9)
    block = orrery.tiled(rt, stored, tile=tile)[top:-1, left:-2]
    return block.T if is_transposed else block


@pytest.mark.parametrize("seed", seeds(4))
def test_the_linear_algebra_takes_any_views(rt: Runtime, seed: int) -> None:
    generator = np.random.default_rng(seed)
    n, k = generator.integers(1, 14, 2)
    dtype, other = "dfDF"[seed % 4], generator.choice(list("dfDF"))
    a, b = positive_definite(generator, (n, n), dtype), random_matrix(generator, (n, k), other)
    A, B = random_view(rt, generator, a), random_view(rt, generator, b)
    q, r = linalg.qr(B)
    values, vectors = linalg.eigh(A)
    results = [
        (A @ B, a @ b),
        (B.T @ A, b.T @ a),
        (linalg.cholesky(A), np.linalg.cholesky(a)),
        (linalg.solve(A, B), np.linalg.solve(a, b)),
        (linalg.solve(A, B, assume_a="pos"), np.linalg.solve(a, b)),
        (linalg.solve_triangular(A, B), np.linalg.solve(np.triu(a), b)),
        (linalg.lstsq(B, A)[0], np.linalg.lstsq(b, a)[0]),
        (linalg.inv(A), np.linalg.inv(a)),
        (q @ r, b),
        (B.copy(), b),
        (A @ vectors, np.asarray(vectors) * values),
    ]
    for result, expected in results:
        assert isinstance(result, TiledMatrix)
        assert_close(result, expected)
    # Matrices become garbage on one rank long before they do on the others.
    if rt.rank == seed % rt.ranks:
        results.clear()
        gc.collect(1)
    for array, expected in (A @ b[:, 0], a @ b[:, 0]), (b.T @ A, b.T @ a), (linalg.solve(a, B), np.linalg.solve(a, b)):
        assert isinstance(array, np.ndarray)
        assert_close(array, expected)
    assert linalg.eigh(A, subset_by_index=(0, 0)).eigenvectors.tiles[1] == 1
    assert_close(values, np.linalg.eigvalsh(a))
    assert_close(linalg.eigh(A, 2 * a, eigvals_only=True), np.full_like(values, 0.5))
    assert_close(linalg.slogdet(A).logabsdet, np.linalg.slogdet(a).logabsdet)
    assert_close(linalg.norm(B, 1), np.linalg.norm(b, 1))
    assert_array_equal(A, a)


def test_an_array_may_differ_between_ranks_only_by_rounding(rt: Runtime) -> None:
    if rt.ranks == 1:
        pytest.skip("it needs several ranks")
    A = orrery.tiled(rt, np.eye(5) * (1 + 1e-15 * rt.rank), tile=2)
    with pytest.raises(ValueError, match="differs between the ranks"):
        linalg.solve(A, np.random.default_rng(rt.rank).random(5))
    assert_close(linalg.solve(A, np.ones(5)), np.ones(5))


def test_tiles_are_operands_of_tasks(rt: Runtime) -> None:
    A = orrery.fromfunction(rt, lambda i, j: 10 * i + j, (7, 5), dtype="F", tile=3)
    assert (A.tiles, A.tile(2, 1).shape) == ((3, 2), (1, 2))
    total = rt.create((), "F", owner=0)
    negate = orrery.codelet(InOut)(lambda tile: np.negative(tile, out=tile))
    add_up = orrery.codelet(In, Reduce)(lambda tile, into: np.add(into, tile.sum(), out=into))
    rt.submit(negate(A.tile(1, 0)))
    for i, j in np.ndindex(A.tiles):
        rt.submit(add_up(A.tile(i, j), total))
    rt.submit(add_up(A.tile(2, 1), A.tile(0, 1)))
    expected = np.fromfunction(lambda i, j: 10 * i + j, (7, 5), dtype="F")
    expected[3:6, :3] *= -1
    assert rt.get(total) == expected.sum()
    expected[:3, 3:] += expected[6:, 3:].sum()
    assert_array_equal(rt.get(A.tile(1, 0)), expected[3:6, :3])
    assert_array_equal(A, expected, strict=True)


def test_numerical_failures_are_raised_on_every_rank(rt: Runtime) -> None:
    ones = orrery.tiled(rt, np.ones((6, 6)), tile=2)
    with pytest.raises(np.linalg.LinAlgError, match="positive definite"):
        linalg.cholesky(ones)
    assert linalg.slogdet(ones) == (0, -np.inf)
    rt.submit(orrery.codelet()(np.linalg.inv)(np.zeros((1, 1))))
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        linalg.slogdet(ones)
    with pytest.raises(ZeroDivisionError):
        orrery.fromfunction(rt, lambda i, j: 1 / int(i[0, 0]), (4, 4), tile=2)
    assert linalg.norm(ones) == 6


@pytest.mark.parametrize("dtype", ["f", "d", "F", "D", "i"])
def test_files_are_numpys(rt: Runtime, folder: Path, dtype: str) -> None:
    a = random_matrix(np.random.default_rng(1), (7, 5), dtype)
    if rt.rank == 0:
        np.save(folder / "a.npy", a)
    rt.wait()
    A = orrery.load(rt, folder / "a.npy", tile=3)
    orrery.save(folder / "b.npy", A[1:].T)
    assert_array_equal(np.load(folder / "b.npy"), a[1:].T.astype("d" if dtype == "i" else dtype), strict=True)
    assert orrery.load(rt, folder / "a.npy", dtype=complex).dtype == complex


def test_misuse_of_a_matrix_is_refused(rt: Runtime, folder: Path) -> None:
    A: Any = orrery.tiled(rt, np.eye(4), tile=2)
    with Runtime(local=True, cpus=1) as closed:
        other = orrery.tiled(closed, np.eye(4))
    refusals: list[tuple[Any, type[Exception], str]] = [
        (lambda: A[0], IndexError, "slices"),
        (lambda: A[::2], IndexError, "step of 1"),
        (lambda: A[:, 4:], IndexError, "empty"),
        (lambda: A.tile(2, 0), IndexError, "no tile"),
        (lambda: A.T.tile(0, 0), ValueError, "view"),
        (lambda: A.tile(0, 0).split(2), orrery.UsageError, "cannot be split"),
        (lambda: A @ other, orrery.UsageError, "different runtimes"),
        (lambda: np.asarray(other), orrery.UsageError, "closed"),
        (lambda: linalg.norm(A, 2), ValueError, "tiled matrix"),
        (lambda: orrery.tiled(rt, np.ones(3)), ValueError, "two axes"),
        (lambda: orrery.tiled(rt, np.eye(3), tile=0), ValueError, "at least 1"),
        (lambda: orrery.load(rt, folder / "absent\udc80.npy"), orrery.InputError, "absent"),
    ]
    for call, error, message in refusals:
        with pytest.raises(error, match=message):
            call()
    assert_array_equal(A, np.eye(4))


def test_a_checkpoint_is_restored_into_other_parts(rt: Runtime, folder: Path) -> None:
    values = np.arange(48.0).reshape(6, 8)
    saved = rt.create(values.shape, owner=0)
    for part in saved.split((2, 2), halo=1, owners=range(rt.ranks)):
        rows, columns = (slice(cut.offset - cut.before, cut.offset + cut.size + cut.after) for cut in part.cuts)
        rt.put(part, values[rows, columns])
    with orrery.Checkpoints(rt, folder, "test") as checkpoints:
        assert checkpoints.restore({"field": saved}) is None
        local = rt.borrow(np.arange(6)[::2])
        checkpoints.save({"field": saved, "A": orrery.tiled(rt, values, tile=3), "local": local}, "step 5")

    array = np.zeros(3, int)
    field, A = rt.create(values.shape, owner=0), orrery.tiled(rt, 0 * values, tile=3)
    parts = field.split(3, axis=1, owners=range(rt.ranks))
    with orrery.Checkpoints(rt, folder, "test") as checkpoints:
        with pytest.raises(orrery.CheckpointError, match="float32"):
            checkpoints.restore({"field": rt.create(values.shape, "f", owner=0)})
        assert checkpoints.restore({"field": field, "A": A, "local": rt.borrow(array[::-1])}) == "step 5"
    assert_array_equal(rt.get(parts[1]), values[:, 3:6])
    assert_array_equal(A, values)
    assert array.tolist() == [4, 2, 0]
    with pytest.raises(orrery.CheckpointError, match="test"):
        orrery.Checkpoints(rt, folder, "another problem")

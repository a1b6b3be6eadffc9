"""What several files of tests use."""

import os
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def seeds(count: int) -> range:
    """The seeds of a random test, which TEST_FIRST_SEED and TEST_SEEDS change as they do for the C++ tests."""
    first = int(os.environ.get("TEST_FIRST_SEED", "1"))
    return range(first, first + int(os.environ.get("TEST_SEEDS", count)))


def random_matrix(generator: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = float) -> Array:
    """Its condition number is small, yet LU must pivot."""
    entries: Array = generator.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        entries = entries + 1j * generator.uniform(-1, 1, shape)
    rows, columns = shape[-2:]
    entries = entries + 2 * max(rows, columns) * np.eye(rows, columns)[generator.permutation(rows)]
    return entries.astype(dtype)


def positive_definite(generator: np.random.Generator, shape: tuple[int, ...], dtype: DTypeLike = float) -> Array:
    factor = random_matrix(generator, shape, dtype)
    product: Array = factor @ factor.conj().mT
    # Rounding may have left it a little short of Hermitian.
    return np.asarray((product + product.conj().mT) / 2, dtype)


def assert_close(actual: Any, expected: Any) -> None:
    """Also compares the shapes and the types. The error is relative to the largest entry."""
    actual, expected = np.asarray(actual), np.asarray(expected)
    tolerance = 500 * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)

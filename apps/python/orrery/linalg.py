"""Dense linear algebra on NumPy arrays and on tiled matrices, with the signatures of NumPy and SciPy.

A call on arrays alone uses this process's cores and GPUs, and is not collective. A call with a `TiledMatrix` uses that
matrix's runtime, and every rank must make it, with equal arrays. Matrices among the results are tiled if all those
among the arguments are, and otherwise every rank gets arrays. No function changes its arguments.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, overload

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._call import Call, matrix_dtype
from ._errors import UsageError, failure_behind
from ._matrix import TiledMatrix

__all__ = [
    "LinAlgError",
    "cholesky",
    "eigh",
    "inv",
    "lstsq",
    "matmul",
    "norm",
    "qr",
    "slogdet",
    "solve",
    "solve_triangular",
]

Operand = NDArray[Any] | TiledMatrix


class EighResult(NamedTuple):
    eigenvalues: NDArray[Any]
    eigenvectors: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


@overload
def matmul(x1: TiledMatrix, x2: TiledMatrix, /) -> TiledMatrix: ...
@overload
def matmul(x1: ArrayLike, x2: ArrayLike, /) -> NDArray[Any]: ...
def matmul(x1: ArrayLike, x2: ArrayLike, /) -> Any:
    """Returns the matrix product. Products of integers are left to NumPy, which computes them exactly."""
    a, b = _operand(x1), _operand(x2)
    if a.ndim == 0 or b.ndim == 0 or a.shape[-1] != b.shape[-min(b.ndim, 2)]:
        raise ValueError(f"matmul cannot multiply the shapes {a.shape} and {b.shape}")
    dtype = np.result_type(a.dtype, b.dtype)
    if a.size == 0 or b.size == 0 or dtype.char not in "fdFD":
        return np.matmul(np.asarray(a), np.asarray(b))

    def multiply(left: Operand, right: Operand) -> Any:
        shape = left.shape[0], right.shape[1]
        with _Routine(_native.GEMM, left, right, dtype=dtype, shape=shape) as call:
            product = call.new(shape)
            _native.gemm(call.native, 1, call.read(left), call.read(right), 0, product)
            return call.result(product)

    product = _stacked(multiply, np.asarray(a)[None] if a.ndim == 1 else a, _columns(b))
    if a.ndim > 1 and b.ndim > 1:
        return product
    return product[..., 0 if a.ndim == 1 else slice(None), 0 if b.ndim == 1 else slice(None)][()]


@overload
def cholesky(a: TiledMatrix, /, *, upper: bool = ..., lower: bool = ...) -> TiledMatrix: ...
@overload
def cholesky(a: ArrayLike, /, *, upper: bool = ..., lower: bool = ...) -> NDArray[Any]: ...
def cholesky(a: ArrayLike, /, *, upper: bool = False, lower: bool = True) -> Any:
    """Returns the lower triangular L with `a = L @ L.conj().T`, as NumPy does. It reads only that triangle of `a`.

    With `upper=True`, or SciPy's `lower=False`, it reads the upper triangle and returns the adjoint of L.

    Raises:
        LinAlgError: If `a` is not positive definite.
    """
    matrices = _square(a)
    if matrices.size == 0:
        return np.linalg.cholesky(matrices)
    triangle = _native.Matrix.upper if upper or not lower else _native.Matrix.lower

    def factor(matrix: Operand) -> Any:
        with _Routine(_native.CHOLESKY, matrix) as call:
            work = call.copy(triangle(call.read(matrix)))
            _native.cholesky(call.native, triangle(work), None)
            return call.result(work)

    return _stacked(factor, matrices)


_STRUCTURES = {
    None: "gen",
    "general": "gen",
    "symmetric": "sym",
    "hermitian": "her",
    "positive definite": "pos",
    # LU serves these too.
    "banded": "gen",
    "tridiagonal": "gen",
    "diagonal": "gen",
} | {name: name for name in ("gen", "sym", "her", "pos", "lower triangular", "upper triangular")}


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Any:
    """Returns the x with `a @ x = b`, by LU with partial pivoting, or for `assume_a="pos"` by Cholesky.

    Args:
        a: A square matrix.
        b: A vector, or a matrix of right-hand sides.
        lower: For "pos", "sym" and "her": whether to read the lower triangle of `a` instead of the upper one.
        overwrite_a: It has no effect.
        overwrite_b: It has no effect.
        check_finite: Whether to raise ValueError if an entry that is read is infinite or NaN.
        assume_a: "gen", "pos", "sym", "her", or one of SciPy's longer names.
        transposed: Whether to solve `a.T @ x = b` instead.

    Raises:
        LinAlgError: If a pivot is exactly zero, or for "pos" if `a` is not positive definite.
    """
    if assume_a not in _STRUCTURES:
        raise ValueError(f"{assume_a!r} is not a recognized matrix structure")
    structure = _STRUCTURES[assume_a]
    if structure.endswith("triangular"):
        return solve_triangular(a, b, int(transposed), structure.startswith("lower"), check_finite=check_finite)

    def view(matrix: _native.Matrix) -> _native.Matrix:
        if structure != "gen":
            triangle = matrix.lower() if lower else matrix.upper()
            matrix = triangle.symmetric() if structure == "sym" else triangle.hermitian()
        return matrix.transposed() if transposed else matrix

    def solve_in_place(call: _Routine, matrix: _native.Matrix, x: _native.Matrix) -> None:
        if structure == "pos":
            factor = call.new(matrix.shape()).lower()
            _native.copy(call.native, matrix, factor)
            _native.cholesky(call.native, factor, x)
        else:
            _native.lu_solve(call.native, call.copy(matrix), x)

    return _solve(_native.CHOLESKY if structure == "pos" else _native.LU, a, b, view, solve_in_place, check_finite)


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: Literal[0, 1, 2, "N", "T", "C"] | int = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """Returns the x with `a @ x = b`, for the upper or the lower triangle of `a`.

    `trans` may be 1 or "T" for the transpose of that triangle, and 2 or "C" for its adjoint. With `unit_diagonal`, the
    diagonal counts as ones. The other arguments are those of `solve`.

    Raises:
        LinAlgError: If the diagonal has a zero.
    """
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")

    def view(matrix: _native.Matrix) -> _native.Matrix:
        matrix = matrix.lower() if lower else matrix.upper()
        matrix = matrix.unit() if unit_diagonal else matrix
        return matrix if trans in (0, "N") else matrix.transposed() if trans in (1, "T") else matrix.adjoint()

    return _solve(_native.CHOLESKY, a, b, view, lambda call, m, x: _native.trsm(call.native, m, x), check_finite)


def lstsq(a: ArrayLike, b: ArrayLike, rcond: None = None) -> tuple[Any, NDArray[Any], int, None]:
    """Finds the x that minimises the norm of `a @ x - b`, or for a wide `a` the solution of least norm, by QR.

    Returns:
        x, the squared residual of each column if `a` is tall, the rank, and None in place of the singular values.

    Raises:
        LinAlgError: If `a` does not have full rank, up to rounding.
    """
    matrix, sides = _matrices(a), _operand(b)
    if rcond is not None:
        raise ValueError("lstsq computes no singular values, so it takes no rcond")
    if matrix.ndim != 2 or sides.ndim not in (1, 2) or sides.shape[0] != matrix.shape[0]:
        raise LinAlgError(f"lstsq cannot solve for the shapes {matrix.shape} and {sides.shape}")
    if matrix.size == 0 or sides.size == 0:
        x, residuals, rank, _ = np.linalg.lstsq(np.asarray(matrix), np.asarray(sides))
        return x, residuals, int(rank), None
    (rows, columns), right = matrix.shape, _columns(sides)
    with _Routine(_native.QR, matrix, right) as call:
        known, wanted, solution = call.read(matrix), call.read(right), call.new((columns, right.shape[1]))
        _native.least_squares(call.native, call.copy(known), wanted, solution)
        norms = []
        if rows > columns:
            rest = call.copy(wanted)
            _native.gemm(call.native, -1, known, solution, 1, rest)
            norms = [_native.norm(call.native, rest.block(0, j, rows, 1), "F") for j in range(right.shape[1])]
        x = call.result(solution)
    return x[:, 0] if sides.ndim == 1 else x, np.square(norms).astype(call.real), min(rows, columns), None


def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "economic", "full"] = "reduced") -> Any:
    """Returns Q and R with `a = Q @ R`. The signs of R's rows may differ from NumPy's.

    For `a` of m by n and k = min(m, n), Q is m by k in the mode "reduced" or "economic", and m by m in "complete" or
    "full". The mode "r" returns only R, which is k by n.
    """
    if mode not in ("reduced", "complete", "r", "economic", "full"):
        raise ValueError(f"the mode of qr must be 'reduced', 'complete' or 'r', not {mode!r}")
    matrices, is_complete = _matrices(a), mode in ("complete", "full")
    if matrices.size == 0:
        q, r = np.linalg.qr(np.asarray(matrices), "complete" if is_complete else "reduced")
        return r if mode == "r" else QRResult(q, r)
    rows, columns = matrices.shape[-2:]
    inner = rows if is_complete else min(rows, columns)

    def factor(matrix: Operand) -> Any:
        with _Routine(_native.QR, matrix) as call:
            work, q = call.copy(call.read(matrix)), None if mode == "r" else call.new((rows, inner))
            _native.qr(call.native, work, q)
            r = call.result(call.copy(work.block(0, 0, inner, columns).upper()))
            return r if q is None else QRResult(call.result(q), r)

    return _stacked(factor, matrices)


@overload
def inv(a: TiledMatrix) -> TiledMatrix: ...
@overload
def inv(a: ArrayLike) -> NDArray[Any]: ...
def inv(a: ArrayLike) -> Any:
    """Returns the inverse. Raises `LinAlgError` if a pivot is exactly zero."""
    matrices = _square(a)
    if matrices.size == 0:
        return np.linalg.inv(matrices)

    def invert(matrix: Operand) -> Any:
        with _Routine(_native.LU, matrix) as call:
            work = call.copy(call.read(matrix))
            _native.invert(call.native, work)
            return call.result(work)

    return _stacked(invert, matrices)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """Returns the sign of the determinant and the logarithm of its magnitude, which are 0 and -inf if it is zero."""
    matrices = _square(a)
    if matrices.size == 0:
        return SlogdetResult(*np.linalg.slogdet(matrices))

    def measure(matrix: Operand) -> SlogdetResult:
        call = _Routine(_native.LU, matrix)
        try:
            with call:
                sign, magnitude = _native.log_determinant(call.native, call.copy(call.read(matrix)))
        except LinAlgError as error:
            # The wait may also report one of the program's own tasks.
            if (failure := failure_behind(error)) is None or "getrf" not in failure.codelet:
                raise
            sign, magnitude = 0j, -np.inf
        return SlogdetResult(call.dtype.type(sign if call.dtype.kind == "c" else sign.real), call.real.type(magnitude))

    return SlogdetResult(*_stacked(measure, matrices))


def norm(x: ArrayLike, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    """Returns the Frobenius norm of a matrix, or its norm of the order 1 or inf.

    The norms of vectors, along an axis or of another order are left to NumPy, so a tiled matrix does not have them.
    """
    matrix = _operand(x)
    which = {None: "F", "fro": "F", 1: "1", np.inf: "I"}.get(ord)
    is_ours = matrix.ndim == 2 and matrix.size != 0 and (matrix.dtype.kind in "biu" or matrix.dtype.char in "fdFD")
    if which is None or axis is not None or not is_ours:
        if isinstance(matrix, TiledMatrix):
            raise ValueError("the norm of a tiled matrix takes no axis, and an ord of None, 'fro', 1 or inf")
        return np.linalg.norm(matrix, ord, axis, keepdims)
    with _Routine(_native.ANY, matrix) as call:
        value = call.real.type(_native.norm(call.native, call.read(matrix), which))
    return np.full((1, 1), value) if keepdims else value


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    UPLO: str | None = None,
) -> Any:
    """Returns the eigenvalues of a Hermitian matrix in ascending order, and its eigenvectors as columns.

    The eigenvalues are always an array. Most of the work is one task, which is not distributed.

    Args:
        a: The matrix.
        b: A positive definite matrix for a generalised problem, or NumPy's `UPLO`.
        lower: Whether to read the lower triangles instead of the upper ones.
        eigvals_only: Whether to return the eigenvalues alone.
        overwrite_a: It has no effect.
        overwrite_b: It has no effect.
        type: 1 solves `a @ x = w * b @ x`, 2 solves `a @ b @ x = w * x`, and 3 solves `b @ a @ x = w * x`.
        check_finite: It has no effect: an infinite or NaN entry in the triangle always raises ValueError.
        subset_by_index: The first and the last eigenvalue to return, counting from 0. All are still computed.
        UPLO: "L" or "U", in place of `lower`.

    Raises:
        LinAlgError: If `b` is not positive definite.
    """
    if isinstance(b, str):
        b, UPLO = None, b
    if UPLO not in (None, "L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {UPLO!r}")
    if type not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, not {type!r}")
    operands = [_square(a)] if b is None else [_square(a), _square(b)]
    order = operands[0].shape[-1]
    if operands[-1].shape[-1] != order:
        raise ValueError(f"the shapes {operands[0].shape} and {operands[-1].shape} of a and b do not match")
    if order > _native.LARGEST_EIGH_ORDER:
        raise ValueError(f"the order of an eigenproblem must be at most {_native.LARGEST_EIGH_ORDER}, not {order}")
    first, last = (0, order - 1) if subset_by_index is None else subset_by_index
    if subset_by_index is not None and not 0 <= first <= last < order:
        raise ValueError(f"subset_by_index must be two ascending indexes below {order}, not {subset_by_index!r}")
    is_lower = lower if UPLO is None else UPLO.upper() == "L"

    def decompose(*given: Operand) -> Any:
        with _Routine(_native.CHOLESKY, *given) as call:
            views = [(view.lower() if is_lower else view.upper()).hermitian() for view in map(call.read, given)]
            call.require_finite(*views)
            factor = None if b is None else call.copy(views[1]).lower()
            z = None if eigvals_only else call.new((order, order))
            values = np.array(_native.eigh(call.native, views[0], factor, z, type), call.real)
            return values if z is None else EighResult(values, call.result(z))

    if any(operand.size == 0 for operand in operands):
        shape = np.broadcast_shapes(*(operand.shape for operand in operands))
        empty = np.linalg.eigh(np.empty(shape, _common_dtype(*operands)))
        result = empty.eigenvalues if eigvals_only else EighResult(*empty)
    else:
        result = _stacked(decompose, *operands)
    if subset_by_index is None:
        return result
    wanted = slice(first, last + 1)
    if not isinstance(result, EighResult):
        return result[..., wanted]
    values, vectors = result
    return EighResult(values[..., wanted], vectors[:, wanted].copy() if vectors.ndim == 2 else vectors[..., wanted])


class _Routine(Call):
    """A call whose runtime, type and tiles follow from its arguments. The first of them gives the default `shape`."""

    def __init__(
        self, algorithm: int, *operands: Operand, dtype: np.dtype[Any] | None = None, shape: Any = None
    ) -> None:
        tiled = [operand for operand in operands if isinstance(operand, TiledMatrix)]
        if any(matrix.runtime is not tiled[0].runtime for matrix in tiled):
            raise UsageError("the matrices belong to different runtimes")
        dtype = np.dtype((dtype or _common_dtype(*operands)).char)
        super().__init__(tiled[0].runtime if tiled else None, dtype, tiled[0]._view.layout() if tiled else None)
        self.real: np.dtype[Any] = np.dtype(dtype.char.lower())
        self._is_all_tiled = len(tiled) == len(operands)
        self.choose_tiles(algorithm, shape or operands[0].shape)

    def read(self, operand: Operand) -> _native.Matrix:
        return self.view(operand._view if isinstance(operand, TiledMatrix) else operand)

    def result(self, matrix: _native.Matrix) -> Any:
        return TiledMatrix(self.runtime, matrix) if self._is_all_tiled else self.array(matrix)

    def require_finite(self, *matrices: _native.Matrix) -> None:
        if not all(np.isfinite(_native.norm(self.native, matrix, "M")) for matrix in matrices):
            raise ValueError("array must not contain infs or NaNs")


def _solve(
    algorithm: int,
    a: ArrayLike,
    b: ArrayLike,
    view: Callable[[_native.Matrix], _native.Matrix],
    solve_in_place: Callable[[_Routine, _native.Matrix, _native.Matrix], None],
    check_finite: bool,
) -> Any:
    matrices, sides = _square(a), _operand(b)
    if sides.ndim == 0 or sides.shape[-min(sides.ndim, 2)] != matrices.shape[-1]:
        raise ValueError(f"the shapes {matrices.shape} and {sides.shape} of a and b do not match")
    right = _columns(sides)

    def solve_one(matrix: Operand, columns: Operand) -> Any:
        with _Routine(algorithm, matrix, columns) as call:
            known, wanted = view(call.read(matrix)), call.read(columns)
            if check_finite:
                call.require_finite(known, wanted)
            x = call.copy(wanted)
            solve_in_place(call, known, x)
            return call.result(x)

    if matrices.size == 0 or right.size == 0:
        stack = np.broadcast_shapes(matrices.shape[:-2], right.shape[:-2])
        x = np.empty(stack + right.shape[-2:], _common_dtype(matrices, right))
    else:
        x = _stacked(solve_one, matrices, right)
    return x[..., 0] if sides.ndim == 1 else x


def _operand(a: ArrayLike) -> Operand:
    return a if isinstance(a, TiledMatrix) else np.asarray(a)


def _matrices(a: ArrayLike) -> Operand:
    operand = _operand(a)
    if operand.ndim < 2:
        raise LinAlgError(f"{operand.ndim}-dimensional array given. Array must be at least two-dimensional")
    return operand


def _square(a: ArrayLike) -> Operand:
    operand = _matrices(a)
    if operand.shape[-2] != operand.shape[-1]:
        raise LinAlgError(f"a square matrix is needed, not the shape {operand.shape}")
    return operand


def _columns(b: Operand) -> Operand:
    return np.asarray(b)[:, None] if b.ndim == 1 else b


def _common_dtype(*operands: Operand) -> np.dtype[Any]:
    return np.result_type(*(matrix_dtype(operand.dtype) for operand in operands))


def _stacked(function: Callable[..., Any], *operands: Operand) -> Any:
    """Applies the function to each matrix of stacks that broadcast together, and stacks each of its results."""
    if all(operand.ndim == 2 for operand in operands):
        return function(*operands)
    stack = np.broadcast_shapes(*(operand.shape[:-2] for operand in operands))
    stacks = [one if one.ndim == 2 else np.broadcast_to(one, stack + one.shape[-2:]) for one in operands]
    results = [
        function(*(one if one.ndim == 2 else np.asarray(one)[index] for one in stacks)) for index in np.ndindex(stack)
    ]

    def joined(parts: Any) -> NDArray[Any]:
        return np.stack(parts).reshape(stack + np.shape(parts[0]))

    if isinstance(results[0], tuple):
        return type(results[0])(*map(joined, zip(*results, strict=True)))
    return joined(results)

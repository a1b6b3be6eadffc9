// Products are CLBlast's. The solves and the factorisation halve their triangle until it is narrow, so that
// nearly all their work is products too. CLBlast's own trsm waits on the host after every 16 columns, which
// would hold up the device's copies and other tasks, and it takes a second copy of the tile.

#include <clblast.h>
#include <fmt/format.h>

#include "kernels/kernels.hpp"
#include "kernels/solve.hpp"

namespace orrery::linalg {
namespace {

constexpr std::int64_t narrow = 32;

constexpr const char* narrow_kernels = R"(
// Each work-item solves t x = b in place for one vector, where t is lower triangular, of order n.
__kernel void substitute(__global const T* t, long t_first, long t_down, long t_across,
                         __global T* b, long b_first, long b_along, long b_between, int n, long vectors) {
  const long vector = get_global_id(0);
  if (vector >= vectors) return;
  t += t_first;
  b += b_first + vector * b_between;
  T x[NARROW];
  for (int i = 0; i < n; ++i) {
    T rest = b[i * b_along];
    for (int j = 0; j < i; ++j) rest -= t[i * t_down + j * t_across] * x[j];
    b[i * b_along] = x[i] = rest / t[i * (t_down + t_across)];
  }
}

// One work-group, with a work-item for each row. The first pivot that is not positive goes to the status word.
__kernel void factor(__global T* a, long a_first, long ld, int n, __global int* status, long word, int rows_above) {
  __local T l[NARROW][NARROW];  // By columns.
  __local T pivot;
  const int i = get_local_id(0);
  a += a_first;
  for (int j = 0; j < n; ++j) {
    const bool is_inside = j <= i && i < n;
    T rest = is_inside ? a[i + j * ld] : 0;
    for (int k = 0; k < j; ++k) rest -= l[k][i] * l[k][j];
    if (i == j) {
      pivot = sqrt(rest);
      if (!(rest > 0) && status[word] == 0) status[word] = rows_above + j + 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    l[j][i] = i == j ? pivot : rest / pivot;
    if (is_inside) a[i + j * ld] = l[j][i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
})";

template <class T>
OpenClKernel narrow_kernel(OpenClContext& context, const char* name) {
  static const std::string options = fmt::format("-DT={} -DNARROW={}", routine<T>("float", "double"), narrow);
  return context.kernel(narrow_kernels, name, options);
}

/// CLBlast's programs would keep the device's context, and its memory, after the runtime has ended.
struct ProgramCache {
  ProgramCache() = default;
  ProgramCache(const ProgramCache&) = delete;
  ProgramCache& operator=(const ProgramCache&) = delete;
  ~ProgramCache() { clblast::ClearCache(); }
};

cl_command_queue blas_queue(OpenClContext& context) {
  context.per_device<ProgramCache>();
  return context.queue();
}

void check(clblast::StatusCode status, const char* call) {
  if (status == clblast::StatusCode::kSuccess) return;
  throw Error{fmt::format("CLBlast's {} failed with status {}", call, static_cast<int>(status))};
}

clblast::Transpose to_clblast(Op op) {
  return op == Op::none ? clblast::Transpose::kNo : clblast::Transpose::kYes;
}

/// With the offset in elements.
template <class T>
std::pair<cl_mem, std::size_t> locate(OpenClContext& context, MatrixView<T> matrix) {
  const auto [buffer, bytes] = context.locate(matrix.data);
  return {buffer, bytes / sizeof(T)};
}

/// The sizes of two halves, of which the first is a whole number of narrow blocks.
std::pair<std::int64_t, std::int64_t> halve(std::int64_t n) {
  const std::int64_t first = (n / 2 + narrow - 1) / narrow * narrow;
  return {first, n - first};
}

/// x = op(l)^-1 x for a narrow l, and each of `count` vectors. The steps are those `along` one vector and
/// `between` two.
template <class T>
void substitute(OpenClContext& context, MatrixView<const T> l, Op op, T* x, std::int64_t along,
                std::int64_t between, std::int64_t count) {
  const auto launch = [&](const T* t, std::int64_t down, std::int64_t across, T* first, std::int64_t step) {
    narrow_kernel<T>(context, "substitute")
        .launch({(count + narrow - 1) / narrow * narrow}, {narrow}, t, down, across, first, step, between,
                static_cast<int>(l.rows), count);
  };
  if (op == Op::none) return launch(l.data, 1, l.ld, x, along);
  // Read from its last entry backwards, l^T is lower triangular.
  const std::int64_t last = l.rows - 1;
  launch(l.data + last + last * l.ld, -l.ld, -1, x + last * along, -along);
}

template <class T>
void factor(OpenClContext& context, MatrixView<T> a, int* status, std::int64_t rows_above) {
  if (a.rows <= narrow) {
    return narrow_kernel<T>(context, "factor")
        .launch({narrow}, {narrow}, a.data, a.ld, static_cast<int>(a.rows), status,
                static_cast<int>(rows_above));
  }
  const auto [top, bottom] = halve(a.rows);
  const MatrixView<T> a11 = a.block(0, 0, top, top);
  const MatrixView<T> a21 = a.block(top, 0, bottom, top);
  const MatrixView<T> a22 = a.block(top, top, bottom, bottom);
  factor(context, a11, status, rows_above);
  OpenClKernels<T>::trsm_right(context, a11, a21);
  OpenClKernels<T>::syrk(context, a21, a22);
  factor(context, a22, status, rows_above + top);
}

}  // namespace

template <class T>
void OpenClKernels<T>::potrf(OpenClContext& context, View a, std::int64_t rows_above) {
  const auto explain = [rows_above](int minor) { throw_not_positive_definite(rows_above + minor); };
  factor(context, a, context.status_word(explain), 0);
}

template <class T>
void OpenClKernels<T>::trsm_right(OpenClContext& context, ConstView l, View b) {
  const auto solve = [&](ConstView corner, View strip) {
    substitute(context, corner, Op::none, strip.data, strip.ld, 1, strip.rows);
  };
  solve_by_halves(l, b, narrow, solve, [&](ConstView x, ConstView y, View z) {
    gemm(context, -1, x, Op::none, y, Op::transpose, 1, z);
  });
}

template <class T>
void OpenClKernels<T>::trsm_left(OpenClContext& context, ConstView l, Op op, View b) {
  if (l.rows <= narrow) return substitute(context, l, op, b.data, 1, b.ld, b.cols);
  const auto [top, bottom] = halve(l.rows);
  std::pair first{l.block(0, 0, top, top), b.block(0, 0, top, b.cols)};
  std::pair second{l.block(top, top, bottom, bottom), b.block(top, 0, bottom, b.cols)};
  if (op == Op::transpose) std::swap(first, second);
  trsm_left(context, first.first, op, first.second);
  gemm(context, -1, l.block(top, 0, bottom, top), op, first.second, Op::none, 1, second.second);
  trsm_left(context, second.first, op, second.second);
}

template <class T>
void OpenClKernels<T>::syrk(OpenClContext& context, ConstView a, View c) {
  cl_command_queue queue = blas_queue(context);
  const auto [a_buffer, a_offset] = locate(context, a);
  const auto [c_buffer, c_offset] = locate(context, c);
  check(clblast::Syrk<T>(clblast::Layout::kColMajor, clblast::Triangle::kLower, clblast::Transpose::kNo,
                         c.rows, a.cols, -1, a_buffer, a_offset, a.ld, 1, c_buffer, c_offset, c.ld, &queue),
        "syrk");
}

template <class T>
void OpenClKernels<T>::gemm(OpenClContext& context, T alpha, ConstView a, Op op_a, ConstView b, Op op_b,
                            T beta, View c) {
  cl_command_queue queue = blas_queue(context);
  const auto [a_buffer, a_offset] = locate(context, a);
  const auto [b_buffer, b_offset] = locate(context, b);
  const auto [c_buffer, c_offset] = locate(context, c);
  check(clblast::Gemm<T>(clblast::Layout::kColMajor, to_clblast(op_a), to_clblast(op_b), c.rows, c.cols,
                         op_a == Op::none ? a.cols : a.rows, alpha, a_buffer, a_offset, a.ld, b_buffer,
                         b_offset, b.ld, beta, c_buffer, c_offset, c.ld, &queue),
        "gemm");
}

/// The tiles hold anything, and the results are of no interest.
template <class T>
void OpenClKernels<T>::warm_up(OpenClContext& context, View a, View b) {
  for (const Op op_a : {Op::none, Op::transpose}) {
    for (const Op op_b : {Op::none, Op::transpose}) gemm(context, 1, a, op_a, a, op_b, 0, b);
  }
  factor(context, a, reinterpret_cast<int*>(b.data), 0);
}

template struct OpenClKernels<float>;
template struct OpenClKernels<double>;

}  // namespace orrery::linalg

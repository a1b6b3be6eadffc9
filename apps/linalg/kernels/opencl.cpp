// Products are CLBlast's. The solves and the factorisation halve their triangle until it is narrow, so that
// nearly all their work is products too. CLBlast's own trsm waits on the host after every 16 columns, which
// would hold up the device's copies and other tasks, and it takes a second copy of the tile.

#include <clblast.h>
#include <fmt/format.h>

#include <orrery/opencl_context.hpp>

#include "kernels/operations.hpp"

namespace orrery::linalg {
namespace {

constexpr std::int64_t narrow = 32;

constexpr const char* narrow_kernels = R"(
// Each work-item solves t x = alpha b in place for one vector, where t is lower triangular, of order n.
__kernel void substitute(__global const T* t, long t_first, long t_down, long t_across,
                         __global T* b, long b_first, long b_along, long b_between, int n, long vectors,
                         T alpha, int is_unit) {
  const long vector = get_global_id(0);
  if (vector >= vectors) return;
  t += t_first;
  b += b_first + vector * b_between;
  T x[NARROW];
  for (int i = 0; i < n; ++i) {
    T rest = alpha * b[i * b_along];
    for (int j = 0; j < i; ++j) rest -= t[i * t_down + j * t_across] * x[j];
    b[i * b_along] = x[i] = is_unit ? rest : rest / t[i * (t_down + t_across)];
  }
}

// y = alpha x + beta y, where a term whose factor is 0 is not read.
__kernel void combine(T alpha, __global const T* x, long x_first, long down, long across,
                      T beta, __global T* y, long y_first, long ld, long rows) {
  const long i = get_global_id(0);
  const long j = get_global_id(1);
  if (i >= rows) return;
  y += y_first + i + j * ld;
  *y = (alpha != 0 ? alpha * x[x_first + i * down + j * across] : 0) + (beta != 0 ? beta * *y : 0);
}

// One work-group, with a work-item for each row. The first pivot that is not positive goes to the status word.
__kernel void factor(__global T* a, long a_first, long down, long across, int n,
                     __global int* status, long word, int rows_above) {
  __local T l[NARROW][NARROW];  // By columns.
  __local T pivot;
  const int i = get_local_id(0);
  a += a_first;
  for (int j = 0; j < n; ++j) {
    const bool is_inside = j <= i && i < n;
    T rest = is_inside ? a[i * down + j * across] : 0;
    for (int k = 0; k < j; ++k) rest -= l[k][i] * l[k][j];
    if (i == j) {
      pivot = sqrt(rest);
      if (!(rest > 0) && status[word] == 0) status[word] = rows_above + j + 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    l[j][i] = i == j ? pivot : rest / pivot;
    if (is_inside) a[i * down + j * across] = l[j][i];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
})";

template <class T>
OpenClKernel narrow_kernel(OpenClContext& context, const char* name) {
  static const std::string options =
      fmt::format("-DT={} -DNARROW={}", routine<T>("float", "double", 0, 0), narrow);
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

template <class T>
class OpenClBlas final : public Blas<T> {
 public:
  explicit OpenClBlas(OpenClContext& context) : context_{context} {}

  void gemm(std::span<const Product<T>> products) override {
    cl_command_queue queue = blas_queue(context_);
    for (const auto& [alpha, a, b, beta, c] : products) {
      const auto [a_buffer, a_offset] = locate(a);
      const auto [b_buffer, b_offset] = locate(b);
      const auto [c_buffer, c_offset] = locate(c);
      check(clblast::Gemm<T>(clblast::Layout::kColMajor, to_clblast(a.op()), to_clblast(b.op()), c.rows(),
                             c.cols(), a.cols(), alpha, a_buffer, a_offset, a.entries().ld, b_buffer,
                             b_offset, b.entries().ld, beta, c_buffer, c_offset, c.entries().ld, &queue),
            "gemm");
    }
  }

  void herk(T alpha, Input<T> a, T beta, Operand<T> c) override {
    cl_command_queue queue = blas_queue(context_);
    const auto [a_buffer, a_offset] = locate(a);
    const auto [c_buffer, c_offset] = locate(c);
    check(clblast::Syrk<T>(clblast::Layout::kColMajor,
                           c.form().stores_lower ? clblast::Triangle::kLower : clblast::Triangle::kUpper,
                           to_clblast(a.op()), c.rows(), a.cols(), alpha, a_buffer, a_offset, a.entries().ld,
                           beta, c_buffer, c_offset, c.entries().ld, &queue),
          "syrk");
  }

  void trsm(Side side, T alpha, Input<T> a, MatrixView<T> b) override {
    const Op op = side == Side::left ? Op::none : Op::transpose;
    const Substitution how = Solve<T>{alpha, a.with(op), Operand{b}.with(op)}.as_substitution();
    narrow_kernel<T>(context_, "substitute")
        .launch({(how.vectors + narrow - 1) / narrow * narrow}, {narrow}, a.entries().data + how.t_first,
                how.t_down, how.t_across, b.data + how.x_first, how.x_along, how.x_between,
                static_cast<int>(how.order), how.vectors, alpha, static_cast<int>(how.is_unit));
  }
  std::int64_t narrow_order(const Solve<T>& /*solve*/) const override { return narrow; }

  void potrf(Stored<T> a, std::int64_t first) override {
    const Operand<T> lower = Operand{a.entries}.with(a.form.stores_lower ? Op::none : Op::transpose);
    factor(lower.as(Structure::triangular, true),
           context_.status_word([first](int minor) { throw_not_positive_definite(first + minor); }), 0);
  }

  void combine(const Combination<T>& combination) override {
    const auto& [alpha, x, beta, y, on_diagonal] = combination;
    const Input<T> from =
        Input<T>{x.entries.data != nullptr ? x.entries : Input<T>{Operand{y.entries}}.entries()}.with(
            x.form.op);
    const auto [data, rows, cols, ld] = y.entries;
    narrow_kernel<T>(context_, "combine")
        .launch({(rows + narrow - 1) / narrow * narrow, cols}, {narrow, 1}, alpha, from.entries().data,
                from.down(), from.across(), beta, data, ld, rows);
  }

 private:
  /// With the offset in elements.
  std::pair<cl_mem, std::size_t> locate(Input<T> x) {
    const auto [buffer, bytes] = context_.locate(x.entries().data);
    return {buffer, bytes / sizeof(T)};
  }

  void factor(Operand<T> a, int* status, std::int64_t first) {
    if (a.rows() <= narrow) {
      return narrow_kernel<T>(context_, "factor")
          .launch({narrow}, {narrow}, a.entries().data, a.down(), a.across(), static_cast<int>(a.rows()),
                  status, static_cast<int>(first));
    }
    const std::int64_t top = (a.rows() / 2 + narrow - 1) / narrow * narrow;
    const std::int64_t bottom = a.rows() - top;
    const Operand<T> a11 = a.block(0, 0, top, top);
    const Operand<T> a21 = a.block(top, 0, bottom, top);
    const Operand<T> a22 = a.block(top, top, bottom, bottom);
    factor(a11, status, first);
    Operations<T>::solve(*this, {{1, a11, a21.adjoint()}});
    Operations<T>::rank_update(*this, -1, a21, 1, a22);
    factor(a22, status, first + top);
  }

  OpenClContext& context_;
};

}  // namespace

template <class T>
std::unique_ptr<Blas<T>> opencl_blas(OpenClContext& context) {
  return std::make_unique<OpenClBlas<T>>(context);
}

template std::unique_ptr<Blas<float>> opencl_blas(OpenClContext&);
template std::unique_ptr<Blas<double>> opencl_blas(OpenClContext&);

}  // namespace orrery::linalg

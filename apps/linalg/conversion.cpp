#include "conversion.hpp"

#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

template <class From, class To, template <class> class Result>
struct Convert : TileKernel {
  using Number = WithPrecision<To, double>;
  using Factors = std::vector<VectorView<const double>>;
  using Signature = linalg::Signature<In<Matrix<From>>, Many<In<Vector<double>>>, std::int64_t, std::int64_t,
                                      std::optional<bool>, Result<Matrix<To>>>;

  static void run(Blas<Number>& blas, Input<From> x, const Factors& factors, std::int64_t row,
                  std::int64_t col, std::optional<bool> /*on_cuda*/, Operand<To> y) {
    if (y.form().is_transposed()) std::swap(row, col);
    const auto at = [&](std::int64_t first) {
      return factors.empty() ? nullptr : factors.front().data + first;
    };
    const Conversion<From, To> conversion{x.with(y.op()).stored(), at(row), at(col), y.with(y.op()).stored()};
    if (CudaContext* context = blas.cuda()) return convert_on_cuda(*context, conversion);
    for (std::int64_t j = 0; j < conversion.y.entries.cols; ++j) {
      for (std::int64_t i = 0; i < conversion.y.entries.rows; ++i) conversion.compute(i, j);
    }
  }
  static double flops(Input<From> x, const auto&... /*rest*/) { return 1.0 * x.rows() * x.cols(); }
  static bool suits(const Worker& worker, Input<From>, const Factors&, std::int64_t, std::int64_t,
                    std::optional<bool> on_cuda, Operand<To>) {
    return !on_cuda || *on_cuda == (worker.kind == DeviceKind::cuda);
  }
};

}  // namespace

template <class From, class To>
void submit_conversion(TileTasks& tasks, const TaskOptions& options, const Piece<From>& from,
                       const Scaling& scaling, const Piece<To>& to) {
  const auto& [factors, row, col, on_cuda] = scaling;
  const char* name = name_for<To, "convert">;
  to.starts_whole_tile
      ? tasks.submit<Convert<From, To, Out>>(name, options, from, factors, row, col, on_cuda, to)
      : tasks.submit<Convert<From, To, PartlyOut>>(name, options, from, factors, row, col, on_cuda, to);
}

#define ORRERY_INSTANCES(From, To)                                                                    \
  template void submit_conversion(TileTasks&, const TaskOptions&, const Piece<From>&, const Scaling&, \
                                  const Piece<To>&);
ORRERY_FOR_EACH_CONVERSION(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

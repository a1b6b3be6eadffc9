#include <fmt/format.h>

#include <orrery/residuals.hpp>
#include <orrery/test_matrices.hpp>

#include "commands.hpp"
#include "fingerprint.hpp"
#include "input_matrix.hpp"
#include "runtime_calls.hpp"

namespace orrery::cli {
namespace {

using linalg::Op;

struct Factor {
  Source source;
  Op op;
  linalg::Stream stream;

  std::int64_t rows() const { return op == Op::none ? source.size.rows : source.size.cols; }
  std::int64_t cols() const { return op == Op::none ? source.size.cols : source.size.rows; }
  std::string shape() const {
    return fmt::format("{} x {}{}", source.size.rows, source.size.cols, op == Op::none ? "" : " transposed");
  }
  std::string describe() const {
    return fmt::format("{}{} is {} x {}", op == Op::none ? "" : "the transpose of ", source.path, rows(),
                       cols());
  }
};

template <class T>
void multiply_and_check(Job& job, const Factor& a, const Factor& b) {
  TiledMatrix<T> A = InputMatrix<T>{job, a.source, a.stream}.matrix;
  TiledMatrix<T> B = InputMatrix<T>{job, b.source, b.stream}.matrix;
  TiledMatrix<T> C = job.make_matrix<T>({a.rows(), b.cols()});
  // Allocates and pins it, as part of the set-up.
  together(job.runtime(),
           [&] { C.generate([](std::int64_t, std::int64_t) { return 0; }, Tiles::all, no_site); });
  job.warm_up<T>(linalg::Algorithm::gemm, std::min({a.rows(), a.cols(), b.cols()}));

  const double flops =
      2.0 * static_cast<double>(a.rows()) * static_cast<double>(a.cols()) * static_cast<double>(b.cols());
  const auto submit = [&](linalg::Step step = {}) {
    linalg::gemm<T>(1, A, a.op, B, b.op, 0, C, step, no_site);
  };
  if (job.options().checkpoint) {
    Stepwise work{.steps = a.op == Op::none ? A.tiles().cols : A.tiles().rows,
                  .submit = submit,
                  .inputs = fingerprint(B, Tiles::all, fingerprint(A, Tiles::all))};
    work.add_output("C", C, Tiles::all);
    job.measure_in_steps(flops, work);
  } else {
    job.measure(flops, submit, [&] {
      for (TiledMatrix<T>* matrix : {&A, &B, &C}) matrix->update_local(Tiles::all, [](auto...) {}, no_site);
    });
  }

  job.report().figure = static_cast<double>(linalg::frobenius_norm(C));
  job.conclude(linalg::product_residual(A, a.op, B, b.op, C), C);
}

}  // namespace

void run_gemm(Job& job) {
  const Options& options = job.options();
  const Factor a{job.open_or_generate(options.a), options.transpose_a ? Op::transpose : Op::none,
                 linalg::Stream::a};
  const Factor b{job.open_or_generate(options.b), options.transpose_b ? Op::transpose : Op::none,
                 linalg::Stream::b};
  if (a.cols() != b.rows()) {
    throw io::InputError{fmt::format("the shapes do not match: {}, and {}", a.describe(), b.describe())};
  }
  const Size product{a.rows(), b.cols()};
  job.plan(linalg::Algorithm::gemm, product, {{a.source.size}, {b.source.size}, {product}},
           fmt::format("gemm of {} by {}", a.shape(), b.shape()));
  job.check_output(options.output, product);

  Report& report = job.report();
  report.command = "gemm";
  report.figure_name = "norm";
  report.m = a.rows();
  report.k = a.cols();
  report.n = b.cols();
  job.in_its_type([&]<class T> { multiply_and_check<T>(job, a, b); });
}

}  // namespace orrery::cli

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <orrery/io.hpp>

#include "footprint.hpp"
#include "options.hpp"
#include "report.hpp"
#include "resumable.hpp"
#include "runtime_calls.hpp"
#include "stopwatch.hpp"

namespace orrery::cli {

/// A matrix that is to be read or generated.
struct Source {
  std::string path;
  Size size;
  std::unique_ptr<io::MatrixFile> file;  ///< Null for a generated matrix.
};

/// Throws InputError if the grid or the distribution does not fit the ranks.
void require_fitting(const linalg::DistributionWish& wish, int ranks);

/// What the factorisations and `gemm` have in common. Every call is collective.
class Job {
 public:
  /// Throws InputError if the grid or the distribution does not fit the ranks.
  Job(Runtime& runtime, const Options& options, Stopwatch since_start);

  Runtime& runtime() const { return runtime_; }
  const Options& options() const { return options_; }
  Report& report() { return report_; }

  /// A complex file makes the run complex.
  Source open(const std::string& path);
  /// The file, unless `--n` asks for a generated matrix.
  Source open_or_generate(const std::string& path);
  /// Chooses the tile and the distribution, and refuses matrices that some host has no room for. `problem`
  /// describes the sizes, to tell this run's checkpoints from others'. `size` is that of the matrix to
  /// factor, or of the product.
  void plan(linalg::Algorithm algorithm, Size size, const std::vector<Stored>& matrices,
            const std::string& problem);
  /// Fails now, not after the work, if the file is given and cannot be written.
  void check_output(const std::optional<std::string>& path, Size size) const;
  /// What a checkpoint has of `Stepwise::choices`.
  std::vector<std::int64_t> saved_choices() const { return resumable_->choices(); }

  /// Calls `work.operator()<T>()` with the type of the run's entries.
  void in_its_type(const auto& work) const {
    if (report_.is_complex)
      return options_.is_single() ? work.template operator()<std::complex<float>>()
                                  : work.template operator()<std::complex<double>>();
    options_.is_single() ? work.template operator()<float>() : work.template operator()<double>();
  }

  /// `side` is the shortest of the problem.
  template <class T>
  void warm_up(linalg::Algorithm algorithm, std::int64_t side) const {
    if constexpr (linalg::DoublePrecision<T>) {
      if (options_.is_mixed())
        return linalg::warm_up_mixed_for<T>(runtime_, algorithm, std::min(side, report_.tile), no_site);
    }
    linalg::warm_up_for<T>(runtime_, algorithm, std::min(side, report_.tile), no_site);
  }

  template <class T>
  TiledMatrix<T> make_matrix(Size size) const {
    return {runtime_, size, {report_.tile, report_.tile}, report_.distribution, {}, no_site};
  }

  /// Times `submit` with the wait that follows it, `--repeat` times, and reports the fastest. Between runs,
  /// `restore` puts the inputs back in host memory alone. `flops` counts as for real numbers.
  void measure(double flops, const std::function<void()>& submit, const std::function<void()>& restore);
  /// In place of `measure`, with `--checkpoint`. Throws Stopped after the signal.
  void measure_in_steps(double flops, const Stepwise& work);

  /// Rank 0 alone prints it.
  void warn(std::string_view message) const;

  /// Throws linalg::NumericalError if the residual is too large; otherwise writes the result and prints the
  /// report.
  template <class T>
  void conclude(double residual, const TiledView<T>& result) {
    accept(residual);
    if (options_.output) io::save(*options_.output, result, no_site);
    print_report();
  }

 private:
  void accept(double residual);
  void print_report();

  Runtime& runtime_;
  const Options& options_;
  Stopwatch since_start_;
  Report report_;
  double share_ = 1;  ///< This rank's part of all entries, and so roughly of the work.
  std::optional<Resumable> resumable_;
};

}  // namespace orrery::cli

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <orrery/linalg.hpp>

#include "footprint.hpp"
#include "io/matrix_reader.hpp"
#include "io/matrix_writer.hpp"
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
  std::unique_ptr<io::MatrixReader> reader;  ///< Null for a generated matrix.
};

/// Throws InputError if the grid or the distribution does not fit the ranks.
void require_fitting(const linalg::DistributionWish& wish, int ranks);

/// What `cholesky` and `gemm` have in common. Every call is collective.
class Job {
 public:
  /// Throws InputError if the grid or the distribution does not fit the ranks.
  Job(Runtime& runtime, const Options& options, Stopwatch since_start);

  Runtime& runtime() const { return runtime_; }
  const Options& options() const { return options_; }
  Report& report() { return report_; }

  Source open(const std::string& path) const;
  /// The file, unless `--n` asks for a generated matrix.
  Source open_or_generate(const std::string& path) const;
  /// Chooses the tile and the distribution, and refuses matrices that some host has no room for. `problem`
  /// describes the sizes, to tell this run's checkpoints from others'. A product is the last of its
  /// `matrices`.
  void plan(linalg::Algorithm algorithm, std::int64_t order, const std::vector<Stored>& matrices,
            const std::string& problem);
  /// Fails now, not after the work, if `--output` cannot be written.
  void open_output(Size size);

  template <class T>
  TiledMatrix<T> make_matrix(Size size) const {
    return {runtime_, size, {report_.tile, report_.tile}, report_.distribution, {}, no_site};
  }

  /// Times `submit` with the wait that follows it, `--repeat` times, and reports the fastest. Between runs,
  /// `restore` puts the inputs back in host memory alone.
  void measure(double flops, const std::function<void()>& submit, const std::function<void()>& restore);
  /// In place of `measure`, with `--checkpoint`. Throws Stopped after the signal.
  void measure_in_steps(double flops, const Stepwise& work);

  /// Rank 0 alone prints it.
  void warn(std::string_view message) const;

  /// Throws linalg::NumericalError if the residual is too large; otherwise writes the result and prints the
  /// report.
  template <class T>
  void conclude(double residual, const TiledMatrix<T>& result, Tiles which);

 private:
  Runtime& runtime_;
  const Options& options_;
  Stopwatch since_start_;
  Report report_;
  double share_ = 1;                        ///< This rank's part of all entries, and so roughly of the work.
  std::optional<io::MatrixWriter> output_;  ///< On rank 0.
  std::optional<Resumable> resumable_;
};

}  // namespace orrery::cli

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <orrery/linalg.hpp>

namespace orrery::cli {

/// Its kind, and its grid if it has one.
std::string describe(const Distribution& distribution);

/// What a run of a factorisation or a product prints.
struct Report {
  std::string command;
  /// The columns of the factored matrix, or of the product.
  std::int64_t n = 0;
  /// The rows, unless the matrix must be square, and the inner size of a product.
  std::optional<std::int64_t> m;
  std::optional<std::int64_t> k;
  int ranks = 1;
  std::int64_t tile = 0;
  Distribution distribution;
  std::string precision;
  bool is_complex = false;
  std::string policy;

  /// The steps that a checkpoint had done.
  std::optional<std::int64_t> resumed_after;
  double setup_seconds = 0;
  double seconds = 0;
  double flops = 0;
  double residual = 0;
  /// Of a factorisation.
  std::optional<double> rcond;
  /// Of a solve in mixed precision.
  std::optional<linalg::MixedSolution> mixed;
  /// "logdet" or "norm"; empty if there is none.
  std::string figure_name;
  double figure = 0;
  /// Of a determinant that need not be positive.
  std::optional<std::complex<double>> sign;

  struct Work {
    int rank;
    std::string kind;
    std::uint64_t tasks;
    double flops;
  };
  std::vector<Work> workers;
  std::uint64_t messages = 0;
  /// The most of any rank that has a memory limit; 0 if none has.
  std::int64_t peak_resident_bytes = 0;

  /// Collective: sets the workers and messages to what all ranks have done since `before`.
  void gather_work(Runtime& runtime, const Statistics& before);
  /// Collective.
  void gather_peak_memory(Runtime& runtime);

  std::string to_json() const;
  std::string to_text() const;
};

}  // namespace orrery::cli

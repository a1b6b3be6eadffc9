#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <orrery/predict.hpp>

#include "options.hpp"

namespace orrery::cli {

/// What `cholesky` or `gemm` would choose, and report of its timed part.
struct PredictedRun {
  int ranks = 1;
  std::int64_t tile = 0;
  Distribution distribution;
  std::string policy;
  Prediction prediction;

  double gflops() const { return prediction.flops / prediction.seconds / 1e9; }
};

/// Throws InputError for a problem that is too large to simulate.
void require_predictable(const Options& options, std::int64_t tile);

PredictedRun predict_run(const Options& options, const MachineDescription& machine, int ranks,
                         std::optional<std::int64_t> tile);

}  // namespace orrery::cli

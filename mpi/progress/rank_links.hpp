#pragma once

#include "scheduling/estimator.hpp"

namespace orrery::mpi {

/// The two kinds of link between ranks, with the figures that stand until transfers have been timed.
inline const core::Link& rank_link(bool on_one_host) {
  static const core::Link within{"rank to rank on one host", 2e-6, 5e9};
  static const core::Link between{"rank to rank between hosts", 5e-6, 5e9};
  return on_one_host ? within : between;
}

}  // namespace orrery::mpi

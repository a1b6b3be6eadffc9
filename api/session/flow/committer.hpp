#pragma once

#include <deque>

#include "engine/submission.hpp"
#include "ownership/steps.hpp"
#include "progress/progress_engine.hpp"
#include "transfer/tag_order.hpp"

namespace orrery::api {

/// Turns steps into nodes of the graph. It adds the edges that do not follow from the data: those that keep
/// tagged transfers in order, and those by which new copies wait for dropped ones to be freed.
class Committer {
 public:
  explicit Committer(core::Engine& engine) : engine_{engine} {}

  /// It carries out the transfers. Null on a single rank.
  mpi::ProgressEngine* progress_engine = nullptr;

  /// Returns the last node that it has added, if any.
  core::NodeRef commit(core::Submission& submission, const mpi::Steps& steps);
  core::NodeRef add(core::Submission& submission, const mpi::TaskStep& step);
  core::NodeRef add(core::Submission& submission, const mpi::TransferStep& step);
  core::NodeRef add(core::Submission& submission, const mpi::DiscardStep& step);

 private:
  struct DroppedCopy {
    std::size_t bytes;
    core::NodeRef discard;
  };

  /// The oldest discards, after which at most `allowance` bytes of dropped copies remain.
  std::vector<core::NodeRef> take_discards(std::size_t allowance);

  core::Engine& engine_;
  mpi::TagOrder tag_order_;
  /// Those that may still be in memory, and that no node has waited for.
  std::deque<DroppedCopy> dropped_;
  std::size_t dropped_bytes_ = 0;
};

}  // namespace orrery::api

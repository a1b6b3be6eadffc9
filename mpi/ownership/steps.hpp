#pragma once

#include <atomic>
#include <exception>
#include <optional>
#include <variant>
#include <vector>

#include "data/datum.hpp"
#include "transfer/transfer.hpp"

namespace orrery::mpi {

/// The program's call that a step comes from.
struct Origin {
  const char* name;  ///< Static lifetime.
  std::source_location site;
  int priority = 0;
  /// See `Transfer::signature`.
  std::uint64_t signature = 0;
};

struct TaskStep {
  const detail::Task* task;
  /// From `Engine::check`. The runtime's own tasks leave it to the commit.
  std::optional<core::Places> places;
  /// If set, this rank cannot run the task. The other ranks cannot know that, so it becomes a failed task.
  std::exception_ptr refusal;
};

/// A send if the access reads, and otherwise a receive.
struct TransferStep {
  core::Access access;
  Transfer transfer;
  Origin origin;
  /// For a new copy: it waits until the dropped copies in memory take at most that many bytes.
  std::optional<std::size_t> allowance;
  /// The count that has given the transfer its number; null if it is tagged.
  std::uint32_t* count;
};

struct DiscardStep {
  core::Datum* datum;
  std::source_location site;
  /// If it frees a copy of another rank's data, that copy's bytes.
  std::optional<std::size_t> copy_bytes;
  /// If set, it is there only to make the next writer wait, as a receive with that allowance would.
  std::optional<std::size_t> allowance;
};

/// Only before distribution, which turns it into discards on the ranks that have copies.
struct DropCopiesStep {
  core::Datum* datum;
  std::source_location site;
};

/// Only before distribution, and only on the two ranks that it concerns: a partial result of a reduction,
/// which is rank-local data, travels under the name of the reduction's target.
struct PartialResultStep {
  core::Access access;
  core::Datum* target;
  Rank peer;
  std::source_location site;
};

/// Only before distribution: every rank has just written the same contents to its own copy.
struct ReplicatedStep {
  core::Datum* datum;
};

/// See `core::add_deletion`.
struct DeletionStep {
  core::Datum* datum;
  bool keeps_contents = false;
  std::atomic<bool>* done = nullptr;
};

/// What a call does, in order, as plain values. Nothing happens until they are committed to the graph.
using Steps = std::vector<std::variant<TaskStep, TransferStep, DiscardStep, DropCopiesStep, PartialResultStep,
                                       ReplicatedStep, DeletionStep>>;

}  // namespace orrery::mpi

#pragma once

// Work stealing between ranks. A task keeps the rank that all ranks have computed for it, the *victim*, and
// its node stays in that rank's graph. Every rank has submitted the task, so a *thief* needs only its number
// and its inputs, and sends its outputs back.
//
//     victim                          thief
//       |-- offer -------------------->|   tasks wait here, and would end sooner there
//       |<------------------ request --|   once it has an idle worker
//       |-- reply, loot, ... --------->|   one loot for each task
//       |<------------------ outcome --|   one for each loot
//
// Each offer has exactly one reply, which the victim also sends unasked to withdraw the offer. So a thief
// waits only for a rank that is polling, and a job with no waiting task sends nothing.

#include <cstdint>
#include <functional>
#include <optional>

#include "data/datum.hpp"
#include "transport/transport.hpp"

namespace orrery::mpi {

struct Offer {
  /// It counts the offers to this thief, from 1.
  std::uint64_t number;
  /// One of the waiting tasks.
  std::uint64_t task;
  /// How many tasks were waiting when it made the offer.
  std::uint64_t waiting;
  /// Which kinds of the thief's workers would gain.
  std::int32_t suits_cpus;
  std::int32_t suits_accelerators;
};

struct Request {
  std::uint64_t offer;
  /// The thief has the tasks with numbers in this range.
  std::uint64_t first_task;
  std::uint64_t end_task;
  std::int32_t idle_cpus;
  std::int32_t idle_accelerators;
};

struct Reply {
  std::uint64_t offer;
  std::uint64_t loots;
};

/// For each operand it is followed by a `LootOperand`, and by the contents if the task reads them. A loot for
/// no task takes the place of one whose inputs have failed.
struct LootHeader {
  static constexpr std::uint64_t no_task = UINT64_MAX;

  std::uint64_t task;
  std::uint64_t signature;
};

struct LootOperand {
  /// The position of the first operand with the same data, which has all their modes.
  std::uint32_t first;
  std::uint32_t mode;
};

/// An outcome has the task's number and this, and then the contents of what it has written, or its failure.
enum class Ending : std::uint8_t { done, failed, declined };

/// Has a function called under the lock of the transport.
using Enqueue = std::function<void(std::function<void()>)>;

/// It tells ranks apart that have submitted different tasks under one number.
std::uint64_t signature_of(const detail::Task& task);

/// Whether the thief sends the operand's contents back, and whether it is sent them. A task that overwrites
/// variable-sized data still needs its current shape.
inline bool travels_back(const core::Operand& operand) {
  return operand.writes() && operand.mode != core::Mode::scratch;
}
inline bool travels_there(const core::Operand& operand) {
  return operand.reads() || (travels_back(operand) && !operand.datum->layout->variable_shape().empty());
}

// For a node that has the data on the host.
void put_contents(Writer& message, const core::Datum& datum);
void get_contents(Reader& message, core::Datum& datum);

/// The same at both ends of an outcome, for the trace.
std::uint64_t outcome_id(std::uint64_t task);

}  // namespace orrery::mpi

// The distributor's rules, for a front end that submits the task itself.

#include <utility>

#include "placement/distributor.hpp"

namespace orrery::mpi {

Distributor::Cause Distributor::begin_call(core::Submission& submission, const Exchange& exchange) {
  note_call(exchange.name, exchange.site);
  return {submission, exchange.name, exchange.site, exchange.priority, 0};
}

void Distributor::begin(const Exchange& exchange) {
  core::Submission submission{engine_};
  bring_inputs(begin_call(submission, exchange), exchange.accesses, exchange.rank);
  directory_entry_of(*exchange.accesses.front().datum)->awaits_task = exchange.rank == rank_;
}

void Distributor::end(const Exchange& exchange) {
  core::Submission submission{engine_};
  const Cause cause = begin_call(submission, exchange);
  publish_results(cause, exchange.accesses, exchange.rank);
  for (const core::Access& access : exchange.accesses) {
    DirectoryEntry& directory_entry = *directory_entry_of(*access.datum);
    if (std::exchange(directory_entry.awaits_task, false) && !directory_entry.is_here())
      directory_entry.free_contents(submission, *access.datum, cause.site);
    if (!exchange.keeps_inputs || includes(access.mode, core::Mode::write)) drop(cause, *access.datum);
  }
}

core::NodeRef Distributor::fetch(const Exchange& exchange) {
  core::Submission submission{engine_};
  core::Datum& datum = *exchange.accesses.front().datum;
  const core::NodeRef last = bring(begin_call(submission, exchange), datum, exchange.rank, true);
  if (!exchange.keeps_inputs) directory_entry_of(datum)->forget_copies();
  return last;
}

void Distributor::migrate(const Exchange& exchange) {
  core::Submission submission{engine_};
  move(begin_call(submission, exchange), *exchange.accesses.front().datum, exchange.rank);
}

}  // namespace orrery::mpi

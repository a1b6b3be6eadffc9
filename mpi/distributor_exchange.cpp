// The distributor's rules, for a front end that submits the task itself.

#include "distributor.hpp"

namespace orrery::mpi {

Distributor::Cause Distributor::begin_call(core::Submission& submission, const Exchange& exchange) {
  note_call(exchange.name, exchange.site);
  return {submission, exchange.name, exchange.site, exchange.priority, exchange.signature};
}

void Distributor::begin(const Exchange& exchange) {
  core::Submission submission{engine_};
  bring_inputs(begin_call(submission, exchange), exchange.accesses, exchange.rank);
}

void Distributor::end(const Exchange& exchange) {
  core::Submission submission{engine_};
  const Cause cause = begin_call(submission, exchange);
  publish_results(cause, exchange.accesses, exchange.rank);
  for (const core::Access& access : exchange.accesses) {
    if (exchange.keeps_inputs && !includes(access.mode, core::Mode::write)) continue;
    drop(cause, *access.datum);
  }
}

core::NodeRef Distributor::fetch(const Exchange& exchange) {
  core::Submission submission{engine_};
  core::Datum& datum = *exchange.accesses.front().datum;
  const core::NodeRef last = bring(begin_call(submission, exchange), datum, exchange.rank, true);
  if (!exchange.keeps_inputs) ledger_of(datum)->forget_copies();
  return last;
}

void Distributor::migrate(const Exchange& exchange) {
  core::Submission submission{engine_};
  move(begin_call(submission, exchange), *exchange.accesses.front().datum, exchange.rank);
}

}  // namespace orrery::mpi

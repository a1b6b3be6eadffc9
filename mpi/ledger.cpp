#include "ledger.hpp"

#include <utility>

#include "engine/handles.hpp"

namespace orrery::mpi {

void Ledger::on_drop(core::Submission& submission, core::Datum& datum) {
  if (bounds->cache) bounds->cache->forget(datum);
  if (!datum.borrowed) return drop_copy(submission, datum, {});
  // Its last contents must still reach the program's memory.
  if (has_copy) bounds->budget.forget(bytes);
}

void Ledger::drop_copy(core::Submission& submission, core::Datum& datum, std::source_location site) {
  keeps_copy = false;
  if (std::exchange(has_copy, false))
    bounds->budget.release(bytes, core::add_discard(submission, datum, site));
}

}  // namespace orrery::mpi

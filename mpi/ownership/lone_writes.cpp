#include "ownership/lone_writes.hpp"

#include <fmt/format.h>

#include <utility>

#include "ownership/directory_entry.hpp"
#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

/// The newest write of rank-local data by a task for one rank.
struct LoneWrite {
  const char* name;
  std::source_location site;
  int rank;
  /// This rank's own newest writer at that time. A later one may have made up for the write.
  std::uint64_t local_writer;
  bool has_had_other_ranks;
  bool is_unread = true;
};

void note_write(const detail::Task& task, core::Datum& datum, int runner) {
  const auto* last = std::any_cast<LoneWrite>(&datum.remark);
  if (last != nullptr && last->has_had_other_ranks) return;
  datum.remark = LoneWrite{task.name, task.site, runner, datum.order.writer.serial,
                           last != nullptr && last->rank != runner};
}

}  // namespace

void LoneWrites::review(const detail::Task& task, int runner) {
  if (is_quiet_ || task.role != detail::Role::user) return;
  for (const core::Access& access : task.accesses) {
    if (directory_entry_of(*access.datum) != nullptr || access.mode == core::Mode::scratch) continue;
    if (access.mode == core::Mode::read) {
      note_read(task, *access.datum, runner);
    } else if (runner >= 0 && includes(access.mode, core::Mode::write)) {
      note_write(task, *access.datum, runner);
    }
  }
}

void LoneWrites::note_read(const detail::Task& task, core::Datum& datum, int runner) {
  auto* write = std::any_cast<LoneWrite>(&datum.remark);
  if (write == nullptr || write->has_had_other_ranks) return;
  // Only the first other reader speaks, so that the job prints one line.
  const int reader = runner >= 0 ? runner : (write->rank + 1) % ranks_;
  if (reader == write->rank || !std::exchange(write->is_unread, false)) return;
  if (reader != rank_ || write->local_writer != datum.order.writer.serial) return;
  core::warn(fmt::format(
      "{} has no owner, so '{}' ({}) changed it on rank {} only, and '{}' ({}) on rank {} does not see that; "
      "give it an owner",
      datum.name.text(), write->name, core::place_in_source(write->site), write->rank, task.name,
      core::place_in_source(task.site), reader));
  is_quiet_ = true;
}

}  // namespace orrery::mpi

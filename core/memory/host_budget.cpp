#include "memory/host_budget.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

namespace orrery::core {
namespace {

auto counted(std::span<const Operand> operands) { return operands | std::views::filter(HostBudget::counts); }

}  // namespace

bool HostBudget::is_dirty(Datum& datum) {
  return datum.copies.host_is_current() && datum.copies.disk_version != datum.copies.version;
}

bool HostBudget::lease(std::span<const Operand> operands, Term term, bool may_fail) {
  const auto add_pins = [&](int pins) {
    for (const Operand& operand : counted(operands)) replica(*operand.datum).pins += pins;
  };
  std::size_t needed = 0;
  for (const Operand& operand : counted(operands))
    needed += operand.datum->host == nullptr ? operand.datum->bytes : 0;

  set_budget(limit_ - std::min(limit_, outside_bytes_.load()));
  add_pins(1);
  try {
    if (!make_room(needed, may_fail)) {
      add_pins(-1);
      return false;
    }
    for (const Operand& operand : counted(operands)) provide(*operand.datum, operand.reads());
  } catch (...) {
    add_pins(-1);
    throw;
  }
  if (term == Term::brief) ++brief_leases_;
  // Saving ahead of need lets later evictions be immediate.
  if (needed != 0 && open_jobs_ == 0 && !disk_failure_) {
    for (Datum* victim : rank_victims(excess(headroom()), is_dirty)) {
      if (is_dirty(*victim)) start_job(*victim, true);
    }
  }
  return true;
}

void HostBudget::provide(Datum& datum, bool is_read) {
  touch(datum);
  if (datum.host != nullptr) return;
  datum.move_on_host(memory_.allocate(datum.bytes));
  add(datum, datum.host);
  const Copies& copies = datum.copies;
  if (is_read && copies.disk_offset && copies.disk_version == copies.version) start_job(datum, false);
}

bool HostBudget::give_up(Datum& datum) {
  if (datum.copies.on_disk_job) return false;
  if (!is_dirty(datum)) {
    free_block(datum);
    return true;
  }
  if (!disk_failure_) start_job(datum, true);
  return false;
}

bool HostBudget::make_room(std::size_t bytes, bool may_fail) {
  if (excess(bytes) == 0) return true;
  // After a disk failure, only what is clean can go.
  for (Datum* victim : rank_victims(disk_failure_ ? used() : excess(bytes), is_dirty)) give_up(*victim);
  if (excess(bytes) == 0) return true;
  if (brief_leases_ != 0 || open_jobs_ != 0) return false;
  if (disk_failure_ && may_fail) std::rethrow_exception(disk_failure_);
  return true;
}

void HostBudget::release(std::span<const Operand> operands, Term term) {
  for (const Operand& operand : counted(operands)) --replica(*operand.datum).pins;
  if (term == Term::brief) --brief_leases_;
}

bool HostBudget::lease_for_copy(const Operand& operand) {
  Copies& copies = operand.datum->copies;
  if (copies.on_disk_job) return false;
  if (std::exchange(copies.kept_for_copy, false)) return true;
  const bool leased = lease({&operand, 1}, Term::brief, false);
  copies.kept_for_copy = leased && copies.on_disk_job;
  return leased && !copies.kept_for_copy;
}

void HostBudget::free_block(Datum& datum) {
  remove(datum);
  memory_.free(datum.move_on_host(nullptr), datum.bytes);
}

void HostBudget::forget(Datum& datum) {
  if (datum.host != nullptr) free_block(datum);
  forget_disk(datum);
}

void HostBudget::replace(Datum& datum, std::byte* block, std::size_t bytes) {
  forget(datum);
  datum.bytes = bytes;
  datum.move_on_host(block);
  add(datum, block);
}

void HostBudget::forget_disk(Datum& datum) {
  if (const auto offset = std::exchange(datum.copies.disk_offset, std::nullopt))
    gaps_.emplace(datum.bytes, *offset);
  datum.copies.disk_version = 0;
}

void HostBudget::start_job(Datum& datum, bool is_save) {
  Copies& copies = datum.copies;
  if (!copies.disk_offset) {
    const auto gap = gaps_.extract(datum.bytes);
    copies.disk_offset = gap ? gap.mapped() : std::exchange(file_end_, file_end_ + datum.bytes);
  }
  copies.on_disk_job = true;
  ++open_jobs_;
  jobs_.push_back({&datum, is_save, {datum.host.load(), datum.bytes}, *copies.disk_offset, copies.version});
}

std::optional<HostBudget::DiskJob> HostBudget::take_job() {
  if (jobs_.empty()) return std::nullopt;
  const DiskJob job = jobs_.front();
  jobs_.pop_front();
  return job;
}

void HostBudget::finish_job(const DiskJob& job, const std::exception_ptr& failure) {
  --open_jobs_;
  job.datum->copies.on_disk_job = false;
  if (!job.is_save) return;
  job.datum->copies.disk_version = failure ? 0 : job.version;
  if (failure) disk_failure_ = failure;
}

}  // namespace orrery::core

// The host's side of `Coherence`: staging a node, and the limit on the host's memory.

#include <algorithm>
#include <utility>

#include "memory/coherence.hpp"

namespace orrery {

std::byte* detail::Layout::reallocate() { return coherence_->reallocate(*datum_); }

namespace core {

bool Coherence::stage_on_host(Node& node) {
  const auto in_place = [](const Operand& operand) {
    return operand.datum->only_on_host.load(std::memory_order_acquire) && !operand.discards();
  };
  if (std::ranges::all_of(node.operands, in_place)) return true;

  for (const Operand& operand : node.operands) {
    if (operand.used() && !operand.discards()) provide_host_block(*operand.datum);
  }
  const std::scoped_lock lock{mutex_};
  const auto park_if = [&](bool Copies::* is_busy) {
    const auto* busy = std::ranges::find_if(node.operands, [&](const Operand& operand) {
      return operand.used() && operand.datum->copies.*is_busy;
    });
    if (busy != node.operands.end()) busy->datum->copies.parked.push_back(&node);
    return busy != node.operands.end();
  };
  for (const Operand& operand : node.operands) {
    if (operand.reads()) request_download(*operand.datum);
  }
  if (park_if(&Copies::downloading)) return false;

  if (host_budget_ && !node.leases_host && std::ranges::any_of(node.operands, HostBudget::counts)) {
    // First come, first served, so that a large task is not starved. After a disk failure each tries for
    // itself.
    if ((awaiting_room_.size != 0 && !host_budget_->disk_has_failed()) || !lease(node)) {
      awaiting_room_.push(node);
      return false;
    }
  }
  if (park_if(&Copies::on_disk_job)) return false;

  for (const Operand& operand : node.operands) {
    if (operand.writes()) take_over_on_host(*operand.datum, operand.discards());
  }
  return true;
}

void Coherence::take_over_on_host(Datum& datum, bool discard) {
  ORRERY_ASSERT(!datum.copies.downloading);
  for (Memory& memory : memories_) memory.free(datum);
  ++epoch_;
  datum.copies.host_version = ++datum.copies.version;
  const bool frees = discard && datum.copies.anchors == 0 && !datum.is_in_callers_memory();
  datum.only_on_host.store(!frees && (datum.borrowed || !host_budget_), std::memory_order_release);
  if (!frees) return;
  if (datum.borrowed) {
    datum.layout->release_home();
  } else if (host_budget_) {
    host_budget_->forget(datum);
    on_host_change();
  } else if (std::byte* block = datum.move_on_host(nullptr)) {
    host_.free(block, datum.bytes);
  }
}

/// Without a limit, blocks are allocated outside the lock, since pinning them is slow.
void Coherence::provide_host_block(Datum& datum) {
  if (datum.borrowed) return datum.layout->provide_home();
  if (host_budget_ || datum.host.load(std::memory_order_acquire) != nullptr) return;
  std::byte* block = host_.allocate(datum.bytes);
  const std::scoped_lock lock{mutex_};
  if (datum.host != nullptr) return host_.free(block, datum.bytes);
  datum.move_on_host(block);
}

std::byte* Coherence::reallocate(Datum& datum) {
  const std::size_t bytes = datum.layout->bytes();
  usual_resize_.store(std::max(bytes, usual_resize() / 2), std::memory_order_relaxed);
  if (bytes == datum.bytes) return datum.host;
  std::byte* block = host_.allocate(bytes);
  std::copy_n(datum.host.load(), std::min(bytes, datum.bytes), block);
  const std::scoped_lock lock{mutex_};
  if (host_budget_) {
    host_budget_->replace(datum, block, bytes);
  } else {
    host_.free(datum.move_on_host(block), std::exchange(datum.bytes, bytes));
  }
  return block;
}

bool Coherence::lease(Node& node) {
  // Only writers add to what must be spilled, and a send could not tell its receiver of a failure.
  const bool may_fail = std::ranges::any_of(node.operands, &Operand::writes);
  node.leases_host = host_budget_->lease(node.operands, term_of(node), may_fail);
  if (host_budget_->has_jobs()) on_host_change();
  return node.leases_host;
}

bool Coherence::lease_for_copy(const Operand& operand) {
  if (!host_budget_) return true;
  const bool leased = host_budget_->lease_for_copy(operand);
  if (host_budget_->has_jobs()) on_host_change();
  return leased;
}

void Coherence::release_copy(Datum& datum) {
  if (!host_budget_) return;
  const Operand operand{&datum, Mode::read};
  host_budget_->release({&operand, 1}, HostBudget::Term::brief);
  on_host_change();
}

void Coherence::on_host_change() {
  ++epoch_;
  if (awaiting_room_.size == 0 && !host_budget_->has_jobs()) return;
  spiller_has_work_ = true;
  wake_.spiller();
}

std::vector<Node*> Coherence::admit_to_host() {
  const std::scoped_lock lock{mutex_};
  spiller_has_work_ = false;
  std::vector<Node*> admitted;
  while (awaiting_room_.size != 0) {
    try {
      if (!lease(*awaiting_room_.first)) break;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the node meets it again when it is staged.
    }
    admitted.push_back(awaiting_room_.pop());
  }
  return admitted;
}

std::optional<HostBudget::DiskJob> Coherence::take_disk_job() {
  const std::scoped_lock lock{mutex_};
  const auto job = host_budget_->take_job();
  on_disk_job_.store(job.has_value(), std::memory_order_relaxed);
  return job;
}

std::vector<Node*> Coherence::finish_disk_job(const HostBudget::DiskJob& job,
                                              const std::exception_ptr& failure) {
  const std::scoped_lock lock{mutex_};
  on_disk_job_.store(false, std::memory_order_relaxed);
  host_budget_->finish_job(job, failure);
  count_copy(job.is_save ? LinkStatistics::host : LinkStatistics::disk,
             job.is_save ? LinkStatistics::disk : LinkStatistics::host, job.block.size());
  on_host_change();
  return std::exchange(job.datum->copies.parked, {});
}

}  // namespace core
}  // namespace orrery

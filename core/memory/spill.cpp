#include "memory/spill.hpp"

#include <algorithm>
#include <utility>

namespace orrery::core {

bool Spill::lease_operands(Node& node) {
  // Only writers add to what must be spilled, and a send could not tell its receiver of a failure.
  const bool may_fail = std::ranges::any_of(node.operands, &Operand::writes);
  node.leases_host = lease(node.operands, term_of(node), may_fail);
  if (has_jobs()) on_change();
  return node.leases_host;
}

bool Spill::lease_or_queue(Node& node) {
  if (node.leases_host || std::ranges::none_of(node.operands, counts)) return true;
  // First come, first served, so that a large task is not starved. After a disk failure each tries for
  // itself.
  if ((awaiting_room_.size == 0 || disk_has_failed()) && lease_operands(node)) return true;
  awaiting_room_.push(node);
  return false;
}

void Spill::end_lease(Node& node) {
  node.leases_host = false;
  release(node.operands, term_of(node));
  on_change();
}

void Spill::on_change() {
  directory_.advance_epoch();
  if (awaiting_room_.size == 0 && !has_jobs()) return;
  has_work_ = true;
  wake_spiller_();
}

std::vector<Node*> Spill::admit() {
  const auto lock = directory_.lock();
  has_work_ = false;
  std::vector<Node*> admitted;
  while (awaiting_room_.size != 0) {
    try {
      if (!lease_operands(*awaiting_room_.first)) break;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the node meets it again when it is staged.
    }
    admitted.push_back(awaiting_room_.pop());
  }
  return admitted;
}

std::optional<Spill::DiskJob> Spill::begin_disk_job() {
  const auto lock = directory_.lock();
  const auto job = take_job();
  is_on_disk_job_.store(job.has_value(), std::memory_order_relaxed);
  return job;
}

std::vector<Node*> Spill::finish_disk_job(const DiskJob& job, const std::exception_ptr& failure) {
  const auto lock = directory_.lock();
  is_on_disk_job_.store(false, std::memory_order_relaxed);
  finish_job(job, failure);
  directory_.count_copy(job.is_save ? LinkStatistics::host : LinkStatistics::disk,
                        job.is_save ? LinkStatistics::disk : LinkStatistics::host, job.block.size());
  on_change();
  return std::exchange(job.datum->copies.parked, {});
}

}  // namespace orrery::core

#include "flow/committer.hpp"

#include "engine/handles.hpp"
#include "support/assert.hpp"

namespace orrery::api {

core::NodeRef Committer::commit(core::Submission& submission, const mpi::Steps& steps) {
  core::NodeRef last;
  for (const auto& step : steps) {
    if (const auto* task = std::get_if<mpi::TaskStep>(&step)) {
      last = add(submission, *task);
    } else if (const auto* transfer = std::get_if<mpi::TransferStep>(&step)) {
      last = add(submission, *transfer);
    } else if (const auto* discard = std::get_if<mpi::DiscardStep>(&step)) {
      last = add(submission, *discard);
    } else {
      const auto& [datum, keeps_contents, done] = std::get<mpi::DeletionStep>(step);
      last = core::add_deletion(submission, *datum, keeps_contents, done);
    }
  }
  return last;
}

core::NodeRef Committer::add(core::Submission& submission, const mpi::TaskStep& step) {
  if (step.refusal) return submission.add_failed(*step.task, step.refusal);
  return submission.add(*step.task, step.places ? *step.places : engine_.check(*step.task));
}

core::NodeRef Committer::add(core::Submission& submission, const mpi::TransferStep& step) {
  ORRERY_ASSERT(progress_engine != nullptr);
  const bool sends = step.access.mode == core::Mode::read;
  const mpi::TransferKey& key = step.transfer.key;
  std::vector<core::NodeRef> after = take_discards(step.allowance.value_or(SIZE_MAX));
  core::NodeRef* latest = key.handle.is_tagged() ? &tag_order_.latest(key.handle, key.peer, sends) : nullptr;
  if (latest != nullptr && latest->unfinished()) after.push_back(*latest);
  const core::NodeRef added =
      submission.add_with({.action = sends ? &progress_engine->send() : &progress_engine->receive(),
                           .name = step.origin.name,
                           .site = step.origin.site,
                           .accesses = {&step.access, 1},
                           .priority = step.origin.priority,
                           .after = after,
                           .awaits = sends ? mpi::awaited_by_send : mpi::awaited_by_receive},
                          step.transfer);
  if (latest != nullptr) *latest = added;
  return added;
}

core::NodeRef Committer::add(core::Submission& submission, const mpi::DiscardStep& step) {
  const std::vector<core::NodeRef> after = take_discards(step.allowance.value_or(SIZE_MAX));
  if (step.allowance && after.empty()) return {};
  const core::NodeRef added = core::add_discard(submission, *step.datum, step.site, after);
  if (!step.copy_bytes) return added;
  for (; !dropped_.empty() && !dropped_.front().discard.unfinished(); dropped_.pop_front())
    dropped_bytes_ -= dropped_.front().bytes;
  dropped_.push_back({*step.copy_bytes, added});
  dropped_bytes_ += *step.copy_bytes;
  return added;
}

std::vector<core::NodeRef> Committer::take_discards(std::size_t allowance) {
  std::vector<core::NodeRef> discards;
  for (; dropped_bytes_ > allowance; dropped_.pop_front()) {
    discards.push_back(dropped_.front().discard);
    dropped_bytes_ -= dropped_.front().bytes;
  }
  return discards;
}

}  // namespace orrery::api

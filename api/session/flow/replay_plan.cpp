#include "flow/replay_plan.hpp"

#include <algorithm>

namespace orrery::api {
namespace {

/// The first pass settles which member has written each entry last, the second which halos move, and the
/// third which parcels are packed ahead. Every later pass derives what the one before it did.
constexpr int passes_to_settle = 3;
/// A plan is committed at once, so it must be small beside the window.
constexpr std::size_t most_planned_steps = 4096;

}  // namespace

ReplayPlan::State ReplayPlan::look(const State* known) const {
  State state{TaskExpander::changes_to(data_), 0, flow_.distributor()};
  core::Hash hash;
  const auto add = [&](const Datum* datum) {
    if (const mpi::DirectoryEntry* entry = mpi::directory_entry_of(*datum)) hash.add(entry->fingerprint());
  };
  std::ranges::for_each(data_, add);
  if (known == nullptr || known->tree_changes == state.tree_changes) std::ranges::for_each(parcels_, add);
  state.directory = hash.value();
  return state;
}

bool ReplayPlan::holds(std::uint64_t batch) {
  const bool is_undisturbed = std::exchange(last_batch_, batch) + 1 == batch;
  if (is_undisturbed && state_.distributor == flow_.distributor()) return has_plan_;
  if (look(&state_) != state_ || (trail_ && !flow_.distributor()->can_repeat(*trail_))) {
    has_plan_ = false;
    passes_ = 0;
  }
  return has_plan_;
}

void ReplayPlan::commit(Committer& committer, core::Submission& submission) {
  if (trail_) flow_.distributor()->repeat(*trail_);
  for (Step& step : steps_) {
    if (const auto* kept = std::get_if<KeptTask>(&step)) {
      kept->with_task(kept->accesses, [&](const detail::Task& task) { submission.add(task, kept->places); });
    } else if (auto* transfer = std::get_if<mpi::TransferStep>(&step)) {
      flow_.distributor()->number(*transfer);
      committer.add(submission, *transfer);
    } else {
      committer.add(submission, std::get<mpi::DiscardStep>(step));
    }
  }
}

bool ReplayPlan::keep(const mpi::Steps& steps) {
  for (const auto& step : steps) {
    if (const auto* run = std::get_if<mpi::TaskStep>(&step)) {
      std::optional<KeptTask> task = KeptTask::of(*run);
      if (!task) return false;
      if (!run->places) task->places = flow_.engine().check(*run->task);
      steps_.emplace_back(std::move(*task));
    } else if (const auto* transfer = std::get_if<mpi::TransferStep>(&step)) {
      steps_.emplace_back(*transfer);
    } else if (const auto* discard = std::get_if<mpi::DiscardStep>(&step)) {
      steps_.emplace_back(*discard);
    } else {
      return false;
    }
  }
  return steps_.size() <= most_planned_steps;
}

void ReplayPlan::observe(const Pass& pass) {
  const bool may_keep = std::exchange(passes_, passes_ + 1) >= passes_to_settle;
  mpi::Distributor* distributor = may_keep ? flow_.distributor() : nullptr;
  steps_.clear();
  parcels_.clear();
  trail_.reset();
  State before;
  const TaskFlow::Counts start = flow_.inspect([&](TaskFlow::Counts /*counts*/) {
    before = look(nullptr);
    if (distributor != nullptr) distributor->begin_trail();
  });
  bool is_repeatable = may_keep;
  std::uint64_t own_batches = 0;
  std::exception_ptr refusal;
  try {
    pass([&](const mpi::Steps& steps) {
      ++own_batches;
      is_repeatable = is_repeatable && keep(steps);
    });
  } catch (...) {
    refusal = std::current_exception();
  }
  flow_.inspect([&](TaskFlow::Counts end) {
    if (distributor != nullptr) trail_ = distributor->end_trail();
    const bool was_alone =
        !refusal && start.batches == last_batch_ && end.batches == start.batches + own_batches;
    has_plan_ = is_repeatable && was_alone && end.collections == start.collections &&
                end.unsettlings == start.unsettlings && (trail_ || distributor == nullptr) &&
                look(nullptr).directory == before.directory &&
                std::ranges::none_of(data_, TaskExpander::is_reduced_into);
    has_plan_ ? note_parcels() : steps_.clear();
    if (!was_alone || may_keep) passes_ = 0;
    state_ = look(nullptr);
    last_batch_ = end.batches;
  });
  if (may_keep) rest_ = has_plan_ ? 0 : std::exchange(next_rest_, 2 * next_rest_);
  if (refusal) std::rethrow_exception(refusal);
}

void ReplayPlan::note_parcels() {
  for (const Step& step : steps_) {
    const auto* transfer = std::get_if<mpi::TransferStep>(&step);
    if (transfer != nullptr && !std::ranges::binary_search(data_, transfer->access.datum))
      parcels_.push_back(transfer->access.datum);
  }
}

void ReplayPlan::replay(const Pass& pass) {
  if (rest_ != 0) {
    --rest_;
    return pass({});
  }
  flow_.engine().waits().for_room();
  const bool is_done = flow_.commit_planned(
      [this](std::uint64_t batch) { return holds(batch); },
      [this](Committer& committer, core::Submission& submission) { commit(committer, submission); });
  if (!is_done) observe(pass);
}

}  // namespace orrery::api

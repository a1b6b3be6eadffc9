#include "flow/fusion.hpp"

#include <algorithm>

#include "scheduling/work.hpp"

namespace orrery::api {

std::unique_ptr<Fusion> Fusion::of(TaskFlow& flow, std::vector<Call> calls) {
  core::Engine& engine = flow.engine();
  const core::Memories& memories = engine.memories();
  // A trace shows every task, and a limit on the host's memory counts on their coming one by one.
  if (flow.distributor() != nullptr || memories.spaces.size() != 1 ||
      !memories.spaces.front().device().has_graphs() || memories.spill || engine.recorder() != nullptr ||
      std::ranges::none_of(calls, [](const Call& call) { return call.task != nullptr; }))
    return nullptr;
  std::vector<core::Places> places;
  for (const Call& call : calls) {
    places.emplace_back();
    if (!call.task && call.discarded->is_foreign) return nullptr;
    if (!call.task) continue;
    RecordedTask::Repeat repeat;
    call.task->fill(repeat);
    places.back() = engine.check(repeat.task);
    // A graph has its operands' shapes built in. And a fused replay ends its reductions, which would change
    // the order of a reproducible one.
    const auto is_unfit = [](const Access& access) {
      return access.datum->is_foreign || !access.datum->layout->variable_shape().empty() ||
             (access.reducer != nullptr && access.reducer->is_reproducible);
    };
    if ((places.back() & core::place_of(core::DeviceId{0})) == 0 || repeat.task.options.group ||
        std::ranges::any_of(repeat.task.accesses, is_unfit))
      return nullptr;
  }
  return std::make_unique<Fusion>(flow, std::move(calls), std::move(places));
}

std::vector<Datum*> Fusion::data_of(const std::vector<Call>& calls) {
  std::vector<Datum*> data;
  for (const Call& call : calls) {
    if (!call.task) data.push_back(call.discarded);
    if (!call.task) continue;
    for (const Access& access : call.task->outline().accesses) data.push_back(access.datum);
  }
  std::ranges::sort(data);
  data.erase(std::ranges::unique(data).begin(), data.end());
  return data;
}

Fusion::Fusion(TaskFlow& flow, std::vector<Call> calls, std::vector<core::Places> places)
    : flow_{flow}, calls_{std::move(calls)}, places_{std::move(places)}, data_{data_of(calls_)} {}

Fusion::~Fusion() {
  if (flow_.engine().progress_context().is_abandoned()) return;
  flow_.expand_together([this](TaskExpander& /*expander*/, Batch& batch) { drop_plan(batch); });
}

bool Fusion::is_worthwhile() const {
  const core::CostModel& model = flow_.engine().cost_model();
  double on_device = 0;
  double on_one_core = 0;
  double longest = 0;
  for (std::size_t at = 0; at < calls_.size(); ++at) {
    if (!calls_[at].task) continue;
    if ((places_[at] & core::on_cpus) == 0) return true;
    RecordedTask::Repeat repeat;
    calls_[at].task->fill(repeat);
    const core::Work work{repeat.task};
    const double on_core = model.estimator().predict(work, model.workers().front(), {}).seconds;
    on_device += model.estimator().predict(work, model.workers().back(), {}).seconds;
    on_one_core += on_core;
    longest = std::max(longest, on_core);
  }
  // Otherwise the cores would add too much to be left idle.
  constexpr double least_speedup = 2;
  return least_speedup * on_device <= std::max(longest, on_one_core / static_cast<double>(model.cpus()));
}

void Fusion::end_reductions(TaskExpander& expander) const {
  for (Datum* datum : data_) expander.prepare({datum, Mode::watch}, datum->name.made_at);
}

void Fusion::expand(TaskExpander& expander, Batch& batch) const {
  struct Kept {
    RecordedTask::Repeat repeat;
    std::vector<Access> accesses;
  };
  for (std::size_t at = 0; at < calls_.size(); ++at) {
    const Call& call = calls_[at];
    if (!call.task) {
      expander.prepare({call.discarded, Mode::discard}, call.site);
      batch.add_discard(*call.discarded, call.site);
      continue;
    }
    auto& [repeat, accesses] = batch.keep(Kept{});
    call.task->fill(repeat);
    accesses.assign(repeat.task.accesses.begin(), repeat.task.accesses.end());
    repeat.task.accesses = accesses;
    repeat.task.options.rank = 0;
    expander.expand({&repeat.task, places_[at]}, accesses, mpi::Rank{0});
  }
  end_reductions(expander);
}

void Fusion::drop_plan(Batch& batch) {
  if (!plan_) return;
  for (Datum* datum : plan_->expansion().temporaries) batch.add_deletion(*datum);
  plan_.reset();
}

void Fusion::substitute(Batch& batch) {
  std::optional<Expansion> expansion = Expansion::of(batch.expanded);
  const bool repeats = expansion && last_ && expansion->is_like(*last_);
  const bool has_plan = expansion && plan_ && expansion->is_like(plan_->expansion());
  is_steady_ = repeats;
  if (has_plan) {
    batch.expanded.clear();
    for (Datum* datum : expansion->temporaries) batch.add_deletion(*datum);
    plan_->add_to(batch);
  } else if (repeats) {
    std::optional<FusedPlan> plan = FusedPlan::of(flow_.engine(), *expansion);
    if (plan) batch.expanded.clear();
    drop_plan(batch);
    plan_ = std::move(plan);
    has_failed_ = !plan_;
    if (plan_) plan_->add_to(batch);
  }
  last_ = std::move(expansion);
}

bool Fusion::replay() {
  if (flow_.distributor() != nullptr) return false;
  flow_.engine().waits().for_room();
  const bool pays = is_steady_ || is_worthwhile();
  bool is_done = false;
  bool must_expand = false;
  flow_.expand_together([&](TaskExpander& expander, Batch& batch) {
    has_failed_ |= plan_ && plan_->is_refused();
    if (has_failed_) return drop_plan(batch);
    if (TaskExpander::changes_to(data_) != changes_seen_) {
      last_.reset();
      is_steady_ = false;
    }
    is_done = plan_ && is_steady_;
    must_expand = !is_done && pays;
    if (is_done) plan_->add_to(batch);
    // Accumulators from before must not be taken for this replay's temporaries.
    if (must_expand) end_reductions(expander);
  });
  if (!must_expand) return is_done;
  flow_.expand_together([&](TaskExpander& expander, Batch& batch) {
    expand(expander, batch);
    substitute(batch);
    changes_seen_ = TaskExpander::changes_to(data_);
  });
  return true;
}

}  // namespace orrery::api

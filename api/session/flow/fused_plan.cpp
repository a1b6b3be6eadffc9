#include "flow/fused_plan.hpp"

#include <algorithm>
#include <climits>
#include <iterator>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "engine/handles.hpp"

namespace orrery::api {
namespace {

using Step = Expansion::Step;

bool is_merge(const Step& step) { return step.box && step.box->kind == core::BoxTask::Kind::merge; }

/// Ends the node that the tasks before it have stood in for.
class EndOfUnfolding final : public core::Action {
 public:
  struct Arguments {
    core::Engine* engine;
    core::Node* unfolded;
  };

 private:
  bool on_ready(core::Node& node) override {
    const auto [engine, unfolded] = node.arguments_as<Arguments>();
    unfolded->role = detail::Role::hint;
    engine->complete(*unfolded, nullptr);
    return true;
  }
};
constinit EndOfUnfolding end_of_unfolding;
constinit core::Action stage_only;

void unfold(core::Engine& engine, const Expansion& expansion, std::span<Datum* const> zeroed,
            core::Node& node) {
  core::Submission submission{engine};
  core::NodeRef last;
  auto store_zeros = [](const detail::Binding* operands) {
    std::fill_n(operands[0].packed, operands[0].layout->bytes(), std::byte{});
  };
  for (Datum* datum : zeroed) {
    const std::array access{Access{datum, Mode::write, core::Ordering::covered}};
    last =
        submission.add_after(housekeeping("start of a reduction", store_zeros, access, node.site), 0, last);
  }
  for (const Step& step : expansion.steps) {
    if (step.is_last_discard) continue;
    std::vector<Access> accesses = step.accesses;
    for (Access& access : accesses) access.order = core::Ordering::covered;
    if (step.recorded || step.box) {
      step.with_task(accesses,
                     [&](const detail::Task& task) { last = submission.add_after(task, step.places, last); });
    } else {
      last = submission.add({.action = &stage_only,
                             .name = "discard",
                             .site = step.outline.site,
                             .accesses = accesses,
                             .after = {&last, 1}});
    }
  }
  submission.add_with(
      {.action = &end_of_unfolding, .name = node.name, .site = node.site, .after = {&last, 1}},
      EndOfUnfolding::Arguments{&engine, &node});
}

}  // namespace

std::optional<Expansion> Expansion::of(const mpi::Steps& expanded) {
  Expansion made;
  for (const auto& one : expanded) {
    if (const auto* deletion = std::get_if<mpi::DeletionStep>(&one))
      made.temporaries.push_back(deletion->datum);
    if (const auto* discard = std::get_if<mpi::DiscardStep>(&one))
      made.steps.push_back(
          {{.outline = {.site = discard->site}, .accesses = {{discard->datum, Mode::discard}}}});
    const auto* run = std::get_if<mpi::TaskStep>(&one);
    if (run == nullptr) continue;
    std::optional<KeptTask> task = KeptTask::of(*run);
    if (!task) return std::nullopt;
    made.steps.push_back({std::move(*task)});
  }
  std::unordered_set<const Datum*> used_later;
  for (Step& step : std::views::reverse(made.steps)) {
    if (step.recorded || step.box) {
      for (const Access& access : step.accesses) used_later.insert(access.datum);
    } else {
      step.is_last_discard = !used_later.contains(step.accesses.front().datum);
    }
  }
  return made;
}

bool Expansion::is_like(const Expansion& other) const {
  if (temporaries.size() != other.temporaries.size()) return false;
  std::unordered_map<const Datum*, const Datum*> counterparts;
  for (std::size_t at = 0; at < temporaries.size(); ++at)
    counterparts[temporaries[at]] = other.temporaries[at];
  const auto is_same_use = [&](const Access& one, const Access& its) {
    const auto counterpart = counterparts.find(one.datum);
    return one.mode == its.mode &&
           its.datum == (counterpart != counterparts.end() ? counterpart->second : one.datum);
  };
  return std::ranges::equal(steps, other.steps, [&](const Step& one, const Step& its) {
    return one.recorded == its.recorded && one.box == its.box &&
           std::ranges::equal(one.accesses, its.accesses, is_same_use);
  });
}

std::optional<FusedPlan> FusedPlan::of(core::Engine& engine, const Expansion& expansion) {
  FusedPlan plan;
  plan.expansion_ = std::make_shared<const Expansion>(expansion);
  std::vector<Datum*> zeroed;
  std::ranges::copy_if(expansion.temporaries, std::back_inserter(zeroed), &Datum::is_blank);
  plan.sequence_ = std::make_shared<core::Sequence>(
      zeroed,
      [&engine, steps = plan.expansion_, zeroed](core::Node& node) { unfold(engine, *steps, zeroed, node); });
  plan.outline_ = {.name = "replay", .kernel = &core::sequence_kernel, .role = detail::Role::housekeeping};
  plan.outline_.options = {.priority = INT_MIN, .worker = static_cast<int>(engine.cost_model().cpus())};

  // What the steps so far have done to each datum.
  struct Use {
    Mode mode = Mode::none;
    bool is_discarded = false;
  };
  std::unordered_map<Datum*, Use> uses;
  for (Datum* datum : expansion.temporaries)
    uses[datum] = {Mode::write, std::ranges::count(zeroed, datum) == 0};
  for (const Step& step : expansion.steps) {
    if (!step.recorded && !step.box) {
      uses[step.accesses.front().datum].is_discarded = true;
      continue;
    }
    const bool merges_into_nothing = is_merge(step) && uses[step.accesses.back().datum].is_discarded;
    for (const Access& access : step.accesses) {
      Use& use = uses[access.datum];
      if (!includes(access.mode, Mode::read) || (merges_into_nothing && &access == &step.accesses.back()))
        continue;
      if (use.is_discarded) return std::nullopt;
      if (use.mode == Mode::none) use.mode = Mode::read;
    }
    for (const Access& access : step.accesses) {
      if (includes(access.mode, Mode::write)) uses[access.datum] = {uses[access.datum].mode | Mode::write};
    }
    bool is_possible = true;
    step.with_task(step.accesses, [&](const detail::Task& task) {
      const core::Node& node = plan.sequence_->append(task, !merges_into_nothing);
      is_possible = !step.box || core::is_strided(node);
      plan.outline_.options.priority = std::max(plan.outline_.options.priority, task.options.priority);
      if (step.recorded && plan.outline_.site.line() == 0) plan.outline_.site = task.site;
    });
    if (!is_possible) return std::nullopt;
  }

  std::size_t bytes = 0;
  std::vector<Datum*> data = expansion.temporaries;
  for (const Step& step : expansion.steps)
    std::ranges::transform(step.accesses, std::back_inserter(data), &Access::datum);
  for (Datum* datum : data) {
    const auto first_mention = uses.extract(datum);
    if (!first_mention) continue;
    const Use& use = first_mention.mapped();
    if (use.mode != Mode::none) plan.accesses_.push_back({datum, use.mode});
    if (use.is_discarded) plan.discarded_.push_back(datum);
    bytes += datum->copies.home ? 0 : datum->layout->declared_bytes();
  }
  // With less to spare, tasks that run one by one would evict less.
  if (bytes > engine.workers().back().worker.memory / 8 * 7) return std::nullopt;
  for (Datum* datum : zeroed) datum->is_blank = false;
  return plan;
}

void FusedPlan::add_to(Batch& batch) const {
  struct Kept {
    std::shared_ptr<core::Sequence> sequence;
    std::vector<Access> accesses;
    detail::Task task;
  };
  Kept& kept = batch.keep(Kept{sequence_, accesses_, outline_});
  kept.task.arguments = &kept.sequence;
  kept.task.accesses = kept.accesses;
  batch.expanded.emplace_back(mpi::TaskStep{&kept.task, core::place_of(core::DeviceId{0})});
  for (Datum* datum : discarded_) batch.add_discard(*datum, outline_.site);
}

}  // namespace orrery::api

#include "recording.hpp"

#include "flow/collective_calls.hpp"
#include "scheduling/eligibility.hpp"

namespace orrery::api {

void Recording::submit(const detail::Task& task, std::span<const Reference> operands) {
  if (!task.kernel->is_repeatable) {
    core::refuse(task,
                 "cannot be recorded, since its replays would share a mutable lambda or a value that is not "
                 "trivially copyable: capture such values in a lambda that is not mutable");
  }
  const Fusion::Call call{std::make_shared<RecordedTask>(task)};
  repeat(call);
  calls_.emplace_back(call);
  references_.insert(references_.end(), operands.begin(), operands.end());
}

void Recording::add_discard(const Reference& datum, std::source_location site) {
  calls_.emplace_back(Fusion::Call{nullptr, datum.get(), site});
  references_.push_back(datum);
}

void Recording::add(const Reference& datum, std::function<void(Session&, Datum*)> call) {
  calls_.emplace_back(OtherCall{datum.get(), std::move(call)});
  references_.push_back(datum);
}

void Recording::add_all(const Recording& other) {
  calls_.insert(calls_.end(), other.calls_.begin(), other.calls_.end());
  references_.insert(references_.end(), other.references_.begin(), other.references_.end());
}

void Recording::repeat(const Fusion::Call& call, const TaskFlow::Observer& observer) {
  if (!call.task) return discard(*flow_, call.discarded, call.site, observer);
  RecordedTask::Repeat again;
  call.task->fill(again);
  observer ? flow_->submit_observed(again.task, observer) : session_.submit(again.task);
}

void Recording::examine() {
  std::vector<Fusion::Call> plain;
  bool may_have_plan = true;
  for (const Call& call : calls_) {
    const auto* one = std::get_if<Fusion::Call>(&call);
    if (one == nullptr) return;
    plain.push_back(*one);
    // The models may choose another rank each time, and a group may be gone.
    const TaskOptions options = one->task ? one->task->outline().options : TaskOptions{};
    may_have_plan &= options.rank != any_rank && !options.group;
  }
  std::vector<Datum*> data = Fusion::data_of(plain);
  if (may_have_plan && std::ranges::none_of(data, &Datum::is_foreign)) plan_.emplace(*flow_, std::move(data));
  fusion_ = Fusion::of(*flow_, std::move(plain));
}

void Recording::replay() {
  session_.progress_context().refuse_if_abandoned();
  std::call_once(is_examined_, &Recording::examine, this);
  if (fusion_ && fusion_->replay()) return;
  const auto pass = [this](const TaskFlow::Observer& observer) {
    for (const Call& call : calls_) {
      const auto* other = std::get_if<OtherCall>(&call);
      other != nullptr ? other->call(session_, other->datum) : repeat(std::get<Fusion::Call>(call), observer);
    }
  };
  // A pass may wait for room, so a second thread does without the plan instead of waiting for the first.
  const std::unique_lock lock{plan_mutex_, std::try_to_lock};
  plan_&& lock ? plan_->replay(pass) : pass({});
}

}  // namespace orrery::api

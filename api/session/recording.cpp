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

void Recording::repeat(const Fusion::Call& call) {
  if (!call.task) return discard(*flow_, call.discarded, call.site);
  RecordedTask::Repeat again;
  call.task->fill(again);
  session_.submit(again.task);
}

void Recording::replay() {
  session_.progress_context().refuse_if_abandoned();
  std::call_once(is_examined_, [this] {
    std::vector<Fusion::Call> fusable;
    for (const Call& call : calls_) {
      if (const auto* plain = std::get_if<Fusion::Call>(&call)) fusable.push_back(*plain);
    }
    if (fusable.size() == calls_.size()) fusion_ = Fusion::of(*flow_, std::move(fusable));
  });
  if (fusion_ && fusion_->replay()) return;
  for (const Call& call : calls_) {
    const auto* other = std::get_if<OtherCall>(&call);
    other != nullptr ? other->call(session_, other->datum) : repeat(std::get<Fusion::Call>(call));
  }
}

}  // namespace orrery::api

// Recording a loop's body, and replaying it.

#include <fmt/format.h>

#include <orrery/runtime.hpp>

#include "recording.hpp"

namespace orrery {

api::Recording* Runtime::recording() const {
  return recording_thread_.load(std::memory_order_relaxed) == std::this_thread::get_id() &&
                 !session_->waits().must_not_block()
             ? recording_.load()
             : nullptr;
}

void Runtime::refuse_while_recording(const char* call) const {
  if (recording() != nullptr)
    throw UsageError{fmt::format("{} is not allowed in the body of record()", call)};
}

Recording Runtime::record(const std::function<void()>& body) {
  session_->waits().refuse_inside_task("record()");
  Recording made;
  made.calls_ = std::make_shared<api::Recording>(*session_);
  if (api::Recording* none = nullptr; !recording_.compare_exchange_strong(none, made.calls_.get()))
    throw UsageError{"only one recording can be made at a time"};
  recording_thread_ = std::this_thread::get_id();
  const auto stop = [](Runtime* runtime) {
    runtime->recording_thread_ = std::thread::id{};
    runtime->recording_ = nullptr;
  };
  const std::unique_ptr<Runtime, decltype(stop)> stopping{this};
  body();
  return made;
}

void Runtime::replay(const Recording& recording) {
  session_->waits().refuse_inside_task("replay()");
  if (!recording.calls_ || !recording.calls_->belongs_to(*session_))
    throw UsageError{"the recording is empty, or belongs to another runtime"};
  api::Recording* outer = this->recording();
  recording.calls_->replay();
  if (outer != nullptr) outer->add_all(*recording.calls_);
}

void Runtime::submit_and_record(const detail::Task& task, std::span<const AnyHandle> handles) {
  api::Recording* calls = recording();
  if (calls == nullptr) return submit_untyped(task);
  std::vector<api::Reference> references;
  references.reserve(handles.size());
  for (const AnyHandle& handle : handles) references.push_back(handle.datum_);
  calls->submit(task, references);
}

}  // namespace orrery

// Order that does not follow from the data: events and pauses.
#include <orrery/runtime.hpp>

#include "engine/counting_event.hpp"
#include "scheduling/eligibility.hpp"
#include "session.hpp"

namespace orrery {

bool Event::has_happened() const { return counting_event_->count() != 0; }

Event Runtime::event() { return Event{std::make_shared<core::CountingEvent>("event", ++events_)}; }

void Runtime::notify(const Event& event) {
  refuse_while_recording("notify()");
  session_->reach(*event.counting_event_);
}

void Runtime::wait_for(const Event& event) {
  session_->waits().refuse_inside_task("wait_for()");
  refuse_while_recording("wait_for()");
  session_->wait_for(*event.counting_event_, 1, "a wait", core::Waits::OnTrouble::throw_error);
}

void Runtime::submit_untyped(detail::Task task, const Dependencies& dependencies) {
  refuse_while_recording("submit_with()");
  std::vector<core::Access> accesses{task.accesses.begin(), task.accesses.end()};
  for (core::Access& access : accesses) {
    if (session_->flow()->checked(access.datum).has_owner)
      core::refuse(task, "cannot have both dependencies and distributed data");
    if (dependencies.follows_data) continue;
    if (access.mode != core::Mode::scratch && api::TaskExpander::concerns(access))
      core::refuse(task, "must follow data that is split or reduced into");
    access.order = core::Ordering::none;
  }
  if (task.options.rank) core::refuse(task, "cannot have both dependencies and a rank");
  std::vector<detail::Condition> after;
  after.reserve(dependencies.after.size());
  for (const Event& event : dependencies.after) after.push_back({event.counting_event_.get(), 1});
  std::vector<std::shared_ptr<core::CountingEvent>> signals;
  signals.reserve(dependencies.signals.size());
  for (const Event& event : dependencies.signals) signals.push_back(event.counting_event_);
  const detail::Links links{.after = after, .signals = signals};
  task.accesses = accesses;
  task.links = &links;
  session_->submit(task);
}

PauseScope::PauseScope(api::Session& session) : session_{session} { session_.scheduler().pause(); }
PauseScope::~PauseScope() {
  if (!session_.progress_context().is_abandoned()) session_.scheduler().end_pause();
}
PauseScope Runtime::pause() { return PauseScope{*session_}; }

}  // namespace orrery

#pragma once

#include <memory>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

namespace core {
class CountingEvent;
}

/// An explicit dependency between rank-local tasks, made by `Runtime::event`. An event happens once: when a
/// task that signals it ends, or when the program calls `Runtime::notify`. A task may wait for an event
/// before the task that signals it has been submitted. Copies of an `Event` refer to the same event.
class ORRERY_API Event {
 public:
  /// Returns whether the event has happened. It does not block, and any thread may call it.
  bool has_happened() const;

 private:
  friend class Runtime;
  explicit Event(std::shared_ptr<core::CountingEvent> counting_event)
      : counting_event_{std::move(counting_event)} {}

  std::shared_ptr<core::CountingEvent> counting_event_;
};

/// The explicit dependencies of a task, for `Runtime::submit_with`.
struct Dependencies {
  /// The task starts only after all of these events have happened.
  std::vector<Event> after = {};
  /// These events happen when the task ends, even if it fails.
  std::vector<Event> signals = {};
  /// Whether the task also has the implicit dependencies that follow from its operands. If false, the runtime
  /// only ensures that the task never overlaps with a writer of the same data. The task is then refused if it
  /// uses data that is split or reduced into.
  bool follows_data = true;
};

}  // namespace orrery

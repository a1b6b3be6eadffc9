#pragma once

#include <memory>
#include <vector>

#include <orrery/export.hpp>

namespace orrery {

namespace core {
class CountingEvent;
}

/// Something that happens once on this rank: when a task that signals it ends, or when the program notifies
/// it. Tasks may wait for it before either has been called for. Copies are the same event.
class ORRERY_API Event {
 public:
  bool has_happened() const;

 private:
  friend class Runtime;
  explicit Event(std::shared_ptr<core::CountingEvent> counting_event)
      : counting_event_{std::move(counting_event)} {}

  std::shared_ptr<core::CountingEvent> counting_event_;
};

/// What orders a task besides its data, or instead of it.
struct Dependencies {
  std::vector<Event> after = {};
  /// They happen when the task has ended, also if it has failed.
  std::vector<Event> signals = {};
  /// If false, the task has no place in its data's order. It still never overlaps with a writer of that data.
  bool follows_data = true;
};

}  // namespace orrery

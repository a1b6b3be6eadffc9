#include "report/analyse/idle_time.hpp"

#include "report/analyse/holds.hpp"
#include "report/analyse/time_ledger.hpp"

namespace orrery::report {
namespace {

enum class Subject : std::uint8_t { task, copy, message };

struct Change {
  double time = 0;
  Index owner = 0;  ///< A task's worker, or a copy's rank.
  Subject subject = Subject::task;
  Stage stage = Stage::ready;
  std::int8_t step = 0;
};

std::vector<Change> list_changes(const Recording& recording, const Period& period) {
  std::vector<Change> changes;
  const auto add = [&](Interval time, Subject subject, Index owner = 0, Stage stage = {}) {
    time = period.clip(time);
    if (time.length() <= 0) return;
    changes.push_back({time.start, owner, subject, stage, 1});
    changes.push_back({time.end, owner, subject, stage, -1});
  };

  const std::vector<Hold> holds = find_holds(recording);
  for (Index at = 0; at < recording.nodes.size(); ++at) {
    const Node& node = recording.nodes[at];
    if (node.kind == NodeKind::send) add(node.time, Subject::message);
    if (node.kind == NodeKind::receive && node.other_end != absent)
      add({recording.nodes[node.other_end].time.start, node.time.end}, Subject::message);
    if (!node.runs() || !period.meets(node.time)) continue;

    // An accelerator may start a task before the host has seen its predecessor end.
    const double ready = std::min(node.ready, node.time.start);
    const Hold& hold = holds[at];
    const auto add_stage = [&](Stage stage, Interval time) { add(time, Subject::task, node.worker, stage); };
    add_stage(Stage::unreleased, {hold.unblocked, std::min(hold.released, ready)});
    add_stage(Stage::in_transit, {hold.released, std::min(hold.delivered, ready)});
    add_stage(Stage::ready, {std::min(hold.delivered, ready), node.time.start});
    add_stage(node.kind == NodeKind::task ? Stage::running_task : Stage::running_chore, node.time);
  }
  for (const CrewMember& member : recording.crews)
    add(member.time, Subject::task, member.worker, Stage::running_task);
  for (const Activity& copy : recording.activities) {
    if (copy.kind == ActivityKind::copy) add(copy.time, Subject::copy, copy.rank);
  }
  std::ranges::sort(changes, {}, &Change::time);
  return changes;
}

}  // namespace

std::vector<TimeUse> time_use_by_worker(const Recording& recording, const Period& period) {
  TimeLedger ledger{recording, period.start};
  for (const Change& change : list_changes(recording, period)) {
    ledger.advance(change.time);
    switch (change.subject) {
      case Subject::task: ledger.count_task(change.owner, change.stage, change.step); break;
      case Subject::copy: ledger.count_copy(change.owner, change.step); break;
      case Subject::message: ledger.count_message(change.step); break;
    }
  }
  ledger.advance(period.end);
  return ledger.close();
}

}  // namespace orrery::report

#include "engine/counting_event.hpp"

#include <fmt/format.h>

#include "engine/submission.hpp"

namespace orrery::core {

bool CountingEvent::keeps_waiting(std::uint64_t count) {
  if (count_ >= count) return false;
  is_watched_ = true;
  return count_ < count;
}

void CountingEvent::promise(NodeRef source) {
  state_.source = source;
  for (const Kept& kept : kept_) kept.gate->arguments_as<Gate>().source = source;
}

void CountingEvent::reach(Engine& engine) {
  const std::uint64_t reached = ++count_;
  if (!is_watched_) return;
  {
    Submission submission{engine};
    std::erase_if(kept_, [&](const Kept& kept) {
      if (kept.count <= reached) submission.open(*kept.gate);
      return kept.count <= reached;
    });
  }
  engine.progress_context().notify();
}

void CountingEvent::wait(Engine& engine, std::uint64_t count, std::string_view call,
                         Waits::OnTrouble on_trouble) {
  const Node* awaited = nullptr;
  {
    const Submission lock{engine};
    if (!keeps_waiting(count)) return;
    if (state_.source.unfinished()) awaited = state_.source.node;
  }
  const std::string told = fmt::format("{} for {} {}", call, state_.noun, state_.number);
  engine.waits().until(
      [&] { return count_ >= count; },
      {.call = told, .awaited = awaited, .on_trouble = on_trouble, .may_be_circular = awaited != nullptr});
}

}  // namespace orrery::core

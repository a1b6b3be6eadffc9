#include "engine/waits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "engine/engine.hpp"
#include "support/messages.hpp"

namespace orrery::core {

void Waits::make_room() {
  const auto is_full = [&] {
    const std::uint64_t limit = graph_.recycled() + window_.load();
    room_until_.store(limit, std::memory_order_relaxed);
    return graph_.submitted() >= limit;
  };
  if (!is_full() || engine_.lobby().driver().inside_step()) return;

  // Waiting for a quarter of the window keeps the submitter from waking for every task.
  const auto has_drained = [&] {
    const std::uint64_t submitted = graph_.submitted();
    return has_recycled(submitted - std::min<std::uint64_t>(submitted, window_.load() * 3 / 4));
  };
  while (user_holds_data()) {
    // With transfers pending, a late rank is the likelier cause, and is no reason to grow.
    const Background* background = engine_.lobby().background();
    const double glance = background != nullptr && background->has_work() ? 1 : 0.01;
    const std::uint64_t before = graph_.recycled();
    if (engine_.lobby().wait(has_drained, glance)) return;
    if (graph_.recycled() == before && !is_active()) {
      window_ = 2 * window_;
      return;
    }
  }
  until(has_drained, "room to submit");
}

bool Waits::for_all(OnStall on_stall) {
  Coherence& coherence = engine_.coherence();
  coherence.begin_write_back();
  const auto all_done = [&] { return has_recycled(graph_.submitted()) && !coherence.downloads_pending(); };
  const bool done = until(all_done, "its tasks", on_stall);
  coherence.end_write_back();
  window_ = set_window_;
  room_until_ = 0;
  return done;
}

bool Waits::until(const std::function<bool()>& done, std::string_view what, OnStall on_stall,
                  double patience) {
  constexpr double glance = 1;
  double stalled = 0;
  bool warned = false;
  for (std::uint64_t seen = graph_.recycled(); !engine_.lobby().wait(done, glance);) {
    const std::uint64_t before = std::exchange(seen, graph_.recycled());
    stalled = seen == before && !is_active() ? stalled + glance : 0;
    if (stalled < patience || std::exchange(warned, true)) continue;
    warn(fmt::format("rank {} has had nothing to run for {} s, and waits for {}{}", rank_, stalled, what,
                     describe_oldest()));
    if (on_stall == OnStall::give_up) return false;
  }
  return true;
}

std::string Waits::describe_oldest() const {
  const std::scoped_lock lock{engine_.submission_lock_};
  const Node* node = graph_.oldest_unfinished();
  if (node == nullptr) return {};
  return fmt::format(
      ": the oldest, '{}' ({}:{}), waits for {}", node->name, node->site.file_name(), node->site.line(),
      node->action != nullptr && node->awaits != nullptr ? node->awaits(*node) : "its data, or a worker");
}

bool Waits::is_active() const {
  const Background* background = engine_.lobby().background();
  return std::ranges::any_of(engine_.workers_, [](const auto& worker) { return worker->is_busy(); }) ||
         engine_.coherence().is_spilling() || (background != nullptr && background->moving());
}

bool Waits::has_recycled(std::uint64_t count) {
  if (graph_.recycled() >= count) return true;
  std::uint64_t earliest = wake_at_.load();
  while (count < earliest && !wake_at_.compare_exchange_weak(earliest, count)) {
  }
  return graph_.recycled() >= count;
}

void Waits::on_recycled(std::uint64_t recycled) {
  if (recycled < wake_at_.load()) return;
  wake_at_ = never;  // Each waiter that is not yet satisfied sets it again.
  engine_.lobby().notify();
}

void Waits::refuse_inside_task(std::string_view call) const {
  if (engine_.lobby().driver().inside_step()) {
    throw UsageError{fmt::format("{} is not allowed inside a task", call)};
  }
}

void Waits::refuse_while_holding(std::string_view call) const {
  const std::scoped_lock lock{mutex_};
  if (holds_.contains(std::this_thread::get_id())) {
    throw UsageError{
        fmt::format("{} would never return: this thread has acquired data and not released it", call)};
  }
}

bool Waits::user_holds_data() const {
  const std::scoped_lock lock{mutex_};
  return !holds_.empty();
}

void Waits::add_hold(std::thread::id thread) {
  const std::scoped_lock lock{mutex_};
  ++holds_[thread];
}

void Waits::remove_hold(std::thread::id thread) {
  const std::scoped_lock lock{mutex_};
  if (--holds_[thread] == 0) holds_.erase(thread);
}

}  // namespace orrery::core

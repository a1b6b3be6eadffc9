#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <vector>

#include "node/gate.hpp"
#include "waiting/waits.hpp"

namespace orrery::core {

class Engine;

/// Counts how often something has happened: a task has ended, or the program has said so. Tasks may wait for
/// a count before whatever brings it about exists. Any thread may call it.
class CountingEvent {
 public:
  /// For messages; the noun has static lifetime.
  CountingEvent(const char* noun, std::uint64_t number) : state_{noun, number} {}

  std::uint64_t count() const { return count_.load(); }
  /// The counting event must outlive the call.
  void reach(Engine& engine);
  /// Blocks the program's thread, in `call`.
  void wait(Engine& engine, std::uint64_t count, std::string_view call, Waits::OnTrouble on_trouble);

 private:
  friend class Submission;

  struct Kept {
    Node* gate;
    std::uint64_t count;
  };

  // Under the submission lock.
  /// If true, the next `reach` will take that lock.
  bool keeps_waiting(std::uint64_t count);
  const Gate& gate() const { return state_; }
  void keep(Node& gate, std::uint64_t count) { kept_.push_back({&gate, count}); }
  void promise(NodeRef source);

  std::atomic<std::uint64_t> count_{0};
  std::atomic<bool> is_watched_{false};
  Gate state_;
  std::vector<Kept> kept_;
};

}  // namespace orrery::core

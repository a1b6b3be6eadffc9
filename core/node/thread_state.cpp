#include "node/thread_state.hpp"

#include <utility>

namespace orrery::core {
namespace {

struct ThreadState {
  const NonBlockingScope* innermost = nullptr;
  int deferring_locks = 0;
  /// The engine of the deferred nodes; null while there are none.
  Dispatcher* engine = nullptr;
  NodeList deferred;
};

constinit thread_local ThreadState thread_state;

}  // namespace

NonBlockingScope::NonBlockingScope(const Dispatcher* engine, Parent parent)
    : engine_{engine}, parent_{parent}, outer_{std::exchange(thread_state.innermost, this)} {}

NonBlockingScope::~NonBlockingScope() { thread_state.innermost = outer_; }

bool NonBlockingScope::covers(const Dispatcher& engine) {
  for (const NonBlockingScope* scope = thread_state.innermost; scope != nullptr; scope = scope->outer_) {
    if (scope->engine_ == &engine) return true;
  }
  return false;
}

NonBlockingScope::Parent NonBlockingScope::parent(const Dispatcher& engine) {
  const NonBlockingScope* scope = thread_state.innermost;
  return scope != nullptr && scope->engine_ == &engine ? scope->parent_ : Parent{nullptr, WorkerId::none};
}

const NonBlockingScope* NonBlockingScope::innermost() { return thread_state.innermost; }

bool Deferral::is_in_force() { return thread_state.deferring_locks != 0; }

bool Deferral::takes(Dispatcher& engine, NodeList& ready) {
  ThreadState& state = thread_state;
  if (state.deferring_locks == 0 || (state.engine != nullptr && state.engine != &engine)) return false;
  if (ready.size != 0 && std::exchange(state.engine, &engine) == nullptr) ++engine.deferring_threads_;
  while (Node* node = ready.pop()) state.deferred.push(*node);
  return true;
}

void Deferral::begin() { ++thread_state.deferring_locks; }

void Deferral::end() {
  ThreadState& state = thread_state;
  if (--state.deferring_locks != 0 || state.engine == nullptr) return;
  Dispatcher& engine = *std::exchange(state.engine, nullptr);
  NodeList ready = std::exchange(state.deferred, {});
  NodeList finished;
  engine.start(ready, finished);
  --engine.deferring_threads_;
}

}  // namespace orrery::core

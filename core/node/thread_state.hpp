#pragma once

#include "node/dispatcher.hpp"

namespace orrery::core {

/// While it lives, the calling thread works for this engine, and may run the program's callbacks. They must
/// not wait for the engine, which would be waiting for them. Scopes nest, also those of different engines.
class NonBlockingScope {
 public:
  /// A task whose kernel the thread runs, and the CPU worker that does so, if one does.
  struct Parent {
    Node* task;
    WorkerId worker;
  };
  explicit NonBlockingScope(const Dispatcher* engine, Parent parent = {nullptr, WorkerId::none});
  NonBlockingScope(const NonBlockingScope&) = delete;
  NonBlockingScope& operator=(const NonBlockingScope&) = delete;
  ~NonBlockingScope();

  static bool covers(const Dispatcher& engine);
  /// The task whose children the calling thread would submit; null in a callback, and outside any kernel.
  static Parent parent(const Dispatcher& engine);
  /// Null outside any scope. With it, another thread of a team can open a scope like the caller's.
  static const NonBlockingScope* innermost();
  NonBlockingScope for_team_member() const {
    return NonBlockingScope{engine_, {parent_.task, WorkerId::none}};
  }

 private:
  const Dispatcher* engine_;
  Parent parent_;
  const NonBlockingScope* outer_;
};

/// Starting a node may run the program's code, which must not happen under a lock. So the nodes that become
/// ready while a thread holds a `DeferringMutex` start when it has unlocked the last one.
class Deferral {
 public:
  static bool is_in_force();
  /// Takes the nodes over, if it is in force.
  static bool takes(Dispatcher& engine, NodeList& ready);

 protected:
  static void begin();
  static void end();
};

template <class Mutex>
class DeferringMutex : Deferral {
 public:
  void lock() {
    mutex_.lock();
    begin();
  }
  bool try_lock() {
    if (!mutex_.try_lock()) return false;
    begin();
    return true;
  }
  void unlock() {
    mutex_.unlock();
    end();
  }

 private:
  Mutex mutex_;
};

}  // namespace orrery::core

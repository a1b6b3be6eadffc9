#pragma once

#include "node/dispatcher.hpp"

namespace orrery::core {

/// While it lives, the calling thread works for this engine, and may run the program's callbacks. They must
/// not wait for the engine, which would be waiting for them. Scopes nest, also those of different engines.
class NonBlockingScope {
 public:
  explicit NonBlockingScope(const Dispatcher* engine);
  NonBlockingScope(const NonBlockingScope&) = delete;
  NonBlockingScope& operator=(const NonBlockingScope&) = delete;
  ~NonBlockingScope();

  static bool covers(const Dispatcher& engine);

 private:
  const Dispatcher* engine_;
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

#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "engine/engine.hpp"

namespace orrery::mpi {

/// What a rank keeps of another rank's task, so that it can steal it: all but the data.
struct Shadow {
  struct Operand {
    std::unique_ptr<detail::Layout> layout;
    std::uint64_t identity;
    const detail::Reducer* reducer;
    core::DataName name;
  };

  /// Moves the task's values and model here.
  Shadow(const detail::Task& task, core::Places where);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  /// With no accesses.
  detail::Task outline;
  core::Places places;
  std::uint64_t signature;
  /// The bytes that it may keep from being freed.
  std::size_t cost;
  std::vector<Operand> operands;

 private:
  std::vector<core::ArgumentUnit> arguments_;
  std::unique_ptr<const detail::Model> model_;
};

/// The latest shadows, by the numbers of their tasks. Any thread may call it.
class Shadows {
 public:
  // These two destroy the program's values, so only its own thread calls them, with no lock held.

  /// The numbers rise from call to call.
  void add(std::uint64_t number, std::unique_ptr<Shadow> shadow);
  void clear();

  /// Null if it has none for that task.
  std::unique_ptr<Shadow> take(std::uint64_t number);
  /// The first number that it may have, and the one after the last.
  std::pair<std::uint64_t, std::uint64_t> range() const;

 private:
  struct Entry {
    std::uint64_t number;
    std::unique_ptr<Shadow> shadow;
    std::size_t cost;
  };

  mutable std::mutex mutex_;
  std::deque<Entry> entries_;
  std::size_t cost_ = 0;
};

}  // namespace orrery::mpi

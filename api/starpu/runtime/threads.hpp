// Which of the process's threads may be the program's. Any of those may yet release data or post a message.
#pragma once

#include <cstddef>

namespace orrery::starpu {

/// The threads that start while it lives are Orrery's or its libraries'. That is certain only if the program
/// has one thread, so it has no effect otherwise.
class StartingOwnThreads {
 public:
  StartingOwnThreads();
  StartingOwnThreads(const StartingOwnThreads&) = delete;
  StartingOwnThreads& operator=(const StartingOwnThreads&) = delete;
  ~StartingOwnThreads();

 private:
  bool is_alone_;
};

/// Never too few: a thread of unknown origin counts.
std::size_t count_program_threads();

}  // namespace orrery::starpu

#pragma once

namespace orrery::starpu {

/// While one exists, the calling worker is in a policy's `pop_task`, and holds its own lock unless it
/// relaxes.
class Popping {
 public:
  Popping();
  Popping(const Popping&) = delete;
  Popping& operator=(const Popping&) = delete;
  ~Popping();
};

}  // namespace orrery::starpu

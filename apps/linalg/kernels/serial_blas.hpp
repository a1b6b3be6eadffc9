#pragma once

namespace orrery::linalg {

/// While one exists, OpenBLAS runs each call on its caller's thread: tasks are the parallelism, and threaded
/// calls would queue behind one lock. The setting is process-wide, so the last one to go restores it.
class SerialBlas {
 public:
  SerialBlas();
  SerialBlas(const SerialBlas&) = delete;
  SerialBlas& operator=(const SerialBlas&) = delete;
  ~SerialBlas();
};

}  // namespace orrery::linalg

#pragma once

#include <memory>

#include "interfaces/driver.hpp"
#include "memory/spill_file.hpp"

namespace orrery::core {

class Engine;

/// Moves data between the host and the disk, and wakes the nodes that waited for that or for room.
/// Its steps block on the disk, so it runs as a helper.
class Spiller final : public Stepper {
 public:
  Spiller(Engine& engine, std::unique_ptr<SpillFile> file) : engine_{engine}, file_{std::move(file)} {}

  Step step() override;
  bool has_work() const override;
  Bell& bell() { return bell_; }
  SpillFile& file() { return *file_; }

 private:
  Bell bell_;
  Engine& engine_;
  std::unique_ptr<SpillFile> file_;
};

}  // namespace orrery::core

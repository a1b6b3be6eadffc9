#pragma once

#include <memory>

#include "memory/spill_file.hpp"
#include "progress/driver.hpp"
#include "workers/worker_context.hpp"

namespace orrery::core {

/// Moves data between the host and the disk, and wakes the nodes that waited for that or for room.
/// Its steps block on the disk, so it runs as a helper.
class Spiller final : public Pollable {
 public:
  Spiller(const WorkerContext& context, std::unique_ptr<SpillFile> file)
      : context_{context}, file_{std::move(file)} {}

  Step step() override;
  bool has_work() const override;
  EventCount& event_count() { return event_count_; }
  SpillFile& file() { return *file_; }

 private:
  EventCount event_count_;
  WorkerContext context_;
  std::unique_ptr<SpillFile> file_;
};

}  // namespace orrery::core

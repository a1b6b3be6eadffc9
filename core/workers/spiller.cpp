#include "workers/spiller.hpp"

#include "engine/engine.hpp"
#include "trace/recorder.hpp"

namespace orrery::core {

bool Spiller::has_work() const { return engine_.coherence().spiller_has_work(); }

Step Spiller::step() {
  if (!has_work()) return Step::idle;
  Coherence& coherence = engine_.coherence();
  for (Node* node : coherence.admit_to_host()) engine_.resume(*node);

  if (const auto job = coherence.take_disk_job()) {
    std::exception_ptr failure;
    const double start = engine_.lobby().driver().now();
    try {
      job->is_save ? file_->write(job->offset, job->block) : file_->read(job->offset, job->block);
    } catch (...) {
      failure = std::current_exception();
      if (!job->is_save) engine_.failures().break_down("reading spilled data", *job->datum, failure);
    }
    if (Recorder* recorder = engine_.recorder(); recorder != nullptr && !failure) {
      MemoryCopy copy{LinkStatistics::host, LinkStatistics::disk, job->block.size(), start, recorder->now()};
      if (!job->is_save) std::swap(copy.from, copy.to);
      recorder->copied(copy);
    }
    for (Node* node : coherence.finish_disk_job(*job, failure)) engine_.resume(*node);
  }
  return Step::progressed;
}

}  // namespace orrery::core

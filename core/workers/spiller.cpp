#include "workers/spiller.hpp"

#include "trace/recorder.hpp"

namespace orrery::core {

bool Spiller::has_work() const { return context_.memories.spill->has_work(); }

Step Spiller::step() {
  if (!has_work()) return Step::idle;
  Spill& spill = *context_.memories.spill;
  for (Node* node : spill.admit()) context_.dispatcher.resume(*node);

  if (const auto job = spill.begin_disk_job()) {
    std::exception_ptr failure;
    const double start = context_.now();
    try {
      job->is_save ? file_->write(job->offset, job->block) : file_->read(job->offset, job->block);
    } catch (...) {
      failure = std::current_exception();
      if (!job->is_save) context_.failures.break_down("reading spilled data", *job->datum, failure);
    }
    if (Recorder* recorder = context_.recorder; recorder != nullptr && !failure) {
      MemoryCopy copy{LinkStatistics::host, LinkStatistics::disk, job->block.size(), start, recorder->now()};
      if (!job->is_save) std::swap(copy.from, copy.to);
      recorder->copied(copy);
    }
    for (Node* node : spill.finish_disk_job(*job, failure)) context_.dispatcher.resume(*node);
  }
  return Step::progressed;
}

}  // namespace orrery::core

#include "trace/recorder.hpp"

#include <algorithm>

#include "memory/memories.hpp"
#include "scheduling/cost_model.hpp"
#include "support/messages.hpp"
#include "trace/trace_text.hpp"

namespace orrery::core {

Recorder::Recorder(const CostModel& cost_model, const Memories& memories, const Clock& clock)
    : cost_model_{cost_model},
      memories_{memories},
      clock_{clock},
      tally_{cost_model.workers(), cost_model.cpus()} {}

Recorder::~Recorder() = default;

void Recorder::open(const Trace& trace, const Machine& machine) {
  const std::scoped_lock writing{file_mutex_};
  const std::scoped_lock lock{mutex_};
  text_ = std::make_unique<TraceText>(TraceText::Rank{trace.rank, trace.origin, machine.host, machine.policy},
                                      cost_model_.workers(), cost_model_.cpus());
  // Simulated ranks share one process.
  buffer_bytes_ = trace.is_simulated ? 64 << 10 : 1 << 20;
  memory_.assign(1 + cost_model_.workers().size() - cost_model_.cpus(), SIZE_MAX);
  note_memory(now());
  file_ = trace.file;
  is_tracing_ = true;
}

void Recorder::flush() {
  const std::scoped_lock writing{file_mutex_};
  std::unique_lock lock{mutex_};
  if (!is_tracing() || text_->size() == 0) return;
  const std::string events = text_->take();
  lock.unlock();
  try {
    file_.value().append(events);
  } catch (const Error& error) {
    is_tracing_ = false;
    warn(fmt::format("{}; it keeps what it has, and the run goes on", error.what()));
  }
}

void Recorder::trace(const auto& change) {
  if (!is_tracing()) return;
  std::unique_lock lock{mutex_};
  change();
  if (text_->size() < buffer_bytes_) return;
  lock.unlock();
  flush();
}

void Recorder::close() {
  trace([&] { text_->add_end(); });
  flush();
  is_tracing_ = false;
}

void Recorder::cut_short() {
  flush();
  const std::scoped_lock writing{file_mutex_};
  is_tracing_ = false;
}

std::string Recorder::summary(const Tally::Run& run) const {
  const std::scoped_lock lock{mutex_};
  return tally_.summary(run);
}

void Recorder::depends(const Node& node, std::uint64_t serial) {
  trace([&] { lives_[&node].after.push_back(serial); });
}

void Recorder::submitted(const Node& node, std::span<const std::uint64_t> after) {
  trace([&] {
    NodeLife& life = lives_[&node];
    life.submitted = now();
    life.after.insert(life.after.end(), after.begin(), after.end());
  });
}

void Recorder::ready(const Node& node) {
  trace([&] { lives_[&node].ready = now(); });
}

void Recorder::ran(const Node& task, KernelRun run, bool is_modelled) {
  if (is_modelled) {
    run.predicted = cost_model_.estimator().predict(Work{task}, cost_model_.workers()[index(run.worker)],
                                                    {task.variant, task.width});
  }
  const std::scoped_lock lock{mutex_};
  tally_.add(task, run);
  if (is_tracing()) lives_[&task].run = std::move(run);
}

void Recorder::carries(const Node& node, const MessageEnd& message) {
  trace([&] { lives_[&node].message = message; });
}

void Recorder::finished(const Node& node, const Failure* failure) {
  trace([&] {
    NodeLife& life = lives_[&node];
    std::ranges::sort(life.after);
    life.after.erase(std::ranges::unique(life.after).begin(), life.after.end());
    const double time = now();
    text_->add_node(node, life, time, failure);
    note_memory(time);
    life.after.clear();
    life = {.after = std::move(life.after)};
  });
}

void Recorder::copied(const MemoryCopy& copy) {
  trace([&] {
    text_->add_copy(copy);
    note_memory(now());
  });
}

void Recorder::note_memory(double time) {
  bool has_changed = false;
  for (std::size_t memory = 0; memory < memory_.size(); ++memory) {
    const std::size_t bytes =
        memories_.bytes_in_use(memory == 0 ? std::nullopt : std::optional{DeviceId{memory - 1}});
    has_changed |= std::exchange(memory_[memory], bytes) != bytes;
  }
  if (has_changed) text_->add_memory(time, memory_);
}

void Recorder::waited(std::string_view call, double start) {
  trace([&] { text_->add_to_program("wait", call, start, now()); });
}

void Recorder::mark(std::string_view text, std::optional<double> start) {
  trace([&] { text_->add_to_program("mark", text, start, now()); });
}

}  // namespace orrery::core

#pragma once

#include <optional>
#include <string>
#include <thread>

#include "assembly.hpp"
#include "trace/recorder.hpp"

namespace orrery::api {

/// A run's trace and statistics, from the ranks' agreement on them to their end. What the lowest rank sets
/// holds for all, since launchers may pass variables to one host only.
class RunTrace {
 public:
  RunTrace(const Settings& chosen, const core::Environment& environment, const core::Clock& clock,
           bool is_simulated);
  RunTrace(const RunTrace&) = delete;
  RunTrace& operator=(const RunTrace&) = delete;
  ~RunTrace() { stop(); }

  /// Collective: empties the file, and aligns the clocks. Throws SettingError. If it is called again with
  /// other peers, the trace begins anew.
  void agree(const Peers& peers);
  bool needs_recorder() const { return trace_ || prints_statistics_; }
  /// After each `agree`. The recorder, which may be null, must outlive this object.
  void start(core::Recorder* recorder, const Machine& machine);
  void end(const Statistics& statistics, std::vector<std::uint64_t> bytes_sent);

 private:
  void stop();

  const core::Clock& clock_;
  bool is_simulated_;
  std::string own_path_;
  /// The run is a prediction, and its path may have been meant for real runs.
  bool spares_real_trace_;
  bool prints_statistics_;
  int rank_ = 0;
  double started_ = 0;
  std::optional<core::Recorder::Trace> trace_;
  core::Recorder* recorder_ = nullptr;
  std::jthread flusher_;
};

/// Collective: what this rank's clock shows when rank 0's shows its time at the call.
double common_origin(const Peers& peers, const core::Clock& clock);

}  // namespace orrery::api

#pragma once

#include <fmt/format.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "trace/records.hpp"

namespace orrery::core {

/// Such as "cuda 0".
std::string name_of(const Worker& worker);
/// For a memory of `LinkStatistics`: "host", "disk" or the accelerator's name.
std::string name_of_memory(int memory, std::span<const Hardware> accelerators);

/// Writes one rank's events in the Chrome trace format, as docs/tracing.md describes them. One thread at a
/// time calls it.
class TraceText {
 public:
  struct Rank {
    int number;
    /// What its clock shows at the trace's time 0.
    double origin;
    std::string host;
    std::string policy;
  };

  static std::string first_event(int ranks, bool is_simulated);

  TraceText(const Rank& rank, std::span<const Hardware> workers, std::size_t cpus);

  void add_node(const Node& node, const NodeLife& life, double finished, const Failure* failure);
  void add_copy(const MemoryCopy& copy);
  /// Bytes in use: on the host, and then on each accelerator.
  void add_memory(double time, std::span<const std::size_t> bytes);
  /// On the calling thread's track. With no start, it is an instant.
  void add_to_program(const char* category, std::string_view name, std::optional<double> start, double end);
  void add_end();

  std::size_t size() const { return text_.size(); }
  std::string take() { return std::exchange(text_, {}); }

 private:
  template <class... Values>
  void put(fmt::format_string<Values...> format, Values&&... values);
  /// Leaves the event open for its further keys.
  void begin(char phase, const char* category, std::string_view quoted_name, int track, double time);
  void put_seconds(const char* key, double seconds);
  void put_time(const char* key, double time) { put_seconds(key, time - origin_); }
  void put_duration(double start, double end);
  void put_place_in_graph(const Node& node, const NodeLife& life, double ready, const Failure* failure);
  void put_run(const Node& node, const KernelRun& run);
  void add_flow(const MessageEnd& message, int track, double time);

  /// Returns the track, which is given that name when it is first used.
  int named(int track, const auto& name);
  int track_of(WorkerId worker, int stream);
  /// For text with static lifetime.
  const std::string& quoted_once(const char* text);

  int rank_;
  double origin_;
  std::span<const Hardware> workers_;
  std::size_t cpus_;
  std::string text_;
  std::unordered_set<int> named_tracks_;
  std::unordered_map<std::thread::id, int> program_threads_;
  std::unordered_map<const char*, std::string> quoted_;
};

}  // namespace orrery::core

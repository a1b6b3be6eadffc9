// What a trace says, checked and linked. All times are microseconds on the trace's clock.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "report/read/texts.hpp"

namespace orrery::report {

/// A position in one of a Recording's vectors.
using Index = std::uint32_t;
inline constexpr Index absent = std::numeric_limits<Index>::max();

struct Interval {
  double start = 0;
  double end = 0;

  double length() const { return end - start; }
  bool operator==(const Interval&) const = default;
};

struct Rank {
  TextId host = no_text;
  TextId policy = no_text;
  Index first_worker = 0;
  Index workers = 0;
  bool described = false;
  bool ended = false;
};

struct Worker {
  int rank = 0;
  TextId kind = no_text;
  TextId model = no_text;
  TextId name = no_text;
};

enum class NodeKind : std::uint8_t { task, chore, plain, send, receive };

struct Node {
  NodeKind kind = NodeKind::task;
  bool calibrated = false;
  int rank = 0;
  std::int64_t id = 0;
  TextId name = no_text;
  TextId source = no_text;
  TextId failure = no_text;
  double submitted = 0;
  double ready = 0;
  /// A send lasts from when its data was ready. A receive and a plain node take no time.
  Interval time;

  Index worker = absent;
  int stream = 0;
  int priority = 0;
  int width = 1;
  double flops = 0;
  double predicted = 0;  ///< 0 if there was no prediction.
  double cost = 0;       ///< Its length less `preempted`, or on an accelerator its share of the device.
  double preempted = 0;

  int peer = 0;
  Index other_end = absent;
  double bytes = 0;

  bool runs() const { return kind == NodeKind::task || kind == NodeKind::chore; }
  bool is_message() const { return kind == NodeKind::send || kind == NodeKind::receive; }
};

/// A further core of a parallel task.
struct CrewMember {
  Index task = absent;
  Index worker = 0;
  Interval time;
};

enum class ActivityKind : std::uint8_t { copy, wait, wait_for_room, mark, span };

/// Something on a rank that is no node of its graph.
struct Activity {
  ActivityKind kind = ActivityKind::copy;
  int rank = 0;
  TextId name = no_text;
  Interval time;
  // Of a copy.
  double bytes = 0;
  bool is_to_or_from_disk = false;
  bool is_upload = false;
  bool is_reload = false;
};

struct MemorySample {
  int rank = 0;
  TextId memory = no_text;
  double time = 0;
  double bytes = 0;
};

struct Recording {
  bool simulated = false;
  Texts texts;
  std::vector<Rank> ranks;
  std::vector<Worker> workers;
  /// Each comes after its predecessors.
  std::vector<Node> nodes;
  std::vector<CrewMember> crews;
  std::vector<Activity> activities;
  std::vector<MemorySample> memory;

  std::vector<std::size_t> first_edge;
  std::vector<Index> edges;

  /// Those that the trace holds. A receive's include its send.
  std::span<const Index> predecessors(Index node) const {
    return std::span{edges}.subspan(first_edge[node], first_edge[node + 1] - first_edge[node]);
  }
};

}  // namespace orrery::report

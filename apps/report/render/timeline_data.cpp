#include "report/render/page.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/render/lanes.hpp"
#include "report/render/packed_column.hpp"

namespace orrery::report {
namespace {

using Json = nlohmann::ordered_json;

double in_nanoseconds(double microseconds) { return std::round(1000 * microseconds); }

/// For each node, the task that ended last among those that it depends on, through other nodes too.
std::vector<Index> last_inputs(const Recording& recording) {
  const std::vector<Node>& nodes = recording.nodes;
  std::vector<Index> inputs(nodes.size(), absent);
  for (Index at = 0; at < nodes.size(); ++at) {
    for (const Index before : recording.predecessors(at)) {
      const Index task = nodes[before].runs() ? before : inputs[before];
      if (task != absent && (inputs[at] == absent || nodes[task].time.end > nodes[inputs[at]].time.end))
        inputs[at] = task;
    }
  }
  return inputs;
}

/// For each task, the number of its bar among those of all lanes.
std::vector<Index> number_bars(const std::vector<Lane>& lanes, std::size_t nodes) {
  std::vector<Index> numbers(nodes, absent);
  Index number = 0;
  for (const Lane& lane : lanes) {
    for (const Bar& bar : lane.bars) {
      if (bar.kind == BarKind::task || bar.kind == BarKind::chore) numbers[bar.subject] = number;
      ++number;
    }
  }
  return numbers;
}

/// Whatever the bar shows, as a node.
Node subject_of(const Bar& bar, const Recording& recording) {
  const Node blank{.submitted = bar.time.start, .ready = bar.time.start};
  if (bar.kind < BarKind::copy) return bar.subject != absent ? recording.nodes[bar.subject] : blank;
  Node node = blank;
  node.name = recording.activities[bar.subject].name;
  node.bytes = recording.activities[bar.subject].bytes;
  return node;
}

constexpr std::array column_names{"kind",  "start", "length",    "name",       "source",     "failure",
                                  "id",    "age",   "queued",    "priority",   "width",      "flops",
                                  "bytes", "peer",  "predicted", "calibrated", "sharedTime", "input"};

std::array<double, column_names.size()> row_of(const Bar& bar, const Node& node, double origin, Index input) {
  const auto row = [](auto... values) { return std::array{static_cast<double>(values)...}; };
  return row(bar.kind, in_nanoseconds(bar.time.start - origin), in_nanoseconds(bar.time.length()), node.name,
             node.source, node.failure, node.id, in_nanoseconds(bar.time.start - node.submitted),
             in_nanoseconds(bar.time.start - node.ready), node.priority, node.width, node.flops, node.bytes,
             node.peer, in_nanoseconds(node.predicted), node.calibrated,
             node.runs() ? in_nanoseconds(node.time.length() - node.cost) : 0,
             input == absent ? -1.0 : input);
}

}  // namespace

Json timeline_data(const Recording& recording, const Analysis& analysis, double origin) {
  const std::vector<Lane> lanes = lay_out(recording);
  const std::vector<Index> numbers = number_bars(lanes, recording.nodes.size());
  const std::vector<Index> inputs = last_inputs(recording);

  Json lane_list = Json::array();
  std::array<PackedColumn, column_names.size()> columns;
  for (const Lane& lane : lanes) {
    const bool is_worker = lane.worker != absent;
    lane_list.push_back({{"rank", lane.rank},
                         {"label", lane.label},
                         {"count", lane.bars.size()},
                         {"worker", is_worker ? Json(lane.worker) : Json()},
                         {"weight", is_worker ? analysis.weights[lane.worker] : 0}});
    for (const Bar& bar : lane.bars) {
      const Index input = bar.kind < BarKind::copy && bar.subject != absent ? inputs[bar.subject] : absent;
      const auto row =
          row_of(bar, subject_of(bar, recording), origin, input == absent ? absent : numbers[input]);
      for (std::size_t column = 0; column < row.size(); ++column) columns[column].add(row[column]);
    }
  }

  Json bars = Json::object();
  for (std::size_t column = 0; column < columns.size(); ++column)
    bars[column_names[column]] = columns[column].text();
  PackedColumn path;
  for (const Index task : analysis.path.tasks) path.add(numbers[task]);
  return {{"lanes", std::move(lane_list)}, {"bars", std::move(bars)}, {"path", path.text()}};
}

}  // namespace orrery::report

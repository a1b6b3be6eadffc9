#include "report/read/events.hpp"

#include <algorithm>

namespace orrery::report {
namespace {

/// Over a century, so that a clock may count from 1970.
constexpr double longest_time = 4e15;
constexpr double largest_amount = 1e24;
constexpr int largest_int = std::numeric_limits<int>::max();

double moment(const Field& field) { return field.number(-longest_time, longest_time); }
double duration(const Field& field) { return field.number(0, longest_time); }
double amount(const Field& field) { return field.number(0, largest_amount); }
std::int64_t id(const Field& field) { return field.integer(0, Field::largest_integer); }

Interval interval(const Field& event) {
  const double start = moment(event["ts"]);
  return {start, start + (event.label("ph") == "X" ? duration(event["dur"]) : 0)};
}

int rank(const Field& field, const Unlinked& trace) {
  return field.integer(0, std::ssize(trace.recording.ranks) - 1);
}

TextId optional_text(const Field& object, std::string_view key, Unlinked& trace) {
  const Field* field = object.find(key);
  return field != nullptr ? trace.recording.texts.add(field->text()) : no_text;
}

void describe_rank(const Field& event, Unlinked& trace) {
  const int number = rank(event["pid"], trace);
  Rank& described = trace.recording.ranks[number];
  if (described.described) throw Malformed{"its rank has been described before"};
  const Field& args = event["args"];
  described.described = true;
  described.host = optional_text(args, "host", trace);
  described.policy = optional_text(args, "policy", trace);
  described.first_worker = trace.recording.workers.size();
  described.workers = args["workers"].list().size();
  for (const Field& worker : args["workers"].list()) {
    trace.recording.workers.push_back({.rank = number,
                                       .kind = trace.recording.texts.add(worker["kind"].text()),
                                       .model = optional_text(worker, "model", trace),
                                       .name = trace.recording.texts.add(worker["name"].text())});
  }
}

Node& add_node(NodeKind kind, const Field& event, Unlinked& trace) {
  const Field& args = event["args"];
  for (const Field& before : args["after"].list()) trace.after.push_back(id(before));
  trace.first_after.push_back(trace.after.size());
  return trace.recording.nodes.emplace_back(Node{.kind = kind,
                                                 .rank = rank(event["pid"], trace),
                                                 .id = id(args["id"]),
                                                 .name = trace.recording.texts.add(event["name"].text()),
                                                 .source = optional_text(args, "source", trace),
                                                 .failure = optional_text(args, "failed", trace),
                                                 .submitted = moment(args["submitted"]),
                                                 .ready = moment(args["ready"]),
                                                 .time = interval(event)});
}

void add_task(NodeKind kind, const Field& event, Unlinked& trace) {
  Node& task = add_node(kind, event, trace);
  const Field& args = event["args"];
  task.worker = args["worker"].integer(0, largest_int);
  task.stream = event["tid"].integer(0, largest_int);
  if (const Field* field = args.find("preempted"))
    task.preempted = std::min(duration(*field), task.time.length());
  task.cost = task.time.length() - task.preempted;
  if (const Field* field = args.find("device_time")) task.cost = duration(*field);
  if (const Field* field = args.find("flops")) task.flops = amount(*field);
  if (const Field* field = args.find("priority"))
    task.priority = field->integer(-largest_int - 1, largest_int);
  if (const Field* field = args.find("width")) task.width = field->integer(1, largest_int);
  if (const Field* field = args.find("predicted")) task.predicted = amount(*field);
  if (const Field* field = args.find("calibrated")) task.calibrated = field->boolean();
}

void add_message(NodeKind kind, const Field& event, Unlinked& trace) {
  const Index at = trace.recording.nodes.size();
  Node& node = add_node(kind, event, trace);
  const Field& args = event["args"];
  node.time.end = std::max(node.time.start, moment(args["end"]));
  node.peer = rank(args["peer"], trace);
  node.bytes = amount(args["bytes"]);
  (kind == NodeKind::send ? trace.sends : trace.receives).push_back({args["message"].text(), at});
}

void add_crew_member(const Field& event, Unlinked& trace) {
  const Field& args = event["args"];
  const Index worker = args["worker"].integer(0, largest_int);
  trace.crews.push_back({rank(event["pid"], trace), id(args["id"]), {absent, worker, interval(event)}});
}

Activity& add_activity(ActivityKind kind, const Field& event, Unlinked& trace) {
  return trace.recording.activities.emplace_back(
      Activity{.kind = kind,
               .rank = rank(event["pid"], trace),
               .name = trace.recording.texts.add(event["name"].text()),
               .time = interval(event)});
}

void add_copy(const Field& event, Unlinked& trace) {
  Activity& copy = add_activity(ActivityKind::copy, event, trace);
  const Field& args = event["args"];
  const auto memory = [&](std::string_view key) {
    const Field* field = args.find(key);
    return field != nullptr ? field->integer(-1, largest_int) : 0;
  };
  copy.bytes = amount(args["bytes"]);
  copy.is_to_or_from_disk = memory("from") < 0 || memory("to") < 0;
  copy.is_upload = memory("to") > 0;
  if (const Field* field = args.find("reload")) copy.is_reload = field->boolean();
}

void add_memory_samples(const Field& event, Unlinked& trace) {
  for (const Field& memory : event["args"].members()) {
    trace.recording.memory.push_back({rank(event["pid"], trace), trace.recording.texts.add(memory.key()),
                                      moment(event["ts"]), amount(memory)});
  }
}

}  // namespace

void decode_event(const Field& event, Unlinked& trace) {
  const std::string_view phase = event.label("ph");
  const std::string_view category = event.label("cat");
  const std::string_view name = event.label("name");
  if (phase == "X") {
    if (category == "task") add_task(NodeKind::task, event, trace);
    if (category == "chore") add_task(NodeKind::chore, event, trace);
    if (category == "crew") add_crew_member(event, trace);
    if (category == "send") add_message(NodeKind::send, event, trace);
    if (category == "receive") add_message(NodeKind::receive, event, trace);
    if (category == "copy") add_copy(event, trace);
    if (category == "mark") add_activity(ActivityKind::span, event, trace);
    if (category == "wait")
      add_activity(name.ends_with("for room") ? ActivityKind::wait_for_room : ActivityKind::wait, event,
                   trace);
  } else if (phase == "i") {
    if (category == "node") add_node(NodeKind::plain, event, trace);
    if (category == "mark") add_activity(ActivityKind::mark, event, trace);
  } else if (phase == "M") {
    if (name == "orrery_rank") describe_rank(event, trace);
    if (name == "orrery_end") trace.recording.ranks[rank(event["pid"], trace)].ended = true;
  } else if (phase == "C" && name == "memory") {
    add_memory_samples(event, trace);
  }
}

}  // namespace orrery::report

#include "apps/report/trace_builder.hpp"

#include <sstream>

#include "report/read/reader.hpp"

namespace orrery::report {
namespace {

Json metadata(const std::string& name, int rank, const Json& args) {
  return {{"ph", "M"}, {"name", name}, {"pid", rank}, {"args", args}};
}

}  // namespace

TraceBuilder::TraceBuilder(int ranks, const std::vector<std::string>& kinds) {
  events.push_back(metadata("orrery", 0, {{"version", 1}, {"ranks", ranks}, {"simulated", false}}));
  Json workers = Json::array();
  for (const std::string& kind : kinds)
    workers.push_back(
        {{"kind", kind}, {"model", kind + " model"}, {"name", kind + ' ' + std::to_string(workers.size())}});
  for (int rank = 0; rank < ranks; ++rank) {
    events.push_back(
        metadata("orrery_rank", rank, {{"host", "node"}, {"policy", "lws"}, {"workers", workers}}));
    events.push_back(metadata("orrery_end", rank, Json::object()));
  }
}

Json& TraceBuilder::node(const std::string& category, const TaskSpec& spec) {
  double ready = spec.submitted;
  for (const int before : spec.after) ready = std::max(ready, ends_[{spec.rank, before}]);
  ends_[{spec.rank, spec.id}] = spec.end;
  Json& event = span(category, spec.name, spec.start, spec.end, spec.rank);
  event["args"] = {{"id", spec.id}, {"submitted", spec.submitted}, {"ready", ready}, {"after", spec.after}};
  return event;
}

Json& TraceBuilder::task(const TaskSpec& spec) {
  Json& event = node("task", spec);
  event["args"].update({{"worker", spec.worker}, {"flops", 0}});
  return event;
}

Json& TraceBuilder::plain_node(const TaskSpec& spec) {
  Json& event = node("node", spec);
  event.update({{"ph", "i"}, {"ts", spec.end}});
  event.erase("dur");
  return event;
}

void TraceBuilder::message(const TaskSpec& send, int to, double bytes) {
  const auto add_end = [&](const std::string& category, const TaskSpec& spec, int peer) {
    Json& event = node(category, spec);
    event["dur"] = 0.001;
    const std::string message = std::to_string(send.rank) + 'f' + std::to_string(send.id);
    event["args"].update({{"end", send.end}, {"peer", peer}, {"bytes", bytes}, {"message", message}});
  };
  add_end("send", send, to);
  add_end("receive", {.id = send.id, .start = send.end, .end = send.end, .rank = to, .name = send.name},
          send.rank);
}

Json& TraceBuilder::span(const std::string& category, const std::string& name, double start, double end,
                         int rank) {
  return events.emplace_back(Json{{"ph", "X"},
                                  {"cat", category},
                                  {"name", name},
                                  {"pid", rank},
                                  {"tid", 1},
                                  {"ts", start},
                                  {"dur", end - start}});
}

void TraceBuilder::copy(double start, double end, double bytes) {
  Json& event = span("copy", "host to cuda 0", start, end);
  event["args"] = {{"from", 0}, {"to", 1}, {"bytes", bytes}};
}

void TraceBuilder::memory(double time, const Json& bytes) {
  events.emplace_back(Json{{"ph", "C"}, {"name", "memory"}, {"pid", 0}, {"ts", time}, {"args", bytes}});
}

void TraceBuilder::erase(const std::string& name, int rank) {
  std::erase_if(events, [&](const Json& event) { return event["name"] == name && event["pid"] == rank; });
}

std::string TraceBuilder::text() const {
  std::string text = "{\"traceEvents\":[";
  for (const Json& event : events) text += (&event == events.data() ? "\n" : ",\n") + event.dump();
  return text + "\n]}";
}

Recording TraceBuilder::read() const { return read_text(text()); }

Analysis TraceBuilder::analyse(const std::optional<std::string>& span) const {
  const Recording recording = read();
  return report::analyse(recording, choose_period(recording, span));
}

Recording read_text(const std::string& text) {
  std::istringstream input{text};
  return read_recording(input, "run.json");
}

}  // namespace orrery::report

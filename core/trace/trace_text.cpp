#include "trace/trace_text.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace orrery::core {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

// Spans on one track may not overlap, so each stream and each direction of a link has its own.
enum Track : int { sends = 1, receives, nodes, disk, first_program_thread = 10 };
constexpr int most_program_threads = 90;
constexpr int tracks_of_a_worker = 100;
enum WorkerTrack : int { uploads = 90, downloads };

std::string dump(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

std::string metadata(const char* name, int rank, const Json& arguments) {
  return dump({{"ph", "M"}, {"name", name}, {"pid", rank}, {"args", arguments}});
}

std::int64_t nanoseconds(double seconds) { return std::max<std::int64_t>(0, saturated(seconds * 1e9)); }

}  // namespace

std::string name_of(const Worker& worker) {
  return fmt::format("{} {}", to_string(worker.kind), worker.ordinal);
}

std::string name_of_memory(int memory, std::span<const Hardware> accelerators) {
  if (memory == LinkStatistics::disk) return "disk";
  return memory == LinkStatistics::host ? "host" : name_of(accelerators[memory - 1].worker);
}

template <class... Values>
void TraceText::put(fmt::format_string<Values...> format, Values&&... values) {
  fmt::memory_buffer piece;
  fmt::format_to(fmt::appender{piece}, format, std::forward<Values>(values)...);
  text_.append(piece.data(), piece.size());
}

int TraceText::named(int track, const auto& name) {
  if (named_tracks_.insert(track).second) {
    put(",\n"
        R"({{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":{}}}}})",
        rank_, track, dump(name()));
  }
  return track;
}

std::string TraceText::first_event(int ranks, bool is_simulated) {
  return metadata("orrery", 0, {{"version", format_version}, {"ranks", ranks}, {"simulated", is_simulated}});
}

TraceText::TraceText(const Rank& rank, std::span<const Hardware> workers, std::size_t cpus)
    : rank_{rank.number}, origin_{rank.origin}, workers_{workers}, cpus_{cpus} {
  Json described = Json::array();
  for (const Hardware& hardware : workers) {
    const Worker& worker = hardware.worker;
    described.push_back(
        {{"kind", to_string(worker.kind)}, {"model", worker.model}, {"name", name_of(worker)}});
  }
  put(",\n{},\n{}",
      metadata("orrery_rank", rank_, {{"host", rank.host}, {"policy", rank.policy}, {"workers", described}}),
      metadata("process_name", rank_, {{"name", fmt::format("rank {} on {}", rank_, rank.host)}}));
}

const std::string& TraceText::quoted_once(const char* text) {
  std::string& quoted = quoted_[text];
  if (quoted.empty()) quoted = dump(text);
  return quoted;
}

int TraceText::track_of(WorkerId worker, int stream) {
  return named(tracks_of_a_worker * (static_cast<int>(worker) + 1) + stream, [&] {
    std::string name = name_of(workers_[index(worker)].worker);
    if (index(worker) < cpus_) return name;
    if (stream >= uploads) return name + (stream == uploads ? " uploads" : " downloads");
    return fmt::format("{} stream {}", name, stream);
  });
}

void TraceText::begin(char phase, const char* category, std::string_view quoted_name, int track,
                      double time) {
  put(",\n"
      R"({{"ph":"{}","cat":"{}","name":{},"pid":{},"tid":{})",
      phase, category, quoted_name, rank_, track);
  put_time("ts", time);
}

void TraceText::put_seconds(const char* key, double seconds) {
  const std::int64_t whole = nanoseconds(seconds);
  put(R"(,"{}":{}.{:03})", key, whole / 1000, whole % 1000);
}

/// By the rounded ends, so that spans that touch do not overlap.
void TraceText::put_duration(double start, double end) {
  put_seconds("dur", 1e-9 * static_cast<double>(nanoseconds(end - origin_) - nanoseconds(start - origin_)));
}

void TraceText::put_place_in_graph(const Node& node, const NodeLife& life, double ready,
                                   const Failure* failure) {
  put(R"(,"args":{{"id":{},"after":[{}])", node.serial, fmt::join(life.after, ","));
  put_time("submitted", life.submitted.value_or(ready));
  put_time("ready", ready);
  if (node.site.line() != 0) {
    const std::string_view file = quoted_once(node.site.file_name());
    put(R"(,"source":{}:{}")", file.substr(0, file.size() - 1), node.site.line());
  }
  if (failure != nullptr) put(R"(,"failed":{})", dump(failure->cause));
}

void TraceText::put_run(const Node& node, const KernelRun& run) {
  put(R"(,"worker":{},"flops":{})", index(run.worker),
      std::isfinite(node.flops) ? std::max(node.flops, 0.0) : 0);
  if (node.priority != 0) put(R"(,"priority":{})", node.priority);
  if (run.thread_team.size() > 1) put(R"(,"width":{})", run.thread_team.size());
  if (index(run.worker) >= cpus_) put_seconds("device_time", run.seconds);
  if (run.preempted > 0) put_seconds("preempted", run.preempted);
  if (!run.predicted) return;
  put_seconds("predicted", run.predicted->seconds);
  put(R"(,"calibrated":{})", run.predicted->measured);
}

void TraceText::add_flow(const MessageEnd& message, int track, double time) {
  begin(message.is_send ? 's' : 'f', "message", R"("message")", track, time);
  put(R"(,"id":"0x{:x}"{}}})", message.id, message.is_send ? "" : R"(,"bp":"e")");
}

void TraceText::add_node(const Node& node, const NodeLife& life, double finished, const Failure* failure) {
  const std::string& name = quoted_once(node.name);
  // A pipeline may issue a task before the graph has released it.
  const double ready = life.ready.value_or(life.run ? life.run->start : finished);
  if (const auto& run = life.run) {
    begin('X', node.role == detail::Role::user ? "task" : "chore", name, track_of(run->worker, run->stream),
          run->start);
    put_duration(run->start, run->end);
    put_place_in_graph(node, life, ready, failure);
    put_run(node, *run);
    put("}}}}");
    for (const WorkerId member : run->thread_team) {
      if (member == run->worker) continue;
      begin('X', "crew", name, track_of(member, 0), run->start);
      put_duration(run->start, run->end);
      put(R"(,"args":{{"id":{},"worker":{}}}}})", node.serial, index(member));
    }
  } else if (const auto& message = life.message) {
    const int track =
        named(message->is_send ? sends : receives, [&] { return message->is_send ? "sends" : "receives"; });
    const double time = message->is_send ? ready : finished;
    // A flow needs a span at each end, and transfers overlap, so theirs are as short as can be.
    begin('X', message->is_send ? "send" : "receive", name, track, time);
    put(R"(,"dur":0.001)");
    put_place_in_graph(node, life, ready, failure);
    put_time("end", finished);
    put(R"(,"peer":{},"bytes":{},"message":"0x{:x}"}}}})", message->peer, message->bytes, message->id);
    add_flow(*message, track, time);
  } else {
    begin('i', "node", name, named(nodes, [] { return "steps with no worker"; }), finished);
    put_place_in_graph(node, life, ready, failure);
    put("}}}}");
  }
}

void TraceText::add_copy(const MemoryCopy& copy) {
  const auto accelerators = workers_.subspan(cpus_);
  const bool is_upload = copy.to > 0;
  const int device = (is_upload ? copy.to : copy.from) - 1;
  const int track = device < 0
                        ? named(
                              disk, [] { return "disk"; })
                        : track_of(static_cast<WorkerId>(cpus_ + device), is_upload ? uploads : downloads);
  begin('X', "copy",
        fmt::format(R"("{} to {}")", name_of_memory(copy.from, accelerators),
                    name_of_memory(copy.to, accelerators)),
        track, copy.start);
  put_duration(copy.start, copy.end);
  put(R"(,"args":{{"from":{},"to":{},"bytes":{}{}}}}})", copy.from, copy.to, copy.bytes,
      copy.is_reload ? R"(,"reload":true)" : "");
}

void TraceText::add_memory(double time, std::span<const std::size_t> bytes) {
  begin('C', "memory", R"("memory")", nodes, time);
  for (int memory = 0; memory < std::ssize(bytes); ++memory) {
    put(R"(,{}"{}":{})", memory == 0 ? R"("args":{)" : "", name_of_memory(memory, workers_.subspan(cpus_)),
        bytes[memory]);
  }
  put("}}}}");
}

void TraceText::add_to_program(const char* category, std::string_view name, std::optional<double> start,
                               double end) {
  if (program_threads_.size() == most_program_threads) program_threads_.clear();
  const int thread =
      program_threads_.try_emplace(std::this_thread::get_id(), program_threads_.size()).first->second;
  const int track = named(first_program_thread + thread, [&] { return fmt::format("program {}", thread); });
  begin(start ? 'X' : 'i', category, dump(name), track, start.value_or(end));
  if (start) put_duration(*start, end);
  put("}}");
}

void TraceText::add_end() { put(",\n{}", metadata("orrery_end", rank_, Json::object())); }

}  // namespace orrery::core

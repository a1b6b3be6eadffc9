#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "report/analyse/analysis.hpp"

namespace orrery::report {

using Json = nlohmann::json;

/// A name that would do harm if it were taken for HTML, JavaScript, DOT or a terminal's commands.
inline const std::string hostile_name =
    "</script><img src=x onerror=\"window.hacked=1\"><!--'\\\"]; &lt; ${x}\x1b[2J\n\u202e";
/// How it must be shown.
inline const std::string hostile_name_shown =
    R"(</script><img src=x onerror="window.hacked=1"><!--'\"]; &lt; ${x}\x1b[2J\n\u202e)";

struct TaskSpec {
  int id = 0;
  double start = 0;
  double end = 0;
  std::vector<int> after;
  int worker = 0;
  int rank = 0;
  double submitted = 0;
  std::string name = "work";
};

/// Writes a trace by the format's description. Each call returns its event, for changes.
class TraceBuilder {
 public:
  /// Every rank has these kinds of workers, and ends in order.
  explicit TraceBuilder(int ranks = 1, const std::vector<std::string>& kinds = {"cpu", "cpu"});

  /// It is ready when it has been submitted and the nodes added before it in `after` have ended.
  Json& task(const TaskSpec& spec);
  Json& plain_node(const TaskSpec& spec);
  /// A send that lasts from `start` to `end`, and its receive, with the same id, on rank `to`.
  void message(const TaskSpec& send, int to, double bytes);
  Json& span(const std::string& category, const std::string& name, double start, double end, int rank = 0);
  void copy(double start, double end, double bytes);
  void memory(double time, const Json& bytes);
  void erase(const std::string& name, int rank);

  std::string text() const;
  Recording read() const;
  Analysis analyse(const std::optional<std::string>& span = {}) const;

  std::vector<Json> events;

 private:
  Json& node(const std::string& category, const TaskSpec& spec);

  std::map<std::pair<int, int>, double> ends_;
};

/// As the file "run.json".
Recording read_text(const std::string& text);

}  // namespace orrery::report

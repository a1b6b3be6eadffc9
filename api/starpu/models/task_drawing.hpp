#pragma once

#include <starpu.h>

#include <map>
#include <set>
#include <string>
#include <vector>

namespace orrery::starpu {

/// A picture of tasks and what they were declared to follow. The engine forgets an edge as soon as it is
/// satisfied, and makes none to a finished task, so its graph cannot serve.
class TaskDrawing {
 public:
  void add(starpu_task& task);
  void add_dependency(starpu_task& task, starpu_task& predecessor);
  void add_tag_dependency(starpu_tag_t tag, starpu_tag_t predecessor);
  /// In Graphviz's language.
  void print(FILE* output) const;

 private:
  struct Users {
    std::string writer;
    std::vector<std::string> readers;
  };

  /// A task that has not been submitted gets a vertex that its submission takes over.
  std::size_t vertex_for_next_submission(starpu_task& task);

  std::vector<std::string> labels_;
  std::map<const starpu_task*, std::size_t> vertices_;
  std::map<starpu_data_handle_t, Users> users_;
  std::map<std::string, std::string> tagged_;  ///< A tag is drawn as its task, if it has one.
  std::set<std::pair<std::string, std::string>> edges_;
};

}  // namespace orrery::starpu

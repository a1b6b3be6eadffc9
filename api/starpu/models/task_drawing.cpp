#include "models/task_drawing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/task_model.hpp"

namespace orrery::starpu {
namespace {

std::string task_vertex(std::size_t number) { return fmt::format("task_{}", number); }
std::string tag_vertex(starpu_tag_t tag) { return fmt::format("tag_{:x}", tag); }

}  // namespace

std::size_t TaskDrawing::vertex_for_next_submission(starpu_task& task) {
  const auto [entry, is_new] = vertices_.try_emplace(&task);
  if (is_new || !labels_[entry->second].empty()) {
    entry->second = labels_.size();
    labels_.emplace_back();
  }
  return entry->second;
}

void TaskDrawing::add(starpu_task& task) {
  const std::size_t number = vertex_for_next_submission(task);
  const char* name = name_of(task);
  labels_[number] = *name != '\0' ? name : "task";
  std::ranges::replace_if(labels_[number], [](char letter) { return letter == '"' || letter == '\\'; }, '_');

  const std::string vertex = task_vertex(number);
  if (task.use_tag != 0) tagged_[tag_vertex(task.tag_id)] = vertex;
  for (auto [index, handle, mode] : buffers_of(task)) {
    const bool is_ordered =
        task.sequential_consistency != 0 && starpu_data_get_sequential_consistency_flag(handle) != 0;
    if (!is_ordered || (mode & STARPU_RW) == 0) continue;
    Users& users = users_[handle];
    const bool writes = (mode & STARPU_W) != 0;
    if (!users.writer.empty() && (!writes || users.readers.empty())) edges_.emplace(users.writer, vertex);
    if (writes) {
      for (const std::string& reader : users.readers) edges_.emplace(reader, vertex);
      users = {vertex};
    } else {
      users.readers.push_back(vertex);
    }
  }
  edges_.erase({vertex, vertex});
}

void TaskDrawing::add_dependency(starpu_task& task, starpu_task& predecessor) {
  const auto known = vertices_.find(&predecessor);
  const bool was_submitted = predecessor.status != STARPU_TASK_INIT && known != vertices_.end();
  const std::size_t before = was_submitted ? known->second : vertex_for_next_submission(predecessor);
  edges_.emplace(task_vertex(before), task_vertex(vertex_for_next_submission(task)));
}

void TaskDrawing::add_tag_dependency(starpu_tag_t tag, starpu_tag_t predecessor) {
  edges_.emplace(tag_vertex(predecessor), tag_vertex(tag));
}

void TaskDrawing::print(FILE* output) const {
  std::fputs("digraph tasks {\n", output);
  for (std::size_t number = 0; number < labels_.size(); ++number)
    std::fprintf(output, "  %s [label=\"%s\"];\n", task_vertex(number).c_str(), labels_[number].c_str());
  const auto shown = [&](const std::string& vertex) {
    const auto tagged = tagged_.find(vertex);
    return tagged != tagged_.end() ? tagged->second.c_str() : vertex.c_str();
  };
  for (const auto& [from, to] : edges_) std::fprintf(output, "  %s -> %s;\n", shown(from), shown(to));
  std::fputs("}\n", output);
}

}  // namespace orrery::starpu

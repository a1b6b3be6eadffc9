#pragma once

#include <functional>
#include <string>

#include "api/starpu/fixture.hpp"

namespace orrery::testing {

inline void nothing(void** /*buffers*/, void* /*argument*/) {}

inline std::string printed_by(const std::function<void(FILE*)>& print) {
  char* bytes = nullptr;
  std::size_t count = 0;
  FILE* stream = open_memstream(&bytes, &count);
  print(stream);
  std::fclose(stream);
  std::string text{bytes, count};
  std::free(bytes);
  return text;
}

/// A task on a vector of that many bytes, which is never submitted.
struct LightTask {
  LightTask(starpu_codelet& codelet, std::uint32_t bytes) {
    starpu_task_init(&task);
    task.cl = &codelet;
    starpu_vector_data_register(&task.handles[0], -1, 0, bytes, 1);
  }
  LightTask(const LightTask&) = delete;
  ~LightTask() {
    starpu_data_unregister(task.handles[0]);
    starpu_task_clean(&task);
  }

  starpu_task task;
};

}  // namespace orrery::testing

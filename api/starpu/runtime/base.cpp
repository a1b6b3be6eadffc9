#include "runtime/base.hpp"

#include "lasting_names.hpp"

namespace orrery::starpu {

Here& here() {
  static constinit thread_local Here state;
  return state;
}

const char* lasting_name(const char* name) { return api::lasting_name(name); }

const char* lasting_task_name(const char* name, const char* otherwise) {
  return api::lasting_task_name(name, otherwise);
}

Site site_at(const char* file, int line) { return api::site_at(file, line); }

}  // namespace orrery::starpu

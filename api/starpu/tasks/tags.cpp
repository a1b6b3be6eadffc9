#include <cstdarg>
#include <unordered_map>

#include "models/hooks.hpp"
#include "runtime/instance.hpp"
#include "tasks/explicit_dependencies.hpp"

namespace orrery::starpu {
namespace {

struct Tags {
  ~Tags() { clear(); }

  /// Tags hold each other through their dependencies.
  static void retire(Tag& tag) {
    tag.reached.is_retired = true;
    tag.after.clear();
  }

  void clear() {
    for (const auto& [id, tag] : by_id) retire(*tag);
    by_id.clear();
  }

  std::unordered_map<starpu_tag_t, std::shared_ptr<Tag>> by_id;
};

void notify(starpu_tag_t id, bool stays_done) {
  std::unique_lock lock{dependencies_mutex()};
  const std::shared_ptr<Tag> tag = tag_for(id);
  if (std::exchange(tag->is_done, stays_done)) return;
  ++tag->notices;
  lock.unlock();
  session().reach(tag->reached);
}

}  // namespace

const std::shared_ptr<Tag>& tag_for(starpu_tag_t id) {
  std::shared_ptr<Tag>& tag = part<Tags>().by_id[id];
  if (!tag) tag = std::make_shared<Tag>(id);
  return tag;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_tag_declare_deps_array(starpu_tag_t id, unsigned ndeps, starpu_tag_t* array) {
  for (const starpu_tag_t other : std::span{array, ndeps}) {
    note_tag_dependency(id, other);
    const std::scoped_lock lock{dependencies_mutex()};
    const std::shared_ptr<Tag>& source = tag_for(other);
    tag_for(id)->after.push_back({{source, &source->reached}, source->awaited()});
  }
}

void starpu_tag_declare_deps(starpu_tag_t id, unsigned ndeps, ...) {
  std::va_list list;
  va_start(list, ndeps);
  for (unsigned i = 0; i < ndeps; ++i) {
    starpu_tag_t other = va_arg(list, starpu_tag_t);
    starpu_tag_declare_deps_array(id, 1, &other);
  }
  va_end(list);
}

int starpu_tag_wait_array(unsigned ntags, starpu_tag_t* ids) {
  std::vector<Dependency> awaited;
  {
    const std::scoped_lock lock{dependencies_mutex()};
    for (const starpu_tag_t id : std::span{ids, ntags}) {
      const std::shared_ptr<Tag>& tag = tag_for(id);
      awaited.push_back({{tag, &tag->reached}, tag->awaited()});
    }
  }
  for (const Dependency& tag : awaited) wait_until("starpu_tag_wait", *tag.source, tag.count);
  return 0;
}

int starpu_tag_wait(starpu_tag_t id) { return starpu_tag_wait_array(1, &id); }

void starpu_tag_notify_from_apps(starpu_tag_t id) { notify(id, true); }
void starpu_tag_notify_restart_from_apps(starpu_tag_t id) { notify(id, false); }

void starpu_tag_restart(starpu_tag_t id) {
  const std::scoped_lock lock{dependencies_mutex()};
  tag_for(id)->is_done = false;
}

void starpu_tag_remove(starpu_tag_t id) {
  const std::scoped_lock lock{dependencies_mutex()};
  if (const auto entry = part<Tags>().by_id.extract(id)) Tags::retire(*entry.mapped());
}

void starpu_tag_clear() {
  const std::scoped_lock lock{dependencies_mutex()};
  part<Tags>().clear();
}

starpu_task* starpu_tag_get_task(starpu_tag_t id) {
  const std::scoped_lock lock{dependencies_mutex()};
  const auto& tags = part<Tags>().by_id;
  const auto found = tags.find(id);
  return found != tags.end() ? found->second->task : nullptr;
}

// The range of tags, its allocator, and the hints about how messages travel.

#include <fmt/format.h>
#include <starpu_mpi.h>

#include <atomic>
#include <map>
#include <mutex>

#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

constexpr std::int64_t largest_tag = INT64_MAX;

struct Allocated {
  std::mutex mutex;
  std::map<std::int64_t, std::int64_t> end_by_first;
};

/// The largest that every MPI allows.
constinit std::atomic<int> communication_tag{32767};
constinit std::atomic<int> uses_cooperative_sends{1};

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_comm_get_attr(MPI_Comm /*comm*/, int key, void* value, int* is_set) {
  *is_set = key == STARPU_MPI_TAG_UB ? 1 : 0;
  if (*is_set != 0) *static_cast<const std::int64_t**>(value) = &largest_tag;
  return 0;
}

int64_t starpu_mpi_tags_allocate(int64_t count) {
  return guarded([&]() -> std::int64_t {
    const std::scoped_lock lock{lasting<Allocated>().mutex};
    std::int64_t first = 0;
    for (const auto& [taken, end] : lasting<Allocated>().end_by_first) {
      if (taken - first >= count) break;
      first = end;
    }
    if (count <= 0 || count > largest_tag - first) return -1;
    lasting<Allocated>().end_by_first.emplace(first, first + count);
    return first;
  });
}

void starpu_mpi_tags_free(int64_t first) {
  const std::scoped_lock lock{lasting<Allocated>().mutex};
  if (first != -1 && lasting<Allocated>().end_by_first.erase(first) == 0)
    fail(fmt::format("starpu_mpi_tags_free: no allocated range begins at tag {}", first));
}

int starpu_mpi_get_communication_tag() { return communication_tag; }
void starpu_mpi_set_communication_tag(int tag) { communication_tag = tag; }

void starpu_mpi_coop_sends_set_use(int is_used) { uses_cooperative_sends = is_used; }
int starpu_mpi_coop_sends_get_use() { return uses_cooperative_sends; }
void starpu_mpi_coop_sends_data_handle_nb_sends(starpu_data_handle_t /*handle*/, int /*count*/) {}

#include "runtime/threads.hpp"

#include <unistd.h>

#include <filesystem>
#include <mutex>
#include <set>
#include <string>

#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

/// By the kernel's ids.
using Threads = std::set<std::string>;

struct OwnThreads {
  std::mutex mutex;
  Threads ids;
};

/// Empty if the kernel does not say.
Threads all_threads() {
  Threads ids;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{"/proc/self/task", error}, end; entry != end;
       entry.increment(error))
    ids.insert(entry->path().filename());
  return ids;
}

}  // namespace

StartingOwnThreads::StartingOwnThreads() : is_alone_{count_program_threads() == 1} {}

StartingOwnThreads::~StartingOwnThreads() {
  if (!is_alone_) return;
  Threads others = all_threads();
  others.erase(std::to_string(gettid()));
  const std::scoped_lock lock{lasting<OwnThreads>().mutex};
  lasting<OwnThreads>().ids = std::move(others);
}

std::size_t count_program_threads() {
  const std::scoped_lock lock{lasting<OwnThreads>().mutex};
  const Threads living = all_threads();
  if (living.empty()) return SIZE_MAX;
  // The kernel uses an id again once its thread has ended.
  std::erase_if(lasting<OwnThreads>().ids, [&](const std::string& id) { return !living.contains(id); });
  return living.size() - lasting<OwnThreads>().ids.size();
}

}  // namespace orrery::starpu

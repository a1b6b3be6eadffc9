#include <gmock/gmock.h>

#include <cerrno>
#include <nlohmann/json.hpp>
#include <thread>
#include <vector>

#include "support/scratch_folder.hpp"
#include "trace/trace_file.hpp"

namespace {

/// What every request for a lock sets `errno` to. With 0 it succeeds, and excludes nobody.
int lock_error = 0;

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): the linker prescribes the name.
extern "C" int __wrap_fcntl(int /*descriptor*/, int /*command*/, ...) {
  errno = lock_error;
  return lock_error != 0 ? -1 : 0;
}

namespace orrery::testing {
namespace {

void expect_writers_to_lose_nothing(bool span_hosts) {
  const ScratchFolder folder;
  const core::TraceFile file{folder.path() / "run.json", "{}", span_hosts};
  std::ofstream{folder.path() / "run.json"} << std::string(1000, 'x');
  std::ofstream{folder.path() / "run.json.lock"} << "of a run that was killed";
  file.clear();
  std::vector<std::jthread> writers(4);
  for (std::jthread& writer : writers) {
    writer = std::jthread{[&] {
      for (int event = 0; event < 500; ++event) file.append(",\n{\"ph\":\"i\"}");
    }};
  }
  writers.clear();
  EXPECT_EQ(nlohmann::json::parse(text_of(file.path()))["traceEvents"].size(), 2001);
  EXPECT_FALSE(std::filesystem::exists(folder.path() / "run.json.lock"));
}

TEST(TraceFile, IsWholeOnAMountWithNoLocks) {
  for (const int error : {ENOLCK, ENOSYS}) {
    lock_error = error;
    expect_writers_to_lose_nothing(false);
  }
}

TEST(TraceFile, IsWholeWhereLocksDoNotReachOtherHosts) {
  lock_error = 0;
  expect_writers_to_lose_nothing(true);
}

}  // namespace
}  // namespace orrery::testing

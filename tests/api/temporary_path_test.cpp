#include <orrery/temporary_path.hpp>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "support/scratch_folder.hpp"

namespace orrery::testing {
namespace {

class Temporaries : public ::testing::Test {
 protected:
  detail::TemporaryPath make(const char* name) const {
    return detail::TemporaryPath{scratch.path() / name,
                                 [&] { std::ofstream{scratch.path() / name} << name; }};
  }
  bool exists(const char* name) const { return std::filesystem::exists(scratch.path() / name); }

  ScratchFolder scratch;
};

TEST_F(Temporaries, AreRemovedByASignalThatStillEndsTheProcess) {
  for (const int signal : {SIGTERM, SIGUSR1, SIGUSR2}) {
    const auto end = [&] {
      const auto first = make("first");
      auto kept = make("kept");
      kept.keep();
      make("gone");
      const auto last = make("last");
      std::raise(signal);
    };
    EXPECT_EXIT(end(), ::testing::KilledBySignal(signal), "");
    EXPECT_FALSE(exists("first") || exists("gone") || exists("last"));
    EXPECT_TRUE(exists("kept"));
  }
}

TEST_F(Temporaries, LeaveTheProgramsHandlersAndAParentsFilesAlone) {
  static volatile std::sig_atomic_t handled = 0;
  std::signal(SIGUSR1, [](int) { handled = 1; });
  {
    const auto file = make("file");
    std::raise(SIGUSR1);
    EXPECT_EQ(handled, 1);
    EXPECT_EXIT(std::raise(SIGTERM), ::testing::KilledBySignal(SIGTERM), "");
    EXPECT_TRUE(exists("file"));
  }
  EXPECT_NE(std::signal(SIGUSR1, SIG_DFL), SIG_DFL);
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

}  // namespace
}  // namespace orrery::testing

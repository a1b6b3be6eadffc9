// What must never cost a checkpoint: predictions, storage that fails for a while, other jobs and signals.

#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <locale>

#include <orrery/predict.hpp>

#include "apps/checkpoint/fixture.hpp"

namespace {

/// While it is positive, it counts reads down. From the one that makes it 0, they have this outcome.
std::atomic<int> reads_before_outage = -1;
std::atomic<int> outage_error = 0;
std::atomic<bool> locks_are_per_host = false;

}  // namespace

// The storage, as this program sees it. An error of 0 stands for a file that seems to end early.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" ssize_t pread(int descriptor, void* to, size_t bytes, off_t offset) {
  if (reads_before_outage > 0) --reads_before_outage;
  if (reads_before_outage != 0) return syscall(SYS_pread64, descriptor, to, bytes, offset);
  errno = outage_error;
  return outage_error != 0 ? -1 : 0;
}
extern "C" int flock(int descriptor, int operation) noexcept {
  return locks_are_per_host ? 0 : static_cast<int>(syscall(SYS_flock, descriptor, operation));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace orrery::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class CheckpointSafety : public CheckpointFolder {
 protected:
  void TearDown() override {
    reads_before_outage = -1;
    locks_are_per_host = false;
    std::locale::global(std::locale::classic());
  }
};

TEST_F(CheckpointSafety, APredictionResumesButChangesNothing) {
  const auto rehearse = [&](const std::string& expected) {
    const auto program = [&](Runtime& runtime) {
      Checkpoints checkpoints{runtime, folder, problem};
      const Ring ring{runtime, 3, 2};
      EXPECT_EQ(restore(checkpoints, ring.data), expected);
      for (int turn = 0; turn < 3; ++turn) commit(checkpoints, ring.data, "predicted");
    };
    predict({.cores = 2, .core = {.flops_per_second = 1e9}}, 2, program, {.home = scratch.path()});
  };
  rehearse("none");
  EXPECT_FALSE(std::filesystem::exists(folder));
  save_turns(2);
  run({}, [&](Runtime&, Checkpoints& of_a_real_job) {
    of_a_real_job.finish();
    const auto before = contents();
    rehearse("2");
    EXPECT_EQ(contents(), before);
  });
}

TEST_F(CheckpointSafety, AnOutageAtAnyReadIsAnErrorAndNoSaveReplacesWhatWasNotRead) {
  save_turns(2);
  const auto before = contents();
  for (const int error : {EIO, ESTALE, ENOENT, 0}) {
    outage_error = error;
    run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const Ring ring{runtime, 3, 2};
      int reads = 1;
      for (;; ++reads) {
        reads_before_outage = reads;
        const std::string message = message_of<CheckpointError>([&] { checkpoints.restore(ring.data); });
        if (reads_before_outage.exchange(-1) != 0) break;
        EXPECT_THAT(message, HasSubstr("cannot read"));
        checkpoints.save(ring.data, "from the start");
        EXPECT_EQ(checkpoints.finish(), Status::failed);
        EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("could not be read")));
      }
      EXPECT_GT(reads, 8);
      ring.expect_turns(2);
    });
    EXPECT_EQ(contents(), before);
  }
}

TEST_F(CheckpointSafety, AJobOnAnotherHostIsRefusedUntilTheFirstEnds) {
  locks_are_per_host = true;
  run({}, [&](Runtime&, Checkpoints&) { EXPECT_THAT(refusal(), HasSubstr("another job is using")); });
  save_turns(1);
  EXPECT_THAT(names(), ElementsAre("checkpoint-000001"));
}

TEST_F(CheckpointSafety, TheLockOfADeadJobOnAnotherHostExpires) {
  save_turns(1);
  std::ofstream{folder / ".orrery-lock-0123456789abcdef-1-0"}.flush();
  expect_restored(1);
  EXPECT_THAT(names(), ElementsAre("checkpoint-000001"));
}

TEST_F(CheckpointSafety, AJobThatHasLostItsLockChangesNothing) {
  save_turns(2);
  const auto before = contents();
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    checkpoints.finish();
    for (const std::string& name : names()) {
      if (runtime.rank() == 0 && name.starts_with(".orrery-lock-")) std::filesystem::remove(folder / name);
    }
    checkpoints.save({}, "late");
    EXPECT_EQ(checkpoints.finish(), Status::failed);
  });
  EXPECT_THAT(warnings, ::testing::Contains(HasSubstr("lost its lock")));
  EXPECT_EQ(contents(), before);
}

TEST_F(CheckpointSafety, ALocaleThatGroupsDigitsChangesNothing) {
  struct Grouping : std::numpunct<char> {
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };
  std::locale::global(std::locale{std::locale::classic(), new Grouping});
  save_turns(3);
  expect_restored(3);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(CheckpointSafety, ASaveThatIsNeverFinishedGivesAWarningAndLeavesNothing) {
  save_turns(1);
  run({}, [](Runtime&, Checkpoints& checkpoints) { checkpoints.save({}, "2"); });
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("finish() was not called")));
  EXPECT_THAT(names(), ElementsAre("checkpoint-000001"));
}

TEST_F(CheckpointSafety, SigtermLeavesOnlyTheCommittedOnes) {
  save_turns(2);
  const auto end_while_saving = [](Runtime& runtime, Checkpoints& checkpoints) {
    const Ring ring{runtime};
    checkpoints.save(ring.data, "never committed");
    std::raise(SIGTERM);
  };
  EXPECT_EXIT(run({}, end_while_saving), ::testing::KilledBySignal(SIGTERM), "");
  EXPECT_THAT(names(), UnorderedElementsAre("checkpoint-000001", "checkpoint-000002"));
}

}  // namespace
}  // namespace orrery::testing

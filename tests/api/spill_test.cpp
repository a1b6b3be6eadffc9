#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "support/codelets.hpp"
#include "support/scratch_folder.hpp"
#include "support/world.hpp"

namespace orrery::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

struct Spill : ::testing::Test {
  World limited(bool threads) const {
    return {.threads = threads, .settings = {.host_memory = 16000, .spill_dir = folder.path()}};
  }

  /// Each has 4000 bytes.
  static std::vector<Handle<Numbers>> fill_blocks(Runtime& runtime, int count) {
    std::vector<Handle<Numbers>> blocks;
    for (int i = 0; i < count; ++i)
      runtime.submit(fill(blocks.emplace_back(runtime.create<Numbers>({1000})), i));
    return blocks;
  }

  ScratchFolder folder;
};

TEST_F(Spill, KeepsWithinTheLimitAndLeavesNoFileEvenMeanwhile) {
  for (const bool threads : {false, true}) {
    run_world(limited(threads), [&](Runtime& runtime) {
      const auto blocks = fill_blocks(runtime, 40);
      for (int i = 0; i < 40; ++i) EXPECT_EQ((*runtime.read(blocks[i]))[999], i);
      EXPECT_LE(runtime.statistics().peak_host_bytes, 16000U);
      EXPECT_GE(runtime.statistics().bytes_to_disk, 36 * 4000U);
      EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    });
  }
}

TEST_F(Spill, TheProgramMayHoldMoreThanTheLimit) {
  run_world(limited(false), [](Runtime& runtime) {
    std::vector<Acquired<VectorView<const int>>> held;
    for (const auto& block : fill_blocks(runtime, 8)) held.push_back(runtime.read(block));
    for (int i = 0; i < 8; ++i) EXPECT_EQ((*held[i])[0], i);
  });
}

TEST_F(Spill, ATaskLargerThanTheLimitIsRefusedWithTheSizes) {
  run_world(limited(false), [](Runtime& runtime) {
    EXPECT_THAT(message_of<UsageError>([&] { runtime.submit(fill(runtime.create<Numbers>({4001}), 0)); }),
                HasSubstr("needs 16004 bytes on a host that has 16000"));
  });
}

TEST_F(Spill, AFolderThatCannotBeUsedIsAnErrorAtTheStart) {
  World world = limited(false);
  world.settings.spill_dir = folder.path() / "missing";
  EXPECT_THAT(message_of<SettingError>([&] { run_world(world, [](Runtime&) {}); }),
              AllOf(HasSubstr("ORRERY_SPILL_DIR"), HasSubstr("No such file")));
}

TEST_F(Spill, AFullDiskFailsTasksButLosesNoData) {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  for (const bool threads : {false, true}) {
    run_world(limited(threads), [&](Runtime& runtime) {
      const rlimit two_blocks{8000, before.rlim_max};
      setrlimit(RLIMIT_FSIZE, &two_blocks);
      const auto kept = fill_blocks(runtime, 6);
      runtime.wait();
      const auto too_many = fill_blocks(runtime, 10);
      const std::string message = message_of<TaskError>([&] { runtime.wait(); });
      setrlimit(RLIMIT_FSIZE, &before);
      EXPECT_THAT(message,
                  AllOf(HasSubstr("cannot spill data to ORRERY_SPILL_DIR="), HasSubstr("File too large")));
      for (int i = 0; i < 6; ++i) EXPECT_EQ((*runtime.read(kept[i]))[999], i);
    });
  }
}

}  // namespace
}  // namespace orrery::testing

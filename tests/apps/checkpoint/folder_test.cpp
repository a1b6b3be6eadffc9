// The files: their format, damage to them, and who may touch them.

#include <fstream>
#include <iomanip>
#include <map>
#include <sstream>

#include "apps/checkpoint/fixture.hpp"
#include "format.hpp"

namespace orrery::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

void write(const fs::path& path, const std::string& text) { std::ofstream{path, std::ios::binary} << text; }

class CheckpointFolder : public CheckpointTest {
 protected:
  /// One checkpoint after each turn, on two ranks.
  void save_turns(int turns) {
    run({.ranks = 2, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const Ring ring{runtime, 3, 2};
      for (int turn = 1; turn <= turns; ++turn) {
        ring.turn();
        commit(checkpoints, ring.data, std::to_string(turn));
      }
    });
  }
  static void expect_restored(Runtime& runtime, Checkpoints& checkpoints, int turns) {
    const Ring ring{runtime, 3, 2};
    EXPECT_EQ(restore(checkpoints, ring.data), turns > 0 ? std::to_string(turns) : "none");
    ring.expect_turns(turns);
  }
  void expect_restored(int turns) {
    run({.ranks = 3, .cpus = 1}, [&](Runtime& rt, Checkpoints& saved) { expect_restored(rt, saved, turns); });
  }
  std::string refusal() {
    return message_of<CheckpointError>([&] { run({.ranks = 2}, [](Runtime&, Checkpoints&) {}); });
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& entry : fs::directory_iterator{folder}) all.push_back(entry.path().filename());
    return all;
  }
  std::map<fs::path, std::string> contents() const {
    std::map<fs::path, std::string> all;
    for (const auto& entry : fs::recursive_directory_iterator{folder})
      all[entry] = entry.is_regular_file() ? text_of(entry) : "";
    return all;
  }
};

TEST_F(CheckpointFolder, OfVersion1CanStillBeRead) {
  fs::copy(fs::path{SAMPLES} / "version1", folder, fs::copy_options::recursive);
  expect_restored(1);
  EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST_F(CheckpointFolder, KeepsTheNewestTwoAndWhateverIsNotACheckpoint) {
  fs::create_directories(folder / "checkpoint-7");
  fs::create_directories(folder / "checkpoint-000009.partial");
  write(folder / "notes", "mine");
  save_turns(4);
  EXPECT_THAT(names(),
              UnorderedElementsAre("checkpoint-000003", "checkpoint-000004", "checkpoint-7", "notes"));
}

TEST_F(CheckpointFolder, FallsBackWithOneWarningWhicheverByteIsWrongOrMissing) {
  save_turns(2);
  run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const auto expect_fallback = [&] {
      expect_restored(runtime, checkpoints, 1);
      EXPECT_THAT(std::exchange(warnings, {}), ElementsAre(HasSubstr("checkpoint-000002 is damaged")));
    };
    for (const char* name : {"manifest", "rank-0", "rank-1"}) {
      const fs::path path = folder / "checkpoint-000002" / name;
      const std::string whole = text_of(path);
      for (std::size_t at = 0; at < whole.size() && !HasFailure(); ++at) {
        SCOPED_TRACE(name + (" at " + std::to_string(at)));
        write(path, std::string{whole}.replace(at, 1, 1, static_cast<char>(whole[at] ^ 2)));
        expect_fallback();
        write(path, whole.substr(0, at));
        expect_fallback();
      }
      fs::remove(path);
      expect_fallback();
      write(path, whole);
    }
    expect_restored(runtime, checkpoints, 2);
  });
}

TEST_F(CheckpointFolder, KeepsTheGoodOneAndNotTheDamagedOneBesideTheNext) {
  save_turns(2);
  fs::resize_file(folder / "checkpoint-000002/rank-1", 1);
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    expect_restored(runtime, checkpoints, 1);
    commit(checkpoints, {});
  });
  EXPECT_THAT(names(), UnorderedElementsAre("checkpoint-000001", "checkpoint-000003"));
}

TEST_F(CheckpointFolder, WithNoWholeCheckpointLeavesTheDataAsItWas) {
  save_turns(2);
  for (const char* name : {"checkpoint-000001/rank-1", "checkpoint-000002/rank-0"})
    write(folder / name, text_of(folder / name).replace(0, 1, "?"));
  expect_restored(0);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("000002 is damaged"), HasSubstr("000001 is damaged")));
}

TEST_F(CheckpointFolder, OfAnotherProblemOrVersionIsRefusedAndUntouched) {
  save_turns(2);
  fs::create_directories(folder / "checkpoint-000003.partial");
  const auto before = contents();
  problem = "square";
  EXPECT_THAT(refusal(), AllOf(HasSubstr("another problem, 'ring'"), HasSubstr("'square'")));
  EXPECT_EQ(contents(), before);

  problem = "ring";
  const std::string later = "orrery-checkpoint 2\nwho knows";
  std::ostringstream manifest;
  manifest << std::hex << std::setfill('0') << std::setw(16)
           << checkpoint::checksum(std::as_bytes(std::span{later}));
  write(folder / "checkpoint-000002/manifest", manifest.str() + '\n' + later);
  EXPECT_THAT(refusal(), HasSubstr("'orrery-checkpoint 2', and this Orrery reads only version 1"));
}

TEST_F(CheckpointFolder, IsRefusedIfAnotherJobHasItOrItIsAFile) {
  run({}, [&](Runtime&, Checkpoints&) { EXPECT_THAT(refusal(), HasSubstr("another job is using")); });
  folder /= "file";
  write(folder, "mine");
  EXPECT_THAT(refusal(), HasSubstr("cannot make the checkpoint folder"));
  EXPECT_EQ(text_of(folder), "mine");
}

}  // namespace
}  // namespace orrery::testing

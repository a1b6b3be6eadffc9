// The files: their format, damage to them, and who may touch them.

#include <fstream>
#include <iomanip>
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

TEST_F(CheckpointFolder, OfEachVersionCanStillBeRead) {
  for (const char* version : {"version1", "version2"}) {
    fs::remove_all(folder);
    fs::copy(fs::path{SAMPLES} / version, folder, fs::copy_options::recursive);
    expect_restored(1);
    EXPECT_THAT(warnings, ::testing::IsEmpty());
  }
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

TEST_F(CheckpointFolder, FindsDamageBehindAnEmptyRecord) {
  run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    std::string letters = "some letters";
    const auto empty = runtime.create<Vector<char>>({0});
    const auto text = runtime.borrow(VectorView<char>{letters.data(), std::ssize(letters)});
    runtime.submit(task("fill", [](auto) {}, Out{empty}));
    const DataSet data = DataSet{}.add("empty", empty).add("text", text);
    commit(checkpoints, data, "first");
    commit(checkpoints, data, "second");
    const fs::path path = folder / "checkpoint-000002" / "rank-0";
    std::string bytes = text_of(path);
    write(path, bytes.replace(bytes.find("some letters"), 1, "S"));
    EXPECT_EQ(restore(checkpoints, data), "first");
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
  const std::string later = "orrery-checkpoint 3\nwho knows";
  std::ostringstream manifest;
  manifest << std::hex << std::setfill('0') << std::setw(16)
           << checkpoint::checksum(std::as_bytes(std::span{later}));
  write(folder / "checkpoint-000002/manifest", manifest.str() + '\n' + later);
  EXPECT_THAT(refusal(), HasSubstr("'orrery-checkpoint 3', and this Orrery reads only versions 1 to 2"));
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

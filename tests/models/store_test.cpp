#include "store.hpp"

#include <gmock/gmock.h>

#include <fstream>

#include "support/scratch_folder.hpp"

namespace orrery::models {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

struct StoreTest : ::testing::Test {
  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator{home.path() / "models"}, {}); }

  testing::ScratchFolder home;
  Record first{"solve", "some core", {8, 16}, 100, {0.5, 0.25}};
  Record second{"solve", "some GPU", {8, 16}, 100, {0.125}};
};

TEST_F(StoreTest, OpensFormatVersion1) {
  const auto [records, trouble] = Store{SAMPLES "/version1"}.load();
  EXPECT_EQ(trouble, "");
  EXPECT_THAT(records, ElementsAre(Record{"dgemm",
                                          "NVIDIA H100 80GB HBM3",
                                          {33554432, 33554432, 33554432},
                                          17179869184.0,
                                          {0.00031, 0.00029, 0.00033}}));
}

TEST_F(StoreTest, JobsThatSaveTogetherLoseNothingAndTheNextMergesTheirFiles) {
  Store one{home.path()};
  Store another{home.path()};
  EXPECT_EQ(one.load().trouble + another.load().trouble, "");
  EXPECT_EQ(one.save({first}) + another.save({second}), "");

  Store next{home.path()};
  const auto records = next.load().records;
  EXPECT_THAT(records, UnorderedElementsAre(first, second));
  next.save(records);
  EXPECT_EQ(files(), 1);
  EXPECT_THAT(Store{home.path()}.load().records, UnorderedElementsAre(first, second));
}

TEST_F(StoreTest, ACodeletsNameIsNeverAPath) {
  first.codelet = "../up/\"and\" away";
  EXPECT_EQ(Store{home.path()}.save({first}), "");
  EXPECT_EQ(files(), 1);
  EXPECT_THAT(Store{home.path()}.load().records, ElementsAre(first));
}

TEST_F(StoreTest, ADamagedOrNewerFileIsNamedAndLeftAlone) {
  Store{home.path()}.save({first});
  for (const char* text :
       {R"({"version":1,"codelet":"sol)", R"({"version":99,"codelet":"solve","history":[]})"}) {
    std::ofstream{home.path() / "models/solve.odd.json"} << text;
    Store store{home.path()};
    const auto [records, trouble] = store.load();
    EXPECT_THAT(records, ElementsAre(first));
    EXPECT_THAT(trouble, HasSubstr("solve.odd.json"));
    store.save(records);
    EXPECT_EQ(files(), 2);
  }
}

TEST_F(StoreTest, AHomeThatCannotBeWrittenIsOnlyAMessage) {
  std::ofstream{home.path() / "file"} << "in the way";
  Store store{home.path() / "file"};
  EXPECT_TRUE(store.load().records.empty());
  EXPECT_THAT(store.save({first}), HasSubstr("cannot save performance models"));
}

}  // namespace
}  // namespace orrery::models

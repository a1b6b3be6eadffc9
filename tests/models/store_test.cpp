#include "store.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <thread>
#include <tuple>

#include <gmock/gmock.h>

#include "learner.hpp"
#include "support/scratch_folder.hpp"

namespace orrery::models {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

Record of_run(std::uint64_t run, std::string codelet = "solve", double size = 100) {
  return {.subject = {std::move(codelet), "some core"},
          .operand_bytes = {8, 16},
          .size = size,
          .batches = {{run, static_cast<std::int64_t>(run), 2, {0.5, 0.25}}}};
}

/// Runs `job` in a process of its own, once `gate` has been closed for writing.
pid_t start(const std::array<int, 2>& gate, const std::function<bool()>& job) {
  const pid_t child = fork();
  if (child != 0) return child;
  close(gate[1]);
  char nothing = 0;
  _exit(read(gate[0], &nothing, 1) == 0 && job() ? 0 : 1);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

struct StoreTest : ::testing::Test {
  std::ptrdiff_t files() const { return std::distance(fs::directory_iterator{folder}, {}); }

  testing::ScratchFolder home;
  fs::path folder = Store::folder_in(home.path());
  Store store{folder};
};

TEST_F(StoreTest, OpensFormatVersion1) {
  const auto [records, outlines, trouble] = Store{Store::folder_in(SAMPLES "/version1")}.load();
  EXPECT_EQ(trouble, "");
  EXPECT_THAT(records, ElementsAre(Record{{"dgemm", "NVIDIA H100 80GB HBM3", 1, 2},
                                          Fit::linear,
                                          {33554432, 33554432, 33554432},
                                          17179869184.0,
                                          2048,
                                          {{"k", 2048}},
                                          {{77, 1798243200000000, 40, {0.00031, 0.00029, 0.00033}}}}));
}

TEST_F(StoreTest, ARunReadsALargeModelOnlyWhenATaskNeedsIt) {
  std::vector<Record> records{of_run(1, "small")};
  for (int size = 1; size <= 200; ++size) {
    for (const std::uint64_t run : {1, 2}) {
      records.push_back(of_run(run, "large", 24 * size));
      records.back().operand_bytes = {24U * size};
    }
  }
  store.save(records);
  auto [read, outlines, trouble] = store.skim();
  EXPECT_EQ(trouble, "");
  EXPECT_THAT(read, ElementsAre(of_run(1, "small")));

  std::vector<std::string> needed;
  const auto read_later = [&](std::string_view codelet) {
    return store.load(needed.emplace_back(codelet)).records;
  };
  Learner lazy{read, core::Calibration::automatic, {outlines, read_later}};
  Learner eager{store.load().records};
  const std::array hardware{core::Hardware{.worker = {.model = "some core"}}};
  const auto points_of = [&](Learner& learner) {
    std::vector<std::tuple<std::uint64_t, std::int64_t, std::int64_t>> points;
    for (const core::Curve& curve : learner.curves(hardware, {})) {
      for (const auto [size, nanoseconds] : curve.points) points.emplace_back(curve.key, size, nanoseconds);
    }
    return points;
  };
  EXPECT_EQ(points_of(lazy).size(), 64U);
  EXPECT_EQ(points_of(lazy), points_of(eager));
  EXPECT_THAT(lazy.curves(hardware, "small"), IsEmpty());
  EXPECT_THAT(needed, IsEmpty());

  const std::array<std::uint64_t, 1> bytes{240};
  const core::Work work{"large", 0, nullptr, bytes};
  for (int task = 0; task < 2; ++task) {
    EXPECT_TRUE(lazy.predict(work, hardware[0], {}).measured);
    EXPECT_EQ(lazy.predict(work, hardware[0], {}).seconds, eager.predict(work, hardware[0], {}).seconds);
  }
  EXPECT_THAT(needed, ElementsAre("large"));

  const fs::path path = store.file_of("large").value_or("");
  std::string text;
  std::getline(std::ifstream{path}, text);
  std::ofstream{path} << text.replace(text.find("\"version\":1"), 11, "\"version\":2");
  EXPECT_THAT(store.skim().outlines, IsEmpty());
  EXPECT_THAT(store.skim().trouble, HasSubstr("a later release"));
}

TEST_F(StoreTest, SixProcessesThatFinishAtOnceLoseNoSamples) {
  for (int round = 0; round < 10; ++round) {
    store.reset({});
    store.save({of_run(1)});
    std::array<int, 2> gate{};
    ASSERT_EQ(pipe(gate.data()), 0);
    std::vector<pid_t> jobs;
    for (std::uint64_t run = 2; run <= 7; ++run)
      jobs.push_back(start(gate, [&] { return store.save({of_run(run)}).empty(); }));
    std::ranges::for_each(gate, close);
    for (const pid_t job : jobs) EXPECT_EQ(status_of(job), 0);

    EXPECT_EQ(store.load().records.at(0).batches.size(), 7U);
    store.save({of_run(8)});
    EXPECT_EQ(store.load().records.at(0).batches.size(), 8U);
    EXPECT_EQ(files(), 1);
  }
}

TEST_F(StoreTest, AProcessKilledWhileSavingLeavesAStoreThatOpens) {
  std::vector<Record> records;
  for (int size = 0; size < 20; ++size) records.push_back(of_run(1, "solve", size));
  store.save(records);
  for (int round = 0; round < 60; ++round) {
    std::array<int, 2> gate{};
    ASSERT_EQ(pipe(gate.data()), 0);
    const pid_t job = start(gate, [&] {
      while (store.save({records[0]}).empty()) continue;
      return false;
    });
    std::ranges::for_each(gate, close);
    std::this_thread::sleep_for(std::chrono::microseconds{500 + 137 * round});
    kill(job, SIGKILL);
    ASSERT_TRUE(WIFSIGNALED(status_of(job)));

    const auto [loaded, outlines, trouble] = store.load();
    ASSERT_EQ(trouble, "");
    ASSERT_EQ(loaded, records);
  }
}

TEST_F(StoreTest, ADraftIsNeverReadAndGoesWhenItIsOld) {
  store.save({of_run(1)});
  const fs::path draft = folder / "solve.1.json.draft";
  std::ofstream{draft} << R"({"version":1,"codelet":"sol)";
  EXPECT_EQ(store.load().trouble + store.save({of_run(2)}), "");
  fs::last_write_time(draft, fs::last_write_time(draft) - std::chrono::days{2});
  store.save({of_run(3)});
  EXPECT_EQ(files(), 1);
}

TEST_F(StoreTest, KeepsTheNewestRunsAndSizesWithinItsLimits) {
  std::vector<Record> records;
  for (std::size_t run = 1; run <= most_points + 5; ++run) {
    records.push_back(of_run(run, "many runs"));
    records.push_back(of_run(run, "many sizes", static_cast<double>(run)));
  }
  store.save(records);
  const auto kept = store.load().records;
  ASSERT_EQ(kept.size(), 1 + most_points);
  EXPECT_EQ(kept[0].batches.size(), most_batches);
  EXPECT_EQ(kept[0].batches.back().run, most_points + 5);
  EXPECT_EQ(kept[1].size, 6);
}

TEST_F(StoreTest, ACodeletsNameIsNeverAPath) {
  const Record record = of_run(1, "../up/\"and\" away");
  EXPECT_EQ(store.save({record}), "");
  EXPECT_EQ(files(), 1);
  EXPECT_THAT(store.load().records, ElementsAre(record));
}

TEST_F(StoreTest, ANameThatIsNotUtf8StillHasOneFile) {
  for (const std::uint64_t run : {1, 2, 3}) store.save({of_run(run, "caf\xe9")});
  EXPECT_EQ(files(), 1);
  EXPECT_EQ(store.load().records.at(0).batches.size(), 3U);
}

TEST_F(StoreTest, CodeletsWhoseFilesHaveLikeNamesStayApart) {
  store.save({of_run(1, "a b")});
  store.save({of_run(1, "a/b"), of_run(1, "a")});
  EXPECT_EQ(store.reset("a b"), 1U);
  EXPECT_THAT(store.load().records, ElementsAre(of_run(1, "a"), of_run(1, "a/b")));
}

TEST_F(StoreTest, ADamagedOrNewerFileIsNamedAndLeftAloneUntilAReset) {
  store.save({of_run(1)});
  for (const char* text :
       {"", "[]", R"({"version":1,"codelet":"sol)", R"({"version":99,"codelet":"solve","history":[]})",
        R"({"version":1,"codelet":"solve","history":[{"fit":"none"}]})"}) {
    std::ofstream{folder / "solve.odd.json"} << text;
    const auto [records, outlines, trouble] = store.load();
    EXPECT_THAT(records, ElementsAre(of_run(1)));
    EXPECT_THAT(trouble, HasSubstr("solve.odd.json"));
    EXPECT_EQ(store.save(records), "");
    EXPECT_EQ(files(), 2);
  }
  EXPECT_EQ(store.reset("solve"), 2U);
}

TEST_F(StoreTest, AHomeThatCannotBeWrittenIsOnlyAMessage) {
  std::ofstream{home.path() / "file"} << "in the way";
  const Store blocked{Store::folder_in(home.path() / "file")};
  EXPECT_THAT(blocked.load().records, IsEmpty());
  EXPECT_THAT(blocked.save({of_run(1)}), HasSubstr("cannot save performance models"));
}

}  // namespace
}  // namespace orrery::models

// A checkpoint is the data at one point of the task sequence.

#include <atomic>
#include <future>

#include <orrery/tiled_matrix.hpp>

#include "apps/checkpoint/fixture.hpp"

namespace orrery::testing {
namespace {

using CheckpointCut = CheckpointTest;

TEST_F(CheckpointCut, HasNothingOfLaterTasksAndRestoresOnAnyRanks) {
  for_each_seed(6, [&](std::uint64_t seed) {
    if (seed > 60) return;  // Each waits for the disk, and by now all these worlds have been tried.
    const int number = static_cast<int>(seed);
    World world{.ranks = 1 + number % 4, .cpus = 1, .devices = number % 2, .seed = seed};
    if (number % 3 == 0) world.settings.window = 2;
    run(world, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const Ring ring{runtime};
      for (int turn = 1; turn <= 8; ++turn) {
        ring.turn();
        if (turn == 2 || turn == 5) checkpoints.save(ring.data, std::to_string(turn));
        checkpoints.poll();
      }
      EXPECT_EQ(checkpoints.finish(), Status::committed);
      ring.expect_turns(8);
      EXPECT_EQ(restore(checkpoints, ring.data), "5");
      ring.expect_turns(5);
    });
    run({.ranks = 1 + number * 2 % 5, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      EXPECT_EQ(checkpoints.newest_state(), "5");
      const Ring ring{runtime};
      EXPECT_EQ(restore(checkpoints, ring.data), "5");
      ring.turn();
      ring.expect_turns(6);
    });
  });
  EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST_F(CheckpointCut, LaterTasksRunWhileOtherDataIsStillToBeWritten) {
  run({}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const Ring ring{runtime, 2};
    {
      const auto late = runtime.write(ring.vectors[0]);
      checkpoints.save(ring.data, "");
      runtime.submit(task("change", [](auto v) { v[0] = 7; }, InOut{ring.vectors[1]}));
      EXPECT_EQ((*runtime.read(ring.vectors[1]))[0], 7);
      EXPECT_EQ(checkpoints.poll(), Status::writing);
    }
    EXPECT_EQ(checkpoints.finish(), Status::committed);
    restore(checkpoints, ring.data);
    ring.expect_turns(0);
  });
}

TEST_F(CheckpointCut, FollowsTheTilesOfAMatrixThatHaveMovedSinceTheSetWasMade) {
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    TiledMatrix<double> A{runtime, {2, 1}, {1, 1}, {2, 1}};
    A.generate([](auto i, auto) { return i + 5; });
    DataSet data;
    data.add("A", A, Tiles::all);
    runtime.migrate(A(0, 0), 1);
    commit(checkpoints, data, "moved");
    runtime.submit(task("spoil", [](auto tile) { tile(0, 0) = 0; }, Out{A(0, 0)}));
    runtime.broadcast(A(0, 0));
    EXPECT_EQ(restore(checkpoints, data), "moved");
    runtime.broadcast(A(0, 0));
    EXPECT_EQ((*runtime.read(A(0, 0)))(0, 0), 5);
  });
}

TEST_F(CheckpointCut, StaysWithinAHostMemoryLimit) {
  constexpr std::size_t limit = 1 << 20;
  run({.settings = {.host_memory = limit, .spill_dir = scratch.path()}},
      [&](Runtime& runtime, Checkpoints& checkpoints) {
        const Ring ring{runtime, 64, 8192};  // Four times the limit.
        checkpoints.save(ring.data, "");
        ring.turn();
        EXPECT_EQ(checkpoints.finish(), Status::committed);
        restore(checkpoints, ring.data);
        ring.expect_turns(0);
        EXPECT_LE(runtime.statistics().peak_host_bytes, limit);
      });
}

TEST_F(CheckpointCut, AfterAFailedTaskIsNotCommitted) {
  run({.ranks = 2}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const Ring ring{runtime};
    commit(checkpoints, ring.data, "good");
    runtime.submit(task("fail", [](auto) { throw Error{"no"}; }, InOut{ring.vectors[1]}));
    checkpoints.save(ring.data, "bad");
    EXPECT_EQ(checkpoints.finish(), Status::failed);
    EXPECT_THAT(message_of<TaskError>([&] { runtime.wait(); }), ::testing::HasSubstr("'fail'"));
    EXPECT_EQ(restore(checkpoints, ring.data), "good");
    ring.expect_turns(0);
  });
  EXPECT_THAT(warnings, ::testing::IsEmpty());
}

TEST_F(CheckpointCut, ThatIsGivenUpKeepsNoTaskWaitingAndIsNotRestored) {
  run_world({.threads = true}, [&](Runtime& runtime) {
    const Ring ring{runtime};
    {
      const auto late = runtime.write(ring.vectors[0]);
      Checkpoints{runtime, folder, problem}.save(ring.data, "unfinished");
    }
    ring.turn();
    Checkpoints again{runtime, folder, problem};
    EXPECT_EQ(restore(again, ring.data), "none");
    ring.expect_turns(1);
  });
}

TEST(Milestone, WaitsForTheTasksBeforeItAndNotForThoseAfter) {
  run_world({.threads = true}, [](Runtime& runtime) {
    const auto x = runtime.create<Scalar<int>>();
    std::atomic<int> finished = 0;
    std::promise<void> passed;
    const std::future<void> go = passed.get_future();
    runtime.submit(task("before", [&](auto) { ++finished; }, Out{x}));
    const Milestone milestone{runtime, DataSet{}.add("x", x)};
    runtime.submit(task(
        "after",
        [&](auto) {
          go.wait();
          ++finished;
        },
        Out{x}));
    milestone.wait();
    EXPECT_EQ(finished, 1);
    passed.set_value();
    runtime.wait();
  });
}

}  // namespace
}  // namespace orrery::testing

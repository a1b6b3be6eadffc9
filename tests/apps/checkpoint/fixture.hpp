#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <orrery/checkpoint.hpp>

#include "support/scratch_folder.hpp"
#include "support/world.hpp"

namespace orrery::testing {

using Status = Checkpoints::Status;
using Numbers = Vector<std::int64_t>;

/// Vectors dealt over the ranks, each of which has one value throughout.
struct Ring {
  explicit Ring(Runtime& owner, int count = 5, std::int64_t size = 100) : runtime{owner} {
    for (int i = 0; i < count; ++i) {
      vectors.push_back(runtime.create<Numbers>({size}, {.owner = i % runtime.ranks()}));
      data.add(std::string{"v"}.append(std::to_string(i)), vectors.back());
      runtime.submit(task("fill", [i](auto v) { std::ranges::fill(v, i); }, Out{vectors.back()}));
    }
  }

  /// Adds to each vector the one before it.
  void turn() const {
    const auto add = [](auto from, auto to) {
      for (std::int64_t i = 0; i < to.size; ++i) to[i] += from[i];
    };
    for (std::size_t i = 0; i < vectors.size(); ++i)
      runtime.submit(task("add", add, In{vectors[i]}, InOut{vectors[(i + 1) % vectors.size()]}));
  }

  void expect_turns(int turns) const {
    std::vector<std::int64_t> values(vectors.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<std::int64_t>(i);
    for (std::size_t i = 0; i < turns * values.size(); ++i)
      values[(i + 1) % values.size()] += values[i % values.size()];
    for (std::size_t i = 0; i < values.size(); ++i) {
      runtime.broadcast(vectors[i]);
      const auto view = runtime.read(vectors[i]);
      EXPECT_EQ(std::ranges::count(*view, values[i]), view->size) << "vector " << i;
    }
  }

  Runtime& runtime;
  std::vector<Handle<Numbers>> vectors;
  DataSet data;
};

/// Checkpoints are written in real time, so the ranks run on threads.
class CheckpointTest : public ::testing::Test {
 protected:
  using Program = std::function<void(Runtime&, Checkpoints&)>;

  void run(World world, const Program& program) {
    world.threads = true;
    const auto warn = [this](const std::string& message) { warnings.push_back(message); };
    run_world(world, [&](Runtime& runtime) {
      Checkpoints checkpoints{runtime, folder, problem, {.warn = warn, .patience = 0}};
      program(runtime, checkpoints);
    });
  }

  static void commit(Checkpoints& checkpoints, const DataSet& data, const std::string& state = "") {
    checkpoints.save(data, state);
    EXPECT_EQ(checkpoints.finish(), Status::committed);
  }
  /// Its state, or "none".
  static std::string restore(Checkpoints& checkpoints, const DataSet& data) {
    const auto restored = checkpoints.restore(data);
    return restored ? restored->state : "none";
  }

  ScratchFolder scratch;
  std::filesystem::path folder = scratch.path() / "a folder";
  std::string problem = "ring";
  std::vector<std::string> warnings;
};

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
    for (const auto& entry : std::filesystem::directory_iterator{folder})
      all.push_back(entry.path().filename());
    return all;
  }
  std::map<std::filesystem::path, std::string> contents() const {
    std::map<std::filesystem::path, std::string> all;
    for (const auto& entry : std::filesystem::recursive_directory_iterator{folder})
      all[entry] = entry.is_regular_file() ? text_of(entry) : "";
    return all;
  }
};

}  // namespace orrery::testing

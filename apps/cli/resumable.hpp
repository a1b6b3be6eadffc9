#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <orrery/resumable.hpp>
#include <orrery/tiled_matrix.hpp>

#include "options.hpp"

namespace orrery::cli {

/// The job was told to stop, and has saved its work (exit status 75).
class Stopped : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A computation in steps, between which some matrices hold all its state.
struct Stepwise {
  std::int64_t steps;
  std::function<void(std::int64_t step)> submit;
  /// A fingerprint of the inputs.
  std::uint64_t inputs;
  DataSet outputs;
  /// This rank's first and last tile of each output. As long as it has work, a step writes one of them.
  DataSet outermost_tiles;
  /// Numbers that the run has chosen, and that a run which resumes it must choose alike.
  std::vector<std::int64_t> choices;

  template <class T>
  void add_output(const std::string& name, const TiledMatrix<T>& matrix, Tiles which) {
    outputs.add(name, matrix, which);
    const std::vector<TileIndex> owned = matrix.owned_tiles(which);
    if (owned.empty()) return;
    outermost_tiles.add("first of " + name, matrix(owned.front().row, owned.front().col));
    outermost_tiles.add("last of " + name, matrix(owned.back().row, owned.back().col));
  }
};

/// Runs a computation with `--checkpoint`. Every call is collective.
class Resumable {
 public:
  /// `problem` has all that is known before the inputs are read. Throws InputError or CheckpointError.
  Resumable(Runtime& runtime, const Options& options, const std::string& problem);

  /// The tile that the run must use, if there is a checkpoint.
  std::optional<std::int64_t> tile() const { return newest_ ? std::optional{newest_->tile} : std::nullopt; }
  /// Likewise for `Stepwise::choices`; empty if there is none.
  std::vector<std::int64_t> choices() const { return newest_.value_or(State{}).choices; }

  /// Loads the outputs from a checkpoint, if there is one, and returns the steps that it has done.
  std::optional<std::int64_t> resume(const Stepwise& work, std::int64_t tile);
  /// Runs the other steps, and waits for them. Throws Stopped after the signal.
  void run(const Stepwise& work);

 private:
  /// What a checkpoint has besides the tiles.
  struct State {
    std::int64_t tile = 0;
    std::uint64_t inputs = 0;
    std::int64_t done = 0;
    std::vector<std::int64_t> choices;
  };

  State parse(const std::string& text) const;
  void require_same_run(const State& saved) const;

  Runtime& runtime_;
  const Options& options_;
  Checkpoints checkpoints_;
  std::optional<State> newest_;
  State state_;
  std::optional<std::int64_t> restored_;
};

}  // namespace orrery::cli

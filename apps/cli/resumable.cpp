#include "resumable.hpp"

#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "io/input_error.hpp"
#include "no_site.hpp"
#include "stop_signal.hpp"
#include "stopwatch.hpp"
#include "together.hpp"

namespace orrery::cli {
namespace {

using Status = Checkpoints::Status;

template <class T>
DataSet all_tiles(const Stepwise<T>& work) {
  DataSet data;
  for (const auto& [name, matrix, which] : work.outputs) data.add(name, *matrix, which);
  return data;
}

/// This rank's first and last tile of each output. As long as it has work, a step writes one of them.
template <class T>
DataSet outermost_tiles(const Stepwise<T>& work) {
  DataSet data;
  for (const auto& [name, matrix, which] : work.outputs) {
    const std::vector<TileIndex> owned = matrix->owned_tiles(which);
    if (owned.empty()) continue;
    data.add("first of " + name, (*matrix)(owned.front().row, owned.front().col));
    data.add("last of " + name, (*matrix)(owned.back().row, owned.back().col));
  }
  return data;
}

}  // namespace

Resumable::Resumable(Runtime& runtime, const Options& options, const std::string& problem)
    : runtime_{runtime},
      options_{options},
      checkpoints_{
          runtime, *options.checkpoint,
          fmt::format("{} in {} precision", problem, options.single_precision ? "single" : "double")} {
  if (!checkpoints_.newest_state()) return;
  newest_ = parse(*checkpoints_.newest_state());
  if (options.tile.value_or(newest_->tile) != newest_->tile) {
    throw io::InputError{
        *options.checkpoint,
        fmt::format("its checkpoint has tiles of {}: leave out --tile {}, or name another folder",
                    newest_->tile, *options.tile)};
  }
}

Resumable::State Resumable::parse(const std::string& text) const {
  State state;
  if (std::istringstream{text} >> state.tile >> state.inputs >> state.done && state.tile > 0) return state;
  throw io::InputError{*options_.checkpoint, "its checkpoint was not made by this command"};
}

void Resumable::require_same_run(const State& saved) const {
  if (saved.tile != state_.tile || saved.inputs != state_.inputs)
    throw io::InputError{*options_.checkpoint, "its checkpoint is from another problem: the entries differ"};
}

template <class T>
std::optional<std::int64_t> Resumable::resume(const Stepwise<T>& work) {
  state_ = {work.outputs.front().matrix->tile_size().rows, work.inputs, 0};
  if (newest_) require_same_run(*newest_);
  const auto restored = checkpoints_.restore(all_tiles(work), no_site);
  if (!restored) return std::nullopt;
  const State saved = parse(restored->state);
  require_same_run(saved);
  state_ = saved;
  has_checkpoint_ = true;
  if (runtime_.rank() == 0) {
    fmt::print(stderr, "orrery: resumed after step {} of {}, from {}\n", state_.done, work.steps,
               restored->path.native());
  }
  return state_.done;
}

template <class T>
void Resumable::run(const Stepwise<T>& work) {
  const DataSet outermost = outermost_tiles(work);
  const auto save_and_wait = [&] {
    save(all_tiles(work));
    return checkpoints_.finish() == Status::committed;
  };
  const bool was_complete = state_.done >= work.steps;
  Stopwatch since_save;
  std::optional<Milestone> step_before;
  while (state_.done < work.steps) {
    work.submit(state_.done++);
    // A cut comes after all that is submitted. So that it comes soon, only two steps are ever unfinished.
    if (const auto before = std::exchange(step_before, Milestone{runtime_, outermost, no_site}))
      before->wait(no_site);
    const Status status = checkpoints_.poll();
    has_checkpoint_ |= status == Status::committed;
    const Wishes wishes = agree(since_save.seconds() >= options_.checkpoint_every);
    if (wishes.stop) stop(save_and_wait(), work.steps);
    if (wishes.save && status != Status::writing && state_.done < work.steps) {
      since_save = {};
      save(all_tiles(work));
    }
  }
  runtime_.wait();
  has_checkpoint_ |= checkpoints_.poll() == Status::committed;
  // The work that a save under way was to protect is done.
  if (has_checkpoint_) {
    checkpoints_.cancel();
  } else {
    has_checkpoint_ = checkpoints_.finish() == Status::committed;
  }
  if (agree(false).stop) stop(was_complete || save_and_wait(), work.steps);
  if (!has_checkpoint_) save_and_wait();
}

Resumable::Wishes Resumable::agree(bool is_due) {
  Wishes wishes{stop_signal_came(), is_due};
  runtime_.all_reduce(std::span{&wishes, 1},
                      [](Wishes a, Wishes b) { return Wishes{a.stop || b.stop, a.save || b.save}; });
  return wishes;
}

void Resumable::save(const DataSet& data) {
  checkpoints_.save(data, fmt::format("{} {} {}", state_.tile, state_.inputs, state_.done), no_site);
}

void Resumable::stop(bool is_saved, std::int64_t steps) {
  runtime_.wait();
  if (!is_saved) throw SharedError{"stopped by SIGUSR1, but the work since the last checkpoint is not saved"};
  throw Stopped{fmt::format("stopped by SIGUSR1 after step {} of {}: the same command continues from {}",
                            state_.done, steps, *options_.checkpoint)};
}

template std::optional<std::int64_t> Resumable::resume(const Stepwise<float>&);
template std::optional<std::int64_t> Resumable::resume(const Stepwise<double>&);
template void Resumable::run(const Stepwise<float>&);
template void Resumable::run(const Stepwise<double>&);

}  // namespace orrery::cli

#include "resumable.hpp"

#include <fmt/format.h>

#include <sstream>

#include "io/input_error.hpp"
#include "runtime_calls.hpp"

namespace orrery::cli {

Resumable::Resumable(Runtime& runtime, const Options& options, const std::string& problem)
    : runtime_{runtime},
      options_{options},
      checkpoints_{runtime, *options.checkpoint,
                   fmt::format("{} in {} precision", problem, options.precision_name())} {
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
  std::istringstream words{text};
  if (!(words >> state.tile >> state.inputs >> state.done) || state.tile <= 0)
    throw io::InputError{*options_.checkpoint, "its checkpoint was not made by this command"};
  for (std::int64_t choice = 0; words >> choice;) state.choices.push_back(choice);
  return state;
}

void Resumable::require_same_run(const State& saved) const {
  if (saved.tile != state_.tile || saved.inputs != state_.inputs || saved.choices != state_.choices)
    throw io::InputError{*options_.checkpoint, "its checkpoint is from another problem: the entries differ"};
}

std::optional<std::int64_t> Resumable::resume(const Stepwise& work, std::int64_t tile) {
  state_ = {tile, work.inputs, 0, work.choices};
  if (newest_) require_same_run(*newest_);
  const auto restored = checkpoints_.restore(work.outputs, no_site);
  if (!restored) return std::nullopt;
  const State saved = parse(restored->state);
  require_same_run(saved);
  restored_ = saved.done;
  if (runtime_.rank() == 0) {
    fmt::print(stderr, "orrery: resumed after step {} of {}, from {}\n", saved.done, work.steps,
               restored->path.native());
  }
  return restored_;
}

void Resumable::run(const Stepwise& work) {
  const auto state = [this](std::int64_t done) {
    std::string text = fmt::format("{} {} {}", state_.tile, state_.inputs, done);
    for (const std::int64_t choice : state_.choices) text += fmt::format(" {}", choice);
    return text;
  };
  const LoopEnd end = run_resumable(runtime_, checkpoints_,
                                    {work.steps, work.submit, work.outputs, restored_,
                                     options_.checkpoint_every, state, work.outermost_tiles},
                                    no_site);
  if (!end.was_stopped) return;
  if (!end.is_saved)
    throw SharedError{"stopped by SIGUSR1, but the work since the last checkpoint is not saved"};
  throw Stopped{fmt::format("stopped by SIGUSR1 after step {} of {}: the same command continues from {}",
                            end.done, work.steps, *options_.checkpoint)};
}

}  // namespace orrery::cli

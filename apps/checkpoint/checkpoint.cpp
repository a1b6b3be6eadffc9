#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <future>

#include <orrery/checkpoint.hpp>

#include "agreement.hpp"
#include "reader.hpp"
#include "save.hpp"

namespace orrery {

using namespace checkpoint;

struct Checkpoints::Parts {
  /// A committed checkpoint, and its manifest as rank 0 has read it.
  struct Found {
    Number number;
    std::string manifest;
  };

  bool is_predicted() const { return runtime.machine().is_predicted; }

  std::vector<Found> survey() {
    const std::string numbers = on_rank_0(runtime, [&] {
      return is_predicted() && !folder.exists() ? "" : fmt::to_string(fmt::join(folder.list(), " "));
    });
    std::vector<Found> all;
    for (const Number number : numbers_in(numbers))
      all.push_back({number, on_rank_0(runtime, [&] { return folder.read_manifest(number); })});
    return all;
  }

  /// Throws Damage, or CheckpointError if the checkpoint is not for this program to use or remove.
  Manifest accept(const Found& found) const {
    try {
      Manifest manifest = decode_manifest(found.manifest);
      if (manifest.problem == problem) return manifest;
      throw CheckpointError{
          fmt::format("it is from another problem, '{}', and this is '{}'", manifest.problem, problem)};
    } catch (const CheckpointError& error) {
      throw CheckpointError{
          fmt::format("cannot use {}: {}", folder.committed(found.number).native(), error.what())};
    }
  }

  void warn(const std::string& message) const {
    if (runtime.rank() != 0) return;
    options.warn ? options.warn(message) : fmt::print(stderr, "orrery: {}\n", message);
  }

  /// Removing large files takes long, so rank 0 does it in the background.
  void tidy(std::function<void()> removal) {
    if (runtime.rank() == 0) tidying = std::async(std::launch::async, std::move(removal));
  }
  void await_tidying() {
    try {
      if (tidying.valid()) tidying.get();
    } catch (const std::exception& error) {
      warn(error.what());
    }
  }

  void give_up_save() {
    save.reset();
    status = Status::failed;
    tidy([this] { folder.remove_partials(); });
  }
  /// The step must fail alike on all ranks.
  void try_to_save(const std::function<void()>& step) {
    const auto fail = [&](const std::exception& error) {
      warn(fmt::format("warning: no checkpoint was saved, and earlier ones are kept: {}", error.what()));
      give_up_save();
    };
    try {
      step();
    } catch (const CheckpointError& error) {
      fail(error);
    } catch (const Damage& error) {
      fail(error);
    }
  }
  void commit() {
    const std::optional<Number> number = save->commit();
    if (!number) return give_up_save();
    save.reset();
    status = Status::committed;
    tidy([this, number, before = std::exchange(last_good, number)] {
      folder.remove_all_but(*number, before);
    });
  }

  Runtime& runtime;
  Folder folder;
  std::string problem;
  CheckpointOptions options;
  std::optional<std::string> newest_state;
  /// The one that is kept beside the next.
  std::optional<Number> last_good;
  /// A restore could not read the folder, which may therefore hold more work than the program has.
  bool is_unread = false;
  Status status = Status::none;
  std::optional<Save> save;
  std::future<void> tidying;
  int exceptions_at_start = std::uncaught_exceptions();
  pid_t process = ::getpid();
};

Checkpoints::Checkpoints(Runtime& runtime, const std::filesystem::path& folder, std::string problem,
                         CheckpointOptions options)
    : parts_{new Parts{runtime, Folder{folder}, {}, std::move(options)}} {
  Parts& parts = *parts_;
  parts.problem = on_rank_0(runtime, [&] {
    if (!parts.is_predicted()) parts.folder.claim(parts.options.patience);
    return std::move(problem);
  });
  for (const Parts::Found& found : parts.survey()) {
    try {
      Manifest manifest = parts.accept(found);
      if (parts.last_good) continue;
      parts.last_good = found.number;
      parts.newest_state = std::move(manifest.state);
    } catch (const Damage&) {
      continue;  // `restore` tells of it.
    }
  }
  if (parts.is_predicted()) return;
  together(runtime, [&] { parts.folder.require_writable(); });
  parts.tidy([&parts] { parts.folder.remove_partials(); });
}

Checkpoints::~Checkpoints() {
  // A forked child has none of the threads, and the folder is still its parent's.
  if (parts_->process != ::getpid()) std::ignore = parts_.release();
  // A commit needs all ranks, and tasks that may wait for data which the caller still holds.
  if (parts_ && parts_->save && std::uncaught_exceptions() == parts_->exceptions_at_start)
    parts_->warn(
        "warning: the last save is given up, since finish() was not called; earlier checkpoints are kept");
}

const std::optional<std::string>& Checkpoints::newest_state() const { return parts_->newest_state; }

std::optional<Checkpoints::Restored> Checkpoints::restore(const DataSet& set, Site site) {
  const DataSet data = set.expanded();
  finish();
  Parts& parts = *parts_;
  parts.is_unread = true;
  for (const Parts::Found& found : parts.survey()) {
    const Path path = parts.folder.committed(found.number);
    try {
      Manifest manifest = parts.accept(found);
      checkpoint::restore(parts.runtime, path, manifest, data, site);
      parts.last_good = found.number;
      parts.is_unread = false;
      return Restored{path, std::move(manifest.state)};
    } catch (const Mismatch&) {
      parts.is_unread = false;
      throw;
    } catch (const Damage& damage) {
      parts.warn(fmt::format("warning: {} is damaged, and is not used: {}", path.native(), damage.what()));
    }
  }
  parts.is_unread = false;
  parts.last_good.reset();
  return std::nullopt;
}

void Checkpoints::save(const DataSet& set, std::string state, Site site) {
  const DataSet data = set.expanded();
  finish();
  Parts& parts = *parts_;
  parts.status = parts.is_predicted() ? Status::committed : Status::writing;
  if (parts.is_predicted()) return;
  parts.try_to_save([&] {
    if (parts.is_unread)
      throw CheckpointError{"they could not be read, and may hold more work than this run"};
    parts.save.emplace(parts.runtime, parts.folder, data, Manifest{parts.problem, std::move(state), {}},
                       site);
  });
}

Checkpoints::Status Checkpoints::poll() {
  if (parts_->save && parts_->save->is_written()) parts_->try_to_save([&] { parts_->commit(); });
  return parts_->status;
}

void Checkpoints::cancel() {
  if (!parts_->save) return;
  together(parts_->runtime, [&] { parts_->save.reset(); });
  parts_->give_up_save();
}

Checkpoints::Status Checkpoints::finish() {
  if (parts_->save) parts_->try_to_save([&] { parts_->commit(); });
  on_rank_0(parts_->runtime, [&] {
    parts_->await_tidying();
    return "";
  });
  return parts_->status;
}

}  // namespace orrery

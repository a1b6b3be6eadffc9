#include "save.hpp"

#include <fmt/format.h>

#include "agreement.hpp"

namespace orrery::checkpoint {
namespace {

/// False if the data is poisoned.
bool await(Runtime& runtime, const AnyHandle& handle, Runtime::Site site) {
  try {
    runtime.read_packed(handle, site);
    return true;
  } catch (const TaskError&) {
    return false;
  }
}

}  // namespace

std::vector<Piece> bring_home(Runtime& runtime, const DataSet& data, Runtime::Site site) {
  const auto skipping = runtime.allow_skipping();
  std::vector<Piece> pieces = pieces_of(data);
  for (const auto& [entry, whole, place] : pieces) {
    if (const auto owner = entry.handle.owner()) runtime.fetch(entry.handle, *owner, site);
  }
  return pieces;
}

Milestone milestone_of(Runtime& runtime, const std::vector<Piece>& pieces, Runtime::Site site) {
  std::vector<AnyHandle> handles;
  handles.reserve(pieces.size());
  for (const Piece& piece : pieces) handles.push_back(piece.entry.handle);
  return {runtime, handles, site};
}

Save::Save(Runtime& runtime, Folder& folder, const DataSet& data, Manifest manifest, Runtime::Site site)
    : runtime_{runtime},
      folder_{folder},
      manifest_{std::move(manifest)},
      site_{site},
      number_{numbers_in(on_rank_0(runtime, [&] { return std::to_string(folder.begin()); })).at(0)},
      writer_{folder.partial(number_) / part_name(runtime.rank())} {
  const std::vector<Piece> pieces = bring_home(runtime, data, site);
  try {
    lend(pieces);
  } catch (const UsageError&) {
    refusal_ = std::current_exception();  // The other ranks learn of it at the commit.
  }
  writer_.seal();
}

void Save::lend(const std::vector<Piece>& pieces) {
  // Data that is lent cannot be spilled, so under a limit only a little is lent at a time.
  const bool is_limited = runtime_.machine().memory_limit != 0;
  for (const auto& [entry, whole, place] : pieces) {
    if (!entry.belongs_to(runtime_)) continue;
    if (is_limited && await(runtime_, entry.handle, site_)) writer_.wait_for_backlog(1);
    runtime_.read_packed(entry.handle,
                         writer_.expect({.name = entry.name, .type = entry.type, .place = place}), site_);
  }
  if (!is_limited) cut_ = milestone_of(runtime_, pieces, site_);
}

bool Save::is_written() {
  int busy = writer_.is_done() ? 0 : 1;
  runtime_.all_reduce(std::span{&busy, 1});
  return busy == 0;
}

std::optional<Number> Save::commit() {
  // Inside the runtime, where messages progress at every thread level. After that, only the disk is awaited.
  if (cut_) cut_->wait(site_);
  const std::vector<std::string> indexes = on_every_rank(runtime_, [&] {
    if (refusal_) std::rethrow_exception(refusal_);
    const std::optional<Extent> index = writer_.result();
    return index ? fmt::format("{} {} {}", index->offset, index->bytes, index->checksum) : "";
  });
  for (const std::string& text : indexes) {
    const std::vector<std::uint64_t> numbers = numbers_in(text);
    if (numbers.empty()) return std::nullopt;
    manifest_.indexes.push_back({numbers.at(0), numbers.at(1), numbers.at(2)});
  }
  on_rank_0(runtime_, [&] {
    folder_.commit(number_, encode(manifest_));
    return "";
  });
  return number_;
}

}  // namespace orrery::checkpoint

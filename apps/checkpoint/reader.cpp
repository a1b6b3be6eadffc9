#include "reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <orrery/checkpoint.hpp>

#include "agreement.hpp"
#include "field.hpp"

namespace orrery::checkpoint {
namespace {

/// A record in the file of one rank.
struct Source {
  std::size_t rank;
  Record record;

  /// An empty record has the offset of the next one.
  auto position() const { return std::tuple{rank, record.data.offset, record.data.bytes}; }
};

/// What the checkpoint has under one name: one handle, or the parts of a field.
struct Saved {
  std::vector<Source> sources;
  /// Several ranks saved this name, with different contents.
  bool is_ambiguous = false;
};

/// A piece of the program's data, and the records that this rank reads into it.
struct Target {
  Piece piece;
  std::vector<const Source*> sources;
};

void read_checked(const File& file, const Extent& extent, std::span<std::byte> bytes) {
  file.read(extent.offset, bytes);
  if (checksum(bytes) != extent.checksum)
    throw Damage{fmt::format("{} fails its checksum", file.path().native())};
}

/// Rank 0 alone judges this. A file that it sees and another rank does not is a failure of that rank's
/// storage.
void require_complete(const Path& path, const Manifest& manifest) {
  for (std::size_t part = 0; part < manifest.indexes.size(); ++part) {
    const Extent& index = manifest.indexes[part];
    require_listed(path / part_name(part));
    const File file{path / part_name(part), File::For::reading};
    if (file.size() != index.offset + index.bytes)
      throw Damage{fmt::format("{} has the wrong length", file.path().native())};
  }
}

std::vector<Record> read_index(const Path& path, const Extent& extent) {
  const File file{path, File::For::reading};
  std::string bytes(extent.bytes, '\0');
  read_checked(file, extent, std::as_writable_bytes(std::span{bytes}));
  return decode_index(bytes);
}

/// Only the names that this rank has a piece of.
std::map<std::string, Saved> read_indexes(const Runtime& runtime, const Path& path, const Manifest& manifest,
                                          const std::vector<Target>& targets) {
  std::map<std::string, Saved> wanted;
  for (const Target& target : targets) {
    if (target.piece.entry.belongs_to(runtime)) wanted.try_emplace(target.piece.entry.name);
  }
  std::optional<std::size_t> own_rank;
  if (std::ssize(manifest.indexes) == runtime.ranks()) own_rank = runtime.rank();
  for (std::size_t rank = 0; rank < manifest.indexes.size(); ++rank) {
    for (Record& record : read_index(path / part_name(rank), manifest.indexes[rank])) {
      const auto found = wanted.find(record.name);
      if (found == wanted.end()) continue;
      auto& [sources, is_ambiguous] = found->second;
      if (sources.empty() || record.place) {
        sources.push_back({rank, std::move(record)});
      } else if (rank == own_rank) {
        found->second = {{{rank, std::move(record)}}};
      } else if (sources.front().rank != own_rank) {
        is_ambiguous |= record.data.checksum != sources.front().record.data.checksum;
      }
    }
  }
  return wanted;
}

bool fits(const Piece& piece, const Record& record) {
  if (!record.place && !piece.place) return piece.entry.handle.accepts(record.shape, record.data.bytes);
  if (!record.place) return piece.whole.accepts(record.shape, record.data.bytes);
  return std::ranges::equal(*record.place, piece.whole.dense_extents(), {}, &AxisPlace::whole);
}

/// Empty if the piece can be restored.
std::string complaint_about(const Piece& piece, const Saved& saved) {
  if (saved.sources.empty()) return "is not in it";
  if (saved.is_ambiguous)
    return "differs between the ranks that saved it, so it needs those ranks, or a name for each";
  const Record& record = saved.sources.front().record;
  if (!record.type.empty() && record.type != piece.entry.type)
    return fmt::format("has the type {} there, and {} here", record.type, piece.entry.type);
  return fits(piece, record) ? "" : "has another shape or type there";
}

Place place_of(const std::optional<Place>& place, const Piece& piece) {
  return place ? *place : whole_place(piece.whole.dense_extents());
}

void choose_sources(Target& target, const Saved& saved, const Path& path) {
  const Piece& piece = target.piece;
  if (const std::string complaint = complaint_about(piece, saved); !complaint.empty())
    throw Mismatch{fmt::format("cannot restore {}: '{}' {}", path.native(), piece.entry.name, complaint)};
  const Place wanted = place_of(piece.place, piece);
  for (const Source& source : saved.sources) {
    const bool is_plain = !source.record.place && !piece.place;
    if (is_plain || overlap(place_of(source.record.place, piece), wanted)) target.sources.push_back(&source);
  }
}

/// Keeps one file open at a time.
class Files {
 public:
  explicit Files(Path folder) : folder_{std::move(folder)} {}

  const File& of(const Source& source) {
    const Path path = folder_ / part_name(source.rank);
    return file_ && file_->path() == path ? *file_ : file_.emplace(path, File::For::reading);
  }

 private:
  Path folder_;
  std::optional<File> file_;
};

void verify(const File& file, const Record& record) {
  const Extent& extent = record.data;
  constexpr std::uint64_t most = 1 << 20;
  std::vector<std::byte> buffer(std::min(most, extent.bytes));
  Checksum sum;
  for (std::uint64_t done = 0; done < extent.bytes; done += most) {
    const auto chunk = std::span{buffer}.first(std::min(most, extent.bytes - done));
    file.read(extent.offset + done, chunk);
    sum.add(chunk);
  }
  if (sum.value() != extent.checksum)
    throw Damage{fmt::format("'{}' in {} fails its checksum", record.name, file.path().native())};
}

/// Each once, in the order of the files.
void verify_sources(Files& files, const std::vector<Target>& targets) {
  std::set<const Source*,
           decltype([](const Source* a, const Source* b) { return a->position() < b->position(); })>
      sources;
  for (const Target& target : targets) sources.insert(target.sources.begin(), target.sources.end());
  for (const Source* source : sources) verify(files.of(*source), source->record);
}

void read_into(Files& files, const Target& target, std::span<std::byte> packed) {
  const Piece& piece = target.piece;
  for (const Source* source : target.sources) {
    const Record& record = source->record;
    if (!record.place && !piece.place) return read_checked(files.of(*source), record.data, packed);
    read_overlap(files.of(*source), record.data.offset, place_of(record.place, piece),
                 place_of(piece.place, piece), packed);
  }
}

/// Every rank makes the same collective calls even if its storage fails, and throws only at the end.
void overwrite(Runtime& runtime, Files& files, const std::vector<Target>& targets, Runtime::Site site) {
  std::exception_ptr failure;
  std::vector<const Target*> own;
  const auto reader_for = [&](const Target& target) {
    return [&, &wanted = target](std::span<std::byte> packed) {
      try {
        if (!failure && !runtime.machine().is_predicted) read_into(files, wanted, packed);
      } catch (...) {
        failure = std::current_exception();
      }
    };
  };
  for (const Target& target : targets) {
    const AnyHandle& handle = target.piece.entry.handle;
    if (handle.is_split_across_ranks()) {
      runtime.overwrite_packed_together(handle, reader_for(target), site);
    } else {
      runtime.drop_copies(handle, site);
      if (target.piece.entry.belongs_to(runtime)) own.push_back(&target);
    }
  }
  std::ranges::sort(own, {}, [](const Target* target) {
    return target->sources.empty() ? Source{}.position() : target->sources.front()->position();
  });
  for (auto target = own.begin(); target != own.end() && !failure; ++target) {
    const AnyHandle& handle = (*target)->piece.entry.handle;
    const std::vector<const Source*>& sources = (*target)->sources;
    const bool is_plain = !sources.empty() && !sources.front()->record.place;
    runtime.overwrite_packed(handle, is_plain ? sources.front()->record.shape : "", reader_for(**target),
                             site);
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace

void restore(Runtime& runtime, const Path& path, const Manifest& manifest, const DataSet& data,
             Runtime::Site site) {
  on_rank_0(runtime, [&] {
    require_complete(path, manifest);
    return "";
  });
  std::vector<Target> targets;
  for (Piece& piece : pieces_of(data)) targets.push_back({std::move(piece)});
  std::map<std::string, Saved> saved;
  Files files{path};
  together(runtime, [&] {
    saved = read_indexes(runtime, path, manifest, targets);
    for (Target& target : targets) {
      if (target.piece.entry.belongs_to(runtime))
        choose_sources(target, saved.at(target.piece.entry.name), path);
    }
    if (!runtime.machine().is_predicted) verify_sources(files, targets);
  });

  const auto skipping = runtime.allow_skipping();
  together(runtime, [&] {
    try {
      overwrite(runtime, files, targets, site);
    } catch (const std::exception& error) {
      // Not Damage: with the data half overwritten, it is too late to do without this checkpoint.
      throw CheckpointError{fmt::format("cannot restore {}: {}", path.native(), error.what())};
    }
  });
}

}  // namespace orrery::checkpoint

#include "reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <tuple>

#include <orrery/checkpoint.hpp>

#include "agreement.hpp"

namespace orrery::checkpoint {
namespace {

/// Where this rank finds one of its handles.
struct Source {
  const DataSet::Entry* entry = nullptr;
  std::optional<std::size_t> part;
  Record record;
  /// Several ranks saved this name, with different contents.
  bool is_ambiguous = false;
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

/// In the order of the files.
std::vector<Source> find_sources(const Runtime& runtime, const Path& path, const Manifest& manifest,
                                 const DataSet& data) {
  std::map<std::string, Source> wanted;
  for (const DataSet::Entry& entry : data.entries()) {
    if (entry.belongs_to(runtime)) wanted[entry.name].entry = &entry;
  }
  std::optional<std::size_t> own_part;
  if (std::ssize(manifest.indexes) == runtime.ranks()) own_part = runtime.rank();
  for (std::size_t part = 0; part < manifest.indexes.size(); ++part) {
    for (Record& record : read_index(path / part_name(part), manifest.indexes[part])) {
      const auto found = wanted.find(record.name);
      if (found == wanted.end()) continue;
      Source& source = found->second;
      if (!source.part || part == own_part) {
        source = {source.entry, part, std::move(record)};
      } else if (source.part != own_part) {
        source.is_ambiguous |= record.data.checksum != source.record.data.checksum;
      }
    }
  }

  std::vector<Source> sources;
  for (auto& [name, source] : wanted) {
    std::string complaint;
    if (!source.part) {
      complaint = "is not in it";
    } else if (source.is_ambiguous) {
      complaint = "differs between the ranks that saved it, so it needs those ranks, or a name for each";
    } else if (!source.record.type.empty() && source.record.type != source.entry->type) {
      complaint = fmt::format("has the type {} there, and {} here", source.record.type, source.entry->type);
    } else if (!source.entry->handle.accepts(source.record.shape, source.record.data.bytes)) {
      complaint = "has another shape or type there";
    }
    if (!complaint.empty())
      throw Mismatch{fmt::format("cannot restore {}: '{}' {}", path.native(), name, complaint)};
    sources.push_back(std::move(source));
  }
  std::ranges::sort(sources, {}, [](const Source& s) { return std::tuple{s.part, s.record.data.offset}; });
  return sources;
}

/// Keeps one file open at a time.
void for_each_source(const Path& path, const std::vector<Source>& sources, const auto& visit) {
  std::optional<File> file;
  std::optional<std::size_t> open;
  for (const Source& source : sources) {
    if (std::exchange(open, source.part) != source.part)
      file.emplace(path / part_name(*source.part), File::For::reading);
    visit(*file, source);
  }
}

void verify(const File& file, const Source& source) {
  const Extent& extent = source.record.data;
  constexpr std::uint64_t most = 1 << 20;
  std::vector<std::byte> buffer(std::min(most, extent.bytes));
  Checksum sum;
  for (std::uint64_t done = 0; done < extent.bytes; done += most) {
    const auto chunk = std::span{buffer}.first(std::min(most, extent.bytes - done));
    file.read(extent.offset + done, chunk);
    sum.add(chunk);
  }
  if (sum.value() != extent.checksum)
    throw Damage{fmt::format("'{}' in {} fails its checksum", source.record.name, file.path().native())};
}

}  // namespace

void restore(Runtime& runtime, const Path& path, const Manifest& manifest, const DataSet& data,
             Runtime::Site site) {
  const bool reads_data = !runtime.machine().is_predicted;
  on_rank_0(runtime, [&] {
    require_complete(path, manifest);
    return "";
  });
  std::vector<Source> sources;
  together(runtime, [&] {
    sources = find_sources(runtime, path, manifest, data);
    if (reads_data) for_each_source(path, sources, verify);
  });

  const auto skipping = runtime.allow_skipping();
  for (const DataSet::Entry& entry : data.entries()) runtime.drop_copies(entry.handle, site);
  together(runtime, [&] {
    try {
      for_each_source(path, sources, [&](const File& file, const Source& source) {
        const auto fill = [&](std::span<std::byte> bytes) {
          if (reads_data) read_checked(file, source.record.data, bytes);
        };
        runtime.overwrite_packed(source.entry->handle, source.record.shape, fill, site);
      });
    } catch (const std::exception& error) {
      // Not Damage: with the data half overwritten, it is too late to do without this checkpoint.
      throw CheckpointError{fmt::format("cannot restore {}: {}", path.native(), error.what())};
    }
  });
}

}  // namespace orrery::checkpoint

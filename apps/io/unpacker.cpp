#include "io/unpacker.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <string>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

/// libarchive would not verify its checksum.
class Gzip final : public Unpacker {
 public:
  explicit Gzip(const std::filesystem::path& path)
      : path_{path}, file_{gzopen(path.c_str(), "rbe"), gzclose}, packed_size_{file_size(path)} {
    if (!file_) throw InputError(path, "cannot be opened as a gzip file");
  }

  std::optional<std::uint64_t> size() const override {
    constexpr z_off_t sample = z_off_t{1} << 30;
    if (gztell(file_.get()) < sample) return std::nullopt;
    return static_cast<std::uint64_t>(static_cast<double>(gztell(file_.get())) /
                                      static_cast<double>(gzoffset(file_.get())) *
                                      static_cast<double>(packed_size_));
  }
  void rewind() override { gzrewind(file_.get()); }

  std::size_t read(std::span<char> bytes) override {
    const int count = gzread(file_.get(), bytes.data(),
                             static_cast<unsigned>(std::min<std::size_t>(bytes.size(), 1 << 30)));
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_BUF_ERROR) throw InputError(path_, "the gzip file is cut short");
    if (error != Z_OK) throw InputError(path_, "the gzip file is damaged, or cannot be read");
    return count;
  }

 private:
  std::filesystem::path path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::uintmax_t packed_size_;
};

class Zip final : public Unpacker {
 public:
  Zip(std::filesystem::path path, std::string member) : path_{std::move(path)}, member_{std::move(member)} {
    archive_entry* const entry = open_first_file();
    if (archive_entry_size_is_set(entry) != 0) size_ = archive_entry_size(entry);
    const std::string first = name_of(entry);
    if (archive_entry* const second = next_file()) {
      throw InputError(
          path_,
          fmt::format("the archive holds several files, such as {} and {}; choose a dense array with "
                      "FILE:NAME, or save a sparse matrix with scipy.io.mmwrite, or a spreadsheet as CSV",
                      excerpt(first), excerpt(name_of(second))));
    }
    open_first_file();
  }

  std::optional<std::uint64_t> size() const override { return size_; }
  void rewind() override { open_first_file(); }

  std::size_t read(std::span<char> bytes) override {
    const la_ssize_t count = archive_read_data(archive_.get(), bytes.data(), bytes.size());
    check(count >= 0);
    return count;
  }

 private:
  /// A name that the locale cannot spell is empty.
  static std::string name_of(archive_entry* entry) {
    const char* const name = archive_entry_pathname(entry);
    return name != nullptr ? name : "";
  }

  archive_entry* open_first_file() {
    archive_.reset(archive_read_new());
    archive_read_support_format_zip_seekable(archive_.get());
    check(archive_read_open_filename(archive_.get(), path_.c_str(), 1 << 16) == ARCHIVE_OK);
    archive_entry* const entry = next_file();
    if (entry == nullptr)
      throw InputError(path_, "the archive holds no file" + (member_.empty() ? "" : " " + excerpt(member_)));
    return entry;
  }

  /// Null at the end. It passes over other members, folders, and the metadata that macOS adds.
  archive_entry* next_file() {
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (status == ARCHIVE_EOF) return nullptr;
      check(status >= ARCHIVE_WARN);
      const std::string name = name_of(entry);
      const bool is_wanted =
          member_.empty() ? !name.starts_with("__MACOSX/") : name == member_ || name == member_ + ".npy";
      if (archive_entry_filetype(entry) != AE_IFDIR && is_wanted) return entry;
    }
  }

  void check(bool holds) const {
    if (!holds) throw InputError(path_, "the zip or .npz archive is damaged, cut short or encrypted");
  }

  std::filesystem::path path_;
  std::string member_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{nullptr, archive_read_free};
  std::optional<std::uint64_t> size_;
};

}  // namespace

std::unique_ptr<Unpacker> open_gzip(const std::filesystem::path& path) {
  return std::make_unique<Gzip>(path);
}
std::unique_ptr<Unpacker> open_zip(const std::filesystem::path& path, const std::string& member) {
  return std::make_unique<Zip>(path, member);
}

}  // namespace orrery::io

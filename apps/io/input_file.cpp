#include "io/input_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

[[noreturn]] void refuse_with_errno(const std::filesystem::path& path) {
  throw InputError(path, "cannot read: " + std::generic_category().message(errno));
}

}  // namespace

InputFile::InputFile(std::filesystem::path path) : path_(std::move(path)) {
  // Look before opening: opening a pipe that nobody writes to would block.
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0) refuse_with_errno(path_);
  if (S_ISDIR(status.st_mode)) throw InputError(path_, "is a directory, not a matrix file");
  if (!S_ISREG(status.st_mode))
    throw InputError(path_, "is a pipe or a device; save the matrix to a regular file first");
  size_ = status.st_size;
  stream_.reset(std::fopen(path_.c_str(), "rbe"));
  if (!stream_) refuse_with_errno(path_);

  const std::string signature = bytes_at(0, 4);
  if (signature.starts_with("\x1f\x8b")) unpacker_ = open_gzip(path_);
  if (signature == "PK\x03\x04") unpacker_ = open_zip(path_);
  if (unpacker_) check_unpacked_size(unpacker_->size().value_or(0));
}

void InputFile::check_unpacked_size(std::uint64_t bytes) const {
  static const auto memory = static_cast<std::uint64_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  if (bytes <= memory) return;
  throw InputError(
      path_, fmt::format("unpacks to more than this host's {} GiB of memory; unpack it first", memory >> 30));
}

std::size_t InputFile::unpack(std::span<char> bytes) const {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const std::size_t count = unpacker_->read(bytes.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  unpacked_ += static_cast<std::int64_t>(filled);
  check_unpacked_size(unpacked_);
  return filled;
}

std::size_t InputFile::read(std::int64_t offset, std::span<char> bytes) const {
  if (unpacker_) {
    if (offset < unpacked_) {
      unpacker_->rewind();
      unpacked_ = 0;
    }
    while (unpacked_ < offset && !bytes.empty()) {
      if (unpack(bytes.first(std::min<std::size_t>(bytes.size(), offset - unpacked_))) == 0) return 0;
    }
    return unpack(bytes);
  }
  if (::fseeko(stream_.get(), offset, SEEK_SET) != 0) refuse_with_errno(path_);
  const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), stream_.get());
  if (std::ferror(stream_.get()) != 0) refuse_with_errno(path_);
  return count;
}

std::string InputFile::bytes_at(std::int64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(read(offset, bytes));
  return bytes;
}

}  // namespace orrery::io

#include "io/input_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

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

InputFile::InputFile(std::filesystem::path path, std::uint64_t memory)
    : path_(std::move(path)), on_disk_{path_}, memory_{memory} {
  const std::string& name = path_.native();
  std::error_code ignored;
  for (std::size_t colon = name.find(':'); colon != name.npos && !exists(on_disk_, ignored);
       colon = name.find(':', colon + 1)) {
    if (!std::filesystem::is_regular_file(name.substr(0, colon), ignored)) continue;
    on_disk_ = name.substr(0, colon);
    member_ = name.substr(colon + 1);
  }
  // Look before opening: opening a pipe that nobody writes to would block.
  struct stat status{};
  if (::stat(on_disk_.c_str(), &status) != 0) refuse_with_errno(path_);
  if (S_ISDIR(status.st_mode)) throw InputError(path_, "is a directory, not a matrix file");
  if (!S_ISREG(status.st_mode))
    throw InputError(path_, "is a pipe or a device; save the matrix to a regular file first");
  size_ = status.st_size;
  stream_.reset(std::fopen(on_disk_.c_str(), "rbe"));
  if (!stream_) refuse_with_errno(path_);

  const std::string signature = bytes_at(0, 4);
  if (signature.starts_with("\x1f\x8b")) unpacker_ = open_gzip(on_disk_);
  if (signature == "PK\x03\x04") unpacker_ = open_zip(on_disk_, std::exchange(member_, {}));
  if (unpacker_) check_unpacked_size(unpacker_->size().value_or(0));
}

void InputFile::check_unpacked_size(std::uint64_t bytes) const {
  if (bytes <= memory_) return;
  throw InputError(
      path_, fmt::format("unpacks to more than the job's {} GiB of memory; unpack it first", memory_ >> 30));
}

std::size_t InputFile::unpack(std::span<char> bytes) const {
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const std::size_t count = unpacker_->read(bytes.subspan(filled));
    if (count == 0) break;
    filled += count;
  }
  unpacked_ += static_cast<std::int64_t>(filled);
  check_unpacked_size(std::max<std::uint64_t>(unpacked_, unpacker_->size().value_or(0)));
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
  std::size_t filled = 0;
  while (filled < bytes.size()) {
    const ssize_t count = ::pread(::fileno(stream_.get()), &bytes[filled], bytes.size() - filled,
                                  offset + static_cast<off_t>(filled));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) refuse_with_errno(path_);
    if (count > 0) filled += count;
  }
  return filled;
}

std::string InputFile::identity() const {
  constexpr std::int64_t sample = 1 << 16;
  struct stat status{};
  if (unpacker_ || ::fstat(::fileno(stream_.get()), &status) != 0) return {};
  const std::string ends = bytes_at(0, sample) + bytes_at(std::max<std::int64_t>(size_ - sample, 0), sample);
  return fmt::format("{} {}.{} {}", size_, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                     XXH3_64bits(ends.data(), ends.size()));
}

std::string InputFile::bytes_at(std::int64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(read(offset, bytes));
  return bytes;
}

}  // namespace orrery::io

#include "io/input_file.hpp"

#include <sys/stat.h>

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
}

std::size_t InputFile::read(std::int64_t offset, std::span<char> bytes) const {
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

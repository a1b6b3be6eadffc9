#include "file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

namespace orrery::checkpoint {

File::File(Path path, For purpose)
    : path_{std::move(path)},
      descriptor_{::open(path_.c_str(),
                         O_CLOEXEC | (purpose == For::reading ? O_RDONLY : O_WRONLY | O_CREAT | O_EXCL),
                         DEFFILEMODE)} {
  if (descriptor_ < 0) fail(purpose == For::reading ? "open" : "create");
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::uint64_t File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return status.st_size;
}

void File::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count == 0)
      throw std::runtime_error{fmt::format("cannot read {}: it ends before its size", path_.native())};
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("read");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

std::uint64_t File::append(std::span<const std::byte> bytes) {
  // A copy into the page cache costs about ten times the processor time of a direct write, and the tasks need
  // that time. A direct write must be of whole pages, both in memory and in the file.
  constexpr std::size_t page = 4096;
  constexpr std::size_t smallest_direct = 1 << 20;
  const std::size_t size = bytes.size();
  if (size >= smallest_direct) {
    const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
    end_ += (address - end_) % page;
    const std::size_t head = -address % page;
    const std::size_t whole_pages = (size - head) / page * page;
    write(bytes.first(head), false);
    const std::size_t refused = write(bytes.subspan(head, whole_pages), true).size();
    bytes = bytes.subspan(head + whole_pages - refused);
  }
  write(bytes, false);
  return end_ - size;
}

std::span<const std::byte> File::write(std::span<const std::byte> bytes, bool direct) {
  if (direct && ::fcntl(descriptor_, F_SETFL, O_DIRECT) != 0) return bytes;
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(end_));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0 && direct) break;  // Some file systems and some memory do not allow it.
    if (count < 0) fail("write");
    bytes = bytes.subspan(count);
    end_ += count;
  }
  if (direct) ::fcntl(descriptor_, F_SETFL, 0);
  return bytes;
}

void File::sync_and_close() {
  // NFS may report a full disk as late as fsync or close. Some file systems cannot sync a folder.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
  // This job will not read it again, and has better uses for the memory.
  ::posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED);
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
}

bool File::try_lock() const { return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK; }

void File::fail(const char* action) const {
  const int error = errno;
  throw std::runtime_error{
      fmt::format("cannot {} {}: {}", action, path_.native(), std::generic_category().message(error))};
}

void require_listed(const Path& path) {
  if (std::error_code ignored; std::filesystem::exists(path, ignored)) return;
  for (const Path& entry : std::filesystem::directory_iterator{path.parent_path()}) {
    if (entry.filename() == path.filename()) return;
  }
  throw Damage{fmt::format("{} is missing", path.native())};
}

}  // namespace orrery::checkpoint

#include "memory/spill_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include <orrery/error.hpp>

namespace orrery::core {

SpillFile::SpillFile(std::string folder) : folder_{std::move(folder)} {
  // Unlike O_TMPFILE, this also works on NFS and Lustre.
  std::string path = folder_ + "/orrery-spill-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail("create a file in", errno);
  unlink(path.c_str());
}

SpillFile::~SpillFile() { close(descriptor_); }

void SpillFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const std::scoped_lock lock{mutex_};
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + done));
    if (count <= 0) fail("spill data to", count < 0 ? errno : ENOSPC);
    done += count;
  }
}

void SpillFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  const std::scoped_lock lock{mutex_};
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, &bytes[done], bytes.size() - done, offset + done));
    if (count <= 0) fail("read spilled data back from", count < 0 ? errno : EIO);
    done += count;
  }
}

void SpillFile::move_to(std::string folder) {
  SpillFile next{std::move(folder)};
  const std::scoped_lock lock{mutex_};
  const auto size = static_cast<std::uint64_t>(std::max<off_t>(lseek(descriptor_, 0, SEEK_END), 0));
  std::vector<std::byte> chunk;
  for (std::uint64_t offset = 0; offset < size; offset += chunk.size()) {
    chunk.resize(std::min<std::uint64_t>(size - offset, 1 << 20));
    read(offset, chunk);
    next.write(offset, chunk);
  }
  std::swap(folder_, next.folder_);
  std::swap(descriptor_, next.descriptor_);
}

void SpillFile::fail(const char* action, int cause) const {
  throw Error{fmt::format("cannot {} ORRERY_SPILL_DIR={}: {}", action, folder_,
                          std::generic_category().message(cause))};
}

}  // namespace orrery::core

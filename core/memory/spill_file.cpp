#include "memory/spill_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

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
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + done));
    if (count <= 0) fail("spill data to", count < 0 ? errno : ENOSPC);
    done += count;
  }
}

void SpillFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor_, &bytes[done], bytes.size() - done, offset + done));
    if (count <= 0) fail("read spilled data back from", count < 0 ? errno : EIO);
    done += count;
  }
}

void SpillFile::fail(const char* action, int cause) const {
  throw Error{fmt::format("cannot {} ORRERY_SPILL_DIR={}: {}", action, folder_,
                          std::generic_category().message(cause))};
}

}  // namespace orrery::core

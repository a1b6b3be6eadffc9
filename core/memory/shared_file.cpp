#include "memory/shared_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>
#include <random>
#include <tuple>

namespace orrery::core {
namespace {

std::string name_for(std::uint64_t token) { return fmt::format("orrery-{:016x}", token); }

std::string path_of(const SharedFile::Address& address) {
  return fmt::format("/proc/{}/fd/{}", address.process, address.descriptor);
}

/// Whether the descriptor is still that file.
bool leads_to_file(const SharedFile::Address& address, std::error_code& error) {
  return std::filesystem::read_symlink(path_of(address), error).native().find(name_for(address.token)) !=
         std::string::npos;
}

constexpr std::size_t huge_page = 2 << 20;

/// It starts on a huge page.
std::byte* map_file(int descriptor, std::size_t bytes) {
  void* room =
      mmap(nullptr, bytes + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room == MAP_FAILED) return nullptr;
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(room) % huge_page;
  std::byte* start = static_cast<std::byte*>(room) + lead;
  if (mmap(start, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0) == MAP_FAILED) {
    munmap(room, bytes + huge_page);
    return nullptr;
  }
  // A forked child would take the pages for its own copy, while the ranks go on changing them.
  madvise(start, bytes, MADV_DONTFORK);
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  if (lead != 0) munmap(room, lead);
  munmap(start + (bytes + page - 1) / page * page, huge_page - lead);
  return start;
}

rlim_t limit_on(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

/// Under a limit, the addresses are needed for the process's own data.
bool has_addresses_to_spare() { return limit_on(RLIMIT_AS) == RLIM_INFINITY; }

}  // namespace

std::unique_ptr<SharedFile> SharedFile::create(std::size_t bytes) {
  // Passing the limit on a file's size would raise a signal.
  if (!has_addresses_to_spare() || bytes > limit_on(RLIMIT_FSIZE)) return nullptr;
  std::random_device random;
  const std::uint64_t token = std::uniform_int_distribution<std::uint64_t>{}(random);
  const int descriptor = memfd_create(name_for(token).c_str(), MFD_CLOEXEC);
  if (descriptor < 0) return nullptr;
  // Half of the descriptors are left to the program.
  const bool is_sized = static_cast<rlim_t>(descriptor) < limit_on(RLIMIT_NOFILE) / 2 &&
                        ftruncate(descriptor, static_cast<off_t>(bytes)) == 0;
  if (std::byte* data = is_sized ? map_file(descriptor, bytes) : nullptr)
    return std::unique_ptr<SharedFile>{
        new SharedFile{{getpid(), descriptor, token, bytes}, descriptor, data}};
  close(descriptor);
  return nullptr;
}

std::unique_ptr<SharedFile> SharedFile::open(const Address& address) {
  if (std::error_code error; !has_addresses_to_spare() || !leads_to_file(address, error)) return nullptr;
  const int descriptor = ::open(path_of(address).c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  std::byte* data = map_file(descriptor, address.bytes);
  close(descriptor);
  return std::unique_ptr<SharedFile>{data != nullptr ? new SharedFile{address, -1, data} : nullptr};
}

SharedFile::~SharedFile() {
  munmap(data_, address_.bytes);
  if (descriptor_ >= 0) close(descriptor_);
}

bool SharedFile::is_withdrawn() const {
  std::error_code error;
  return !leads_to_file(address_, error) && (!error || error == std::errc::no_such_file_or_directory);
}

void SharedFile::use_huge_pages(std::span<std::byte> part) const {
  // Hosts seldom give shared memory huge pages by themselves. Linux has these two calls from version 6.1.
  constexpr int populate_write = 23;
  constexpr int collapse = 25;
  const auto first = static_cast<std::size_t>(part.data() - data_);
  for (std::size_t offset = (first + huge_page - 1) / huge_page * huge_page;
       offset < first + part.size() && offset + huge_page <= address_.bytes; offset += huge_page) {
    if (madvise(data_ + offset, 1, populate_write) != 0 || madvise(data_ + offset, huge_page, collapse) != 0)
      return;
  }
}

bool SharedFile::commit(std::span<std::byte> part) const {
  return posix_fallocate(descriptor_, part.data() - data_, static_cast<off_t>(part.size())) == 0;
}

void SharedFile::truncate() const { std::ignore = ftruncate(descriptor_, 0); }

}  // namespace orrery::core

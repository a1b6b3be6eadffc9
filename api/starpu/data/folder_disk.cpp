// A disk that is a folder, with a file for each object. Files are opened only for a copy, so that a program
// may have more objects than descriptors.

#include <fcntl.h>
#include <starpu_disk.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <orrery/temporary_path.hpp>

namespace orrery::starpu {
namespace {

/// The disk, or one of its objects.
struct DiskPath {
  std::string path;
  /// Only for an object that Orrery has made.
  std::optional<detail::TemporaryPath> temporary;
};

const std::string& path_of(void* object) { return static_cast<DiskPath*>(object)->path; }

void forget(void* object) { delete static_cast<DiskPath*>(object); }

void* plug(void* parameter, starpu_ssize_t /*capacity*/) {
  if (parameter == nullptr) return nullptr;
  std::error_code error;
  const auto folder = std::filesystem::absolute(static_cast<const char*>(parameter), error);
  std::filesystem::create_directories(folder, error);
  const bool is_usable = std::filesystem::is_directory(folder, error) && access(folder.c_str(), W_OK) == 0;
  return is_usable ? new DiskPath{folder} : nullptr;
}

void* create_object(void* disk, std::size_t bytes) {
  std::string path = path_of(disk) + "/orrery-object-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0) return nullptr;
  auto object = std::make_unique<DiskPath>();
  object->path = path;
  object->temporary.emplace(path);
  const bool is_sized = ftruncate(file, static_cast<off_t>(bytes)) == 0;
  close(file);
  return is_sized ? object.release() : nullptr;
}

void* open_object(void* disk, void* name, std::size_t /*bytes*/) {
  const std::string path = path_of(disk) + "/" + static_cast<const char*>(name);
  return access(path.c_str(), R_OK) == 0 ? new DiskPath{path} : nullptr;
}

void close_object(void* /*disk*/, void* object, std::size_t /*bytes*/) { forget(object); }

/// `move` is pread or pwrite. Returns 0, or a negated error number.
template <class Move, class Byte>
int transfer(Move move, int flags, void* object, Byte* memory, off_t offset, std::size_t bytes) {
  const int file = open(path_of(object).c_str(), flags | O_CLOEXEC);
  if (file < 0) return -errno;
  int outcome = 0;
  for (std::size_t done = 0; done < bytes && outcome == 0;) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(move(file, memory + done, bytes - done, offset + static_cast<off_t>(done)));
    if (count <= 0) outcome = count < 0 ? -errno : -ENODATA;
    done += count;
  }
  return close(file) != 0 && outcome == 0 ? -errno : outcome;
}

int read_object(void* /*disk*/, void* object, void* to, off_t offset, std::size_t bytes) {
  return transfer(pread, O_RDONLY, object, static_cast<std::byte*>(to), offset, bytes);
}

int write_object(void* /*disk*/, void* object, const void* from, off_t offset, std::size_t bytes) {
  return transfer(pwrite, O_WRONLY, object, static_cast<const std::byte*>(from), offset, bytes);
}

constexpr starpu_disk_ops folder_ops{.plug = plug,
                                     .unplug = forget,
                                     .alloc = create_object,
                                     .free = close_object,
                                     .open = open_object,
                                     .close = close_object,
                                     .read = read_object,
                                     .write = write_object};

}  // namespace
}  // namespace orrery::starpu

starpu_disk_ops starpu_disk_stdio_ops = orrery::starpu::folder_ops;
starpu_disk_ops starpu_disk_unistd_ops = orrery::starpu::folder_ops;
starpu_disk_ops starpu_disk_unistd_o_direct_ops = orrery::starpu::folder_ops;

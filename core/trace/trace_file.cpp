#include "trace/trace_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

constexpr std::string_view opening = "{\"traceEvents\":[\n";
constexpr std::string_view closing = "\n]}\n";

class LockedFile {
 public:
  /// It does not wait for the reader of a pipe, which it is about to refuse.
  explicit LockedFile(const std::filesystem::path& path)
      : descriptor_{open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)} {}
  LockedFile(const LockedFile&) = delete;
  LockedFile& operator=(const LockedFile&) = delete;
  ~LockedFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  /// Returns the size.
  off_t lock() const {
    check(descriptor_);
    const flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (TEMP_FAILURE_RETRY(fcntl(descriptor_, F_OFD_SETLKW, &whole)) < 0)
      throw Error{"it cannot be locked: " + std::generic_category().message(errno)};
    struct stat status{};
    check(fstat(descriptor_, &status));
    if (!S_ISREG(status.st_mode)) throw Error{"it is not a regular file"};
    return status.st_size;
  }

  void resize(off_t size) const { check(ftruncate(descriptor_, size)); }

  void write(off_t offset, std::string_view text) const {
    while (!text.empty()) {
      const ssize_t written =
          check(TEMP_FAILURE_RETRY(pwrite(descriptor_, text.data(), text.size(), offset)));
      text.remove_prefix(written);
      offset += written;
    }
  }

 private:
  static ssize_t check(ssize_t result) {
    if (result < 0) throw Error{std::generic_category().message(errno)};
    return result;
  }

  int descriptor_;
};

void with_lock(const std::filesystem::path& path, const auto& change) {
  try {
    const LockedFile file{path};
    change(file, file.lock());
  } catch (const Error& error) {
    throw Error{fmt::format("cannot write the trace {:?}: {}", path.native(), error.what())};
  }
}

}  // namespace

TraceFile::TraceFile(const std::filesystem::path& path, std::string first_event)
    : path_{std::filesystem::absolute(path)}, first_event_{std::move(first_event)} {}

void TraceFile::clear() const {
  with_lock(path_, [](const LockedFile& file, off_t /*size*/) { file.resize(0); });
  append("");
}

void TraceFile::append(std::string_view events) const {
  with_lock(path_, [&](const LockedFile& file, off_t size) {
    if (size < std::ssize(closing))
      return file.write(0, fmt::format("{}{}{}{}", opening, first_event_, events, closing));
    const off_t end = size - std::ssize(closing);
    try {
      file.write(end, fmt::format("{}{}", events, closing));
    } catch (const Error&) {
      file.resize(size);
      file.write(end, closing);
      throw;
    }
  });
}

}  // namespace orrery::core

#include "trace/trace_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>
#include <utility>

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

constexpr std::string_view opening = "{\"traceEvents\":[\n";
constexpr std::string_view closing = "\n]}\n";

/// Holds the right to write a file, by having created another beside it. That is atomic on any mount.
class LockFile {
 public:
  explicit LockFile(const std::filesystem::path& file) : path_{path_for(file)} {
    // An append is brief, so a lock that stays the same for this long is that of a process that has died.
    constexpr std::chrono::seconds longest_hold{20};
    std::filesystem::file_time_type seen;
    auto seen_since = std::chrono::steady_clock::now();
    for (std::chrono::microseconds nap{100}; !try_create(); nap = std::min(2 * nap, longest_nap)) {
      std::error_code ignored;
      const auto now = std::chrono::steady_clock::now();
      const auto made = std::filesystem::last_write_time(path_, ignored);
      if (std::exchange(seen, made) != made) seen_since = now;
      if (now - seen_since > longest_hold) unlink(path_.c_str());
      std::this_thread::sleep_for(nap);
    }
  }
  LockFile(const LockFile&) = delete;
  LockFile& operator=(const LockFile&) = delete;
  ~LockFile() { unlink(path_.c_str()); }

  static std::string path_for(const std::filesystem::path& file) { return file.native() + ".lock"; }

 private:
  static constexpr std::chrono::microseconds longest_nap{20'000};

  bool try_create() const {
    const int descriptor = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0 && errno != EEXIST && errno != EINTR)
      throw Error{"its lock file cannot be made: " + std::generic_category().message(errno)};
    if (descriptor >= 0) close(descriptor);
    return descriptor >= 0;
  }

  std::string path_;
};

class OpenTrace {
 public:
  /// It does not wait for the reader of a pipe, which it is about to refuse.
  explicit OpenTrace(const std::filesystem::path& path)
      : descriptor_{
            static_cast<int>(check(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666)))} {}
  OpenTrace(const OpenTrace&) = delete;
  OpenTrace& operator=(const OpenTrace&) = delete;
  ~OpenTrace() { close(descriptor_); }

  /// Waits for the mount's own lock, which ends with this object. Returns false if the mount has none.
  bool lock() const {
    const flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    return TEMP_FAILURE_RETRY(fcntl(descriptor_, F_OFD_SETLKW, &whole)) == 0;
  }

  off_t size() const {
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

/// Puts the path in the message of an Error.
void naming_trace(const std::filesystem::path& path, const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    throw Error{fmt::format("cannot write the trace {:?}: {}", path.native(), error.what())};
  }
}

void with_lock(const std::filesystem::path& path, bool span_hosts, const auto& change) {
  naming_trace(path, [&] {
    if (!span_hosts) {
      if (const OpenTrace file{path}; file.lock()) return change(file, file.size());
    }
    // NFS shows one host's writes to another only from a close to a later open, so the lock encloses both.
    const LockFile lock{path};
    const OpenTrace file{path};
    change(file, file.size());
  });
}

}  // namespace

TraceFile::TraceFile(const std::filesystem::path& path, std::string first_event, bool span_hosts)
    : path_{std::filesystem::absolute(path)}, first_event_{std::move(first_event)}, span_hosts_{span_hosts} {}

void TraceFile::clear() const {
  naming_trace(path_, [&] {
    const OpenTrace file{path_};
    const std::string text = fmt::format("{}{}{}", opening, first_event_, closing);
    if (file.size() > std::ssize(text)) file.resize(std::ssize(text));
    file.write(0, text);
    // A run that was killed may have left it.
    unlink(LockFile::path_for(path_).c_str());
  });
}

void TraceFile::append(std::string_view events) const {
  with_lock(path_, span_hosts_, [&](const OpenTrace& file, off_t size) {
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

#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "io/input_error.hpp"

namespace orrery::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd";

[[noreturn]] void refuse_writing(const fs::path& path) {
  throw InputError(path, "cannot write: " + std::generic_category().message(errno));
}

std::optional<int> descriptor_named(const fs::path& path) {
  if (std::error_code ignored; !fs::equivalent(path.parent_path(), own_descriptors, ignored)) return {};
  const std::string name = path.filename();
  int descriptor = -1;
  std::from_chars(name.data(), name.data() + name.size(), descriptor);
  return descriptor;
}

// Unlike fs::canonical, also follows a link to a file that does not exist yet, and stops at the name of a
// descriptor. There must be no loop.
fs::path follow_links(fs::path path) {
  while (true) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link || descriptor_named(path)) return path;
    path = path.parent_path() / target;
  }
}

// To replace the file behind one of the process's streams would lose all else that is written there.
std::optional<int> stream_to(const fs::path& path, const struct stat& file) {
  if (const auto named = descriptor_named(follow_links(path))) return named;
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    struct stat stream{};
    if (::fstat(descriptor, &stream) == 0 && stream.st_dev == file.st_dev && stream.st_ino == file.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  struct stat status{};
  if (::stat(path_.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw InputError(path_, "cannot write: it is a directory");
    if (S_ISREG(status.st_mode) || S_ISSOCK(status.st_mode)) stream_ = stream_to(path_, status);
    if (stream_ && (::fcntl(*stream_, F_GETFL) & O_ACCMODE) == O_RDONLY)
      throw InputError(path_, "cannot write: it is open only for reading");
    if (stream_) return;
    if (::access(path_.c_str(), W_OK) != 0) refuse_with_errno();
    if (!S_ISREG(status.st_mode)) return;
  } else if (errno != ENOENT) {
    refuse_with_errno();
  }
  replaced_ = follow_links(path_);
  if (!replaced_.has_filename()) throw InputError(path_, "cannot write: there is no file name");
  open();
  discard();
}

void OutputFile::write(std::string_view bytes) {
  if (descriptor_ < 0) open();
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) refuse_with_errno();
    if (written > 0) bytes.remove_prefix(written);
  }
}

fs::path OutputFile::temporary_name() {
  const fs::path link = name_for_writers(false);
  if (!temporary_) {
    name_temporary([&](const char* name) {
      return ::linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    });
  }
  return fs::absolute(temporary_->path());
}

fs::path OutputFile::name_for_writers(bool in_other_processes) {
  if (descriptor_ < 0) open();
  return in_other_processes ? temporary_name()
         : temporary_       ? fs::path{temporary_->path()}
                            : fs::path{own_descriptors} / std::to_string(descriptor_);
}

void OutputFile::seek(std::int64_t offset) {
  if (::lseek(descriptor_, offset, SEEK_SET) < 0) refuse_with_errno();
}

std::int64_t OutputFile::reserve(std::int64_t bytes) {
  const off_t offset = ::lseek(descriptor_, 0, SEEK_CUR);
  struct stat status{};
  if (offset < 0 || ::fstat(descriptor_, &status) != 0) refuse_with_errno();
  if (status.st_size < offset + bytes && ::ftruncate(descriptor_, offset + bytes) != 0) refuse_with_errno();
  return offset;
}

void OutputFile::commit() {
  if (descriptor_ < 0) open();
  const bool replaces = !replaced_.empty();
  // NFS may report a full disk as late as fsync or close.
  if (replaces && ::fsync(descriptor_) != 0) refuse_with_errno();
  if (replaces) temporary_name();
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_with_errno();
  if (replaces && std::rename(temporary_->path().c_str(), replaced_.c_str()) != 0) refuse_with_errno();
  temporary_.reset();
}

void OutputFile::open() {
  if (replaced_.empty()) {
    // A duplicate shares the stream's position, and appends if the stream does.
    descriptor_ =
        stream_ ? ::fcntl(*stream_, F_DUPFD_CLOEXEC, 0) : ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) refuse_with_errno();
    return;
  }
  if (::access(own_descriptors, X_OK) == 0)
    descriptor_ =
        ::open((replaced_.parent_path() / ".").c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0) {
    name_temporary([&](const char* name) {
      descriptor_ = ::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
      return descriptor_ >= 0;
    });
  }
  copy_owner_and_permissions();
}

void OutputFile::name_temporary(const std::function<bool(const char*)>& create) {
  const fs::path name =
      replaced_.parent_path() / fmt::format(".orrery-{}-{:08x}.tmp", ::getpid(), std::random_device{}());
  temporary_.emplace(name, [&] {
    if (create(name.c_str())) return;
    if (errno == ENOENT) throw InputError(path_, "cannot write: its folder does not exist");
    refuse_with_errno();
  });
}

// As far as allowed: only root can give a file away, and some file systems have no permissions.
void OutputFile::copy_owner_and_permissions() const {
  struct stat status{};
  if (::stat(replaced_.c_str(), &status) != 0) return;
  const uid_t owner = ::geteuid() == 0 ? status.st_uid : ::geteuid();
  [[maybe_unused]] const int refused = ::fchown(descriptor_, owner, status.st_gid);
  ::fchmod(descriptor_, status.st_mode & ACCESSPERMS);
}

void OutputFile::discard() noexcept {
  if (descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
  temporary_.reset();
}

void OutputFile::refuse_with_errno() const { refuse_writing(path_); }

// It is opened only for writing, so that an NFS client sends no bytes but those that it was given.
SharedOutput::SharedOutput(const fs::path& temporary, fs::path path)
    : path_{std::move(path)}, descriptor_{::open(temporary.c_str(), O_WRONLY | O_CLOEXEC)} {}

SharedOutput::~SharedOutput() {
  if (is_open()) ::close(descriptor_);
}

void SharedOutput::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t written =
        ::pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + static_cast<off_t>(done));
    if (written < 0 && errno != EINTR) refuse_writing(path_);
    if (written > 0) done += written;
  }
}

void SharedOutput::close() {
  if (::fsync(descriptor_) != 0 || ::close(std::exchange(descriptor_, -1)) != 0) refuse_writing(path_);
}

}  // namespace orrery::io

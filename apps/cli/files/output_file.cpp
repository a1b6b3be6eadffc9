#include "files/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>
#include <utility>

#include "files/input_error.hpp"

namespace orrery::cli {
namespace {

namespace fs = std::filesystem;

// Unlike fs::canonical, also follows a link to a file that does not exist yet. There must be no loop.
fs::path follow_links(fs::path path) {
  while (true) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / target;
  }
}

}  // namespace

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  struct stat status{};
  if (::stat(path_.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode)) throw InputError(path_, "cannot write: it is a directory");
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

void OutputFile::commit() {
  if (descriptor_ < 0) open();
  const bool replaces = !replaced_.empty();
  // NFS may report a full disk as late as fsync or close.
  if (replaces && ::fsync(descriptor_) != 0) refuse_with_errno();
  if (::close(std::exchange(descriptor_, -1)) != 0) refuse_with_errno();
  if (replaces && std::rename(temporary_.c_str(), replaced_.c_str()) != 0) refuse_with_errno();
  temporary_.clear();
}

void OutputFile::open() {
  if (replaced_.empty()) {
    descriptor_ = ::open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) refuse_with_errno();
    return;
  }
  const fs::path name =
      replaced_.parent_path() / fmt::format(".orrery-{}-{:08x}.tmp", ::getpid(), std::random_device{}());
  descriptor_ = ::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0 && errno == ENOENT) throw InputError(path_, "cannot write: its folder does not exist");
  if (descriptor_ < 0) refuse_with_errno();
  temporary_ = name;
  copy_owner_and_permissions();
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
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
  temporary_.clear();
}

void OutputFile::refuse_with_errno() const {
  throw InputError(path_, "cannot write: " + std::generic_category().message(errno));
}

}  // namespace orrery::cli

#include "lease.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <climits>
#include <condition_variable>
#include <csignal>
#include <fstream>
#include <map>
#include <mutex>
#include <random>

#include "format.hpp"

namespace orrery::checkpoint {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr std::string_view lease_prefix = ".orrery-lock-";
constexpr Seconds between_renewals{0.25};

/// How the names of lease files start for the processes whose numbers mean the same as here.
std::string prefix_on_this_host() {
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  std::string boot;
  std::getline(std::ifstream{"/proc/sys/kernel/random/boot_id"}, boot);
  std::error_code unknown;
  const Path processes = std::filesystem::read_symlink("/proc/self/ns/pid", unknown);
  const std::string identity =
      fmt::format("{} {} {}", host.data(), boot, unknown ? std::to_string(::getpid()) : processes.native());
  return fmt::format("{}{:016x}-", lease_prefix, checksum(std::as_bytes(std::span{identity})));
}

/// Nothing if the file is gone. It opens the file, since NFS answers a plain `stat` from its cache.
std::optional<std::pair<time_t, long>> last_renewal(const Path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  struct stat status{};
  const int result = descriptor >= 0 ? ::fstat(descriptor, &status) : -1;
  const int error = errno;
  if (descriptor >= 0) ::close(descriptor);
  if (result == 0) return std::pair{status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  if (error == ENOENT || error == ESTALE) return std::nullopt;
  throw std::system_error{error, std::generic_category(), "cannot read " + path.native()};
}

void renew_regularly(const std::stop_token& stop, const Path& path) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any sleep;
  while (!sleep.wait_for(lock, stop, between_renewals, [&] { return stop.stop_requested(); }))
    ::utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

/// Watches the lease files of other jobs.
class Rivals {
 public:
  Rivals(Path folder, std::string own_name, std::string local_prefix)
      : folder_{std::move(folder)}, own_name_{std::move(own_name)}, local_prefix_{std::move(local_prefix)} {}

  /// Removes the files of dead jobs, and tells whether any other is left.
  bool remain() {
    std::map<std::string, Sighting> current;
    for (const Path& path : std::filesystem::directory_iterator{folder_}) {
      const std::string name = path.filename();
      if (!name.starts_with(lease_prefix) || name == own_name_) continue;
      const auto renewal = last_renewal(path);
      if (!renewal) continue;
      Sighting sighting = seen_.try_emplace(name, Sighting{*renewal, Clock::now()}).first->second;
      if (sighting.renewal != *renewal) sighting = {*renewal, Clock::now(), true};
      if (has_ended_here(name) || Clock::now() - sighting.since > Seconds{Lease::expiry}) {
        std::filesystem::remove(path);
      } else {
        current.emplace(name, sighting);
      }
    }
    seen_ = std::move(current);
    return !seen_.empty();
  }

  /// Whether one has just been seen to renew its lease.
  bool show_life() const {
    return std::ranges::any_of(seen_, [](const auto& rival) {
      return rival.second.has_changed && Clock::now() - rival.second.since < between_renewals;
    });
  }

 private:
  struct Sighting {
    std::pair<time_t, long> renewal;
    Clock::time_point since;
    bool has_changed = false;
  };

  bool has_ended_here(std::string_view name) const {
    if (!name.starts_with(local_prefix_)) return false;
    pid_t process = 0;
    std::from_chars(name.data() + local_prefix_.size(), name.data() + name.size(), process);
    if (process <= 0) return false;
    // A process that nobody has reaped yet is still there, with the state Z after its name.
    std::string status;
    std::getline(std::ifstream{fmt::format("/proc/{}/stat", process)}, status);
    return status.substr(status.rfind(')') + 1).starts_with(" Z") ||
           (::kill(process, 0) != 0 && errno == ESRCH);
  }

  Path folder_;
  std::string own_name_;
  std::string local_prefix_;
  std::map<std::string, Sighting> seen_;
};

}  // namespace

Lease::Lease(const Path& folder, double patience) : folder_{folder, File::For::reading} {
  std::random_device random;
  const std::string local_prefix = prefix_on_this_host();
  const std::string name = fmt::format("{}{}-{:08x}", local_prefix, ::getpid(), random());
  Rivals rivals{folder, name, local_prefix};
  for (const auto start = Clock::now();;) {
    const bool is_locked = !folder_.try_lock();
    if (!is_locked && !rivals.remain()) {
      file_.emplace(folder / name, [&] { File{folder / name, File::For::creating}; });
      if (!rivals.remain()) break;
      file_.reset();
    }
    // A rival that shows no life is watched until it expires, however short the patience.
    if (Clock::now() - start >= Seconds{patience} && (is_locked || rivals.show_life()))
      throw std::runtime_error{fmt::format("another job is using the checkpoint folder {}", folder.native())};
    // At random, so that jobs that start together fall out of step.
    std::this_thread::sleep_for(Seconds{std::uniform_real_distribution{0.02, 0.08}(random)});
  }
  renewer_ = std::jthread{renew_regularly, file_->path()};
}

bool Lease::is_held() const {
  // A renewal asks the server, and leaves the caller a whole `expiry` for its change.
  if (::utimensat(AT_FDCWD, file_->path().c_str(), nullptr, 0) == 0) return true;
  if (errno == ENOENT || errno == ESTALE) return false;
  throw std::system_error{errno, std::generic_category(), "cannot renew " + file_->path().native()};
}

}  // namespace orrery::checkpoint

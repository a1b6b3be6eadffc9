#include <orrery/temporary_path.hpp>

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <utility>

namespace orrery::detail {

/// The process's temporary paths, and the signal handler that is installed while there are any. The handler
/// may run on any thread at any moment, so it neither allocates nor takes a mutex.
class TemporaryPaths {
 public:
  /// Keeps the handler from starting on this thread, and from acting on any other.
  class CommuteArbiter {
   public:
    CommuteArbiter() {
      const sigset_t blocked = signal_set();
      pthread_sigmask(SIG_BLOCK, &blocked, &before_);
      lock();
    }
    CommuteArbiter(const CommuteArbiter&) = delete;
    CommuteArbiter& operator=(const CommuteArbiter&) = delete;
    ~CommuteArbiter() {
      locked_by = 0;
      pthread_sigmask(SIG_SETMASK, &before_, nullptr);
    }

   private:
    sigset_t before_{};
  };

  // These two need an Exclusion.

  static void add(TemporaryPath& path) {
    if (first == nullptr) replace_handler(SIG_DFL, on_signal);
    path.next_ = std::exchange(first, &path);
    if (path.next_ != nullptr) path.next_->previous_ = &path;
  }
  static void forget(const TemporaryPath& path) {
    (path.previous_ != nullptr ? path.previous_->next_ : first) = path.next_;
    if (path.next_ != nullptr) path.next_->previous_ = path.previous_;
    if (first == nullptr) replace_handler(on_signal, SIG_DFL);
  }

  static void remove(const char* path) {
    // Another process may add a file between the listing and the removal.
    constexpr int most_listings = 3;
    if (::unlink(path) == 0) return;
    for (int listing = 0; listing < most_listings; ++listing) {
      remove_files_in(path);
      if (::rmdir(path) == 0 || errno != ENOTEMPTY) return;
    }
  }

 private:
  using Handler = void (*)(int);
  /// Those by which terminals and batch systems end a job.
  static constexpr std::array signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};

  static sigset_t signal_set() {
    sigset_t set{};
    sigemptyset(&set);
    for (const int signal : signals) sigaddset(&set, signal);
    return set;
  }

  /// A lock that was inherited through `fork` has no holder in this process, and is taken over.
  static void lock() {
    for (const pid_t process = ::getpid(); locked_by.exchange(process) == process;) ::poll(nullptr, 0, 1);
  }

  static bool has_handler(int signal, Handler handler) {
    struct sigaction current{};
    return ::sigaction(signal, nullptr, &current) == 0 && current.sa_handler == handler;
  }
  static void replace_handler(Handler from, Handler to) {
    struct sigaction action{};
    action.sa_handler = to;
    action.sa_mask = signal_set();
    for (const int signal : signals) {
      if (has_handler(signal, from)) ::sigaction(signal, &action, nullptr);
    }
  }

  static void remove_files_in(const char* path) {
    const int folder = ::open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0) return;
    alignas(dirent64) std::array<char, 2048> entries{};
    for (ssize_t bytes = 0; (bytes = ::getdents64(folder, entries.data(), entries.size())) > 0;) {
      for (ssize_t offset = 0; offset < bytes;) {
        const auto* entry = reinterpret_cast<const dirent64*>(&entries[offset]);
        ::unlinkat(folder, entry->d_name, 0);
        offset += entry->d_reclen;
      }
    }
    ::close(folder);
  }

  static void on_signal(int signal) {
    // A later handler of the program's may call the one that it replaced, and expects to go on.
    if (!has_handler(signal, on_signal) && !has_handler(signal, SIG_DFL)) return;
    lock();
    for (const TemporaryPath* path = first; path != nullptr; path = path->next_) {
      if (path->process_ == ::getpid() && !path->is_kept_) remove(path->path_.c_str());
    }
    std::signal(signal, SIG_DFL);
    sigset_t only{};
    sigemptyset(&only);
    sigaddset(&only, signal);
    pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
    std::raise(signal);
    ::_exit(128 + signal);  // The first process of a container survives its own signals.
  }

  static inline std::atomic<pid_t> locked_by = 0;
  static inline TemporaryPath* first = nullptr;
};

TemporaryPath::TemporaryPath(const std::filesystem::path& path, const std::function<void()>& create)
    : process_{::getpid()} {
  // With no current folder the path becomes empty, and the caller's own use of it reports the error.
  std::error_code ignored;
  path_ = std::filesystem::absolute(path, ignored);
  const TemporaryPaths::CommuteArbiter commute_arbiter;
  TemporaryPaths::add(*this);
  try {
    create();
  } catch (...) {
    TemporaryPaths::forget(*this);
    throw;
  }
}

TemporaryPath::~TemporaryPath() {
  if (process_ == ::getpid() && !is_kept_) TemporaryPaths::remove(path_.c_str());
  const TemporaryPaths::CommuteArbiter commute_arbiter;
  TemporaryPaths::forget(*this);
}

void TemporaryPath::keep() {
  const TemporaryPaths::CommuteArbiter commute_arbiter;
  is_kept_ = true;
}

void TemporaryPath::without_interruption(const std::function<void()>& step) {
  const TemporaryPaths::CommuteArbiter commute_arbiter;
  step();
}

}  // namespace orrery::detail

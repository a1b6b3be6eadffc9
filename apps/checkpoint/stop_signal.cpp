#include <orrery/resumable.hpp>

#include <atomic>
#include <csignal>

namespace orrery {
namespace {

std::atomic<bool> came = false;

}  // namespace

void catch_stop_signal() {
  struct sigaction action{};
  action.sa_handler = [](int) { came = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);

  // A launcher may have blocked it, so that it waits while the program is loaded.
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, SIGUSR1);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
}

void release_stop_signal() {
  std::signal(SIGUSR1, SIG_DFL);
  if (came) std::raise(SIGUSR1);
}

bool stop_signal_came() { return came; }

}  // namespace orrery

#include "uncaught.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <thread>

#include <orrery/error.hpp>

#include "open_sessions.hpp"
#include "support/messages.hpp"

namespace orrery::api {
namespace {

std::atomic<int> own_rank{0};
std::atomic<std::terminate_handler> earlier_handler{nullptr};

/// A deadlock is printed when it is found.
[[noreturn]] void end_with(const Error& error, std::string_view cause) {
  std::fflush(nullptr);
  if (!cause.starts_with("deadlock: ")) {
    // Long enough for the launcher to end the job, once an earlier rank has exited.
    std::this_thread::sleep_for(std::chrono::seconds{3} * std::min(own_rank.load(), 3));
    core::warn(error.what());
  }
  std::_Exit(EXIT_FAILURE);
}

void on_terminate() {
  end_traces();
  try {
    if (const std::exception_ptr uncaught = std::current_exception()) std::rethrow_exception(uncaught);
  } catch (const TaskError& error) {
    end_with(error, error.failure().cause);
  } catch (const Error& error) {
    end_with(error, error.what());
  } catch (...) {
    earlier_handler.load()();
  }
  earlier_handler.load()();
}

}  // namespace

void report_uncaught_errors(int rank) {
  own_rank = rank;
  static std::once_flag once;
  std::call_once(once, [] { earlier_handler = std::set_terminate(on_terminate); });
}

}  // namespace orrery::api

#include <execinfo.h>
#include <starpu_thread.h>
#include <starpu_util.h>

#include <array>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "open_sessions.hpp"

namespace {

using Text = std::array<char, 2048>;

/// `format` starts with a blank. It aborts, so that a debugger or a core file shows the place.
[[noreturn]] void give_up(const char* file, int line, const char* what, const char* format,
                          std::va_list values) {
  Text message{};
  std::vsnprintf(message.data(), message.size(), format, values);
  std::size_t length = std::strlen(message.data());
  while (length > 0 && (message[length - 1] == '\n' || message[length - 1] == ' ')) message[--length] = '\0';
  std::fflush(stdout);
  std::fprintf(stderr, "orrery: %s:%d: %s%s%s\n", file, line, what, length > 0 ? ":" : "", message.data());
  orrery::api::end_traces();
  std::abort();
}

}  // namespace

void orrery_starpu_abort(const char* file, int line, const char* what, const char* format, ...) {
  std::va_list values;
  va_start(values, format);
  give_up(file, line, what, format, values);
}

void orrery_starpu_wrong_result(const char* file, int line, long result, long expected, const char* format,
                                ...) {
  Text meaning{};
  Text what{};
  std::snprintf(what.data(), what.size(), "a call returned %ld (%s) instead of %ld", result,
                strerror_r(static_cast<int>(std::labs(result)), meaning.data(), meaning.size()), expected);
  std::va_list values;
  va_start(values, format);
  give_up(file, line, what.data(), format, values);
}

void orrery_starpu_print_backtrace() {
  std::array<void*, 64> frames{};
  backtrace_symbols_fd(frames.data(), backtrace(frames.data(), frames.size()), STDERR_FILENO);
}

void orrery_starpu_name_thread(const char* name) {
  std::array<char, 16> allowed{};
  std::strncpy(allowed.data(), name, allowed.size() - 1);
  pthread_setname_np(pthread_self(), allowed.data());
}

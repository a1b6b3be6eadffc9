#include "status_words.hpp"

#include <fmt/format.h>

#include <numeric>

#include <orrery/error.hpp>

namespace orrery::devices {

StatusWords::StatusWords(int* words) : spare_(count) { std::iota(spare_.begin(), spare_.end(), words); }

int* StatusWords::lend(std::function<void(int)> explain) {
  if (launching_.word == nullptr) {
    launching_.word = spare_.back();
    spare_.pop_back();
    *launching_.word = 0;
  }
  launching_.explain = std::move(explain);
  return launching_.word;
}

bool StatusWords::close(core::Event event) {
  if (launching_.word == nullptr) return false;
  in_flight_[{event.stream, event.ticket}] = std::exchange(launching_, {});
  return true;
}

std::exception_ptr StatusWords::settle(core::Event event, std::exception_ptr fault) {
  const auto entry = in_flight_.extract({event.stream, event.ticket});
  if (!entry) return fault;
  const Status& status = entry.mapped();
  const int code = *status.word;
  spare_.push_back(status.word);
  if (fault || code == 0) return fault;
  try {
    if (status.explain) status.explain(code);
  } catch (...) {
    return std::current_exception();
  }
  return std::make_exception_ptr(KernelError{fmt::format("its status word is {}", code), code});
}

}  // namespace orrery::devices

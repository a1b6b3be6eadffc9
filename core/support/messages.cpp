#include "support/messages.hpp"

#include <fmt/format.h>

#include <cstdio>

#include <orrery/error.hpp>
#include <orrery/machine.hpp>

namespace orrery {

void core::warn(std::string_view message) {
  std::fputs(fmt::format("orrery: {}\n", message).c_str(), stderr);
}

std::string core::place_in_source(std::source_location site) {
  if (site.line() == 0) return "inside Orrery";
  return fmt::format("{}:{}", site.file_name(), site.line());
}

std::string core::stall_report(double seconds, std::string_view chain, bool ends_job) {
  return fmt::format("{}nothing has run for {:.0f} s: {}",
                     ends_job ? "ending the job, as ORRERY_STALL_ABORT asks: " : "", seconds, chain);
}

std::string core::lone_exit_report(int rank, int status) {
  return fmt::format("rank {} has exited with status {}, and the others go on: ending the job", rank, status);
}

TaskError::TaskError(Failure failure)
    : Error{fmt::format("task '{}'{} failed on rank {}: {}", failure.codelet,
                        failure.line != 0 ? fmt::format(" ({}:{})", failure.file, failure.line) : "",
                        failure.rank, failure.cause)},
      failure_{std::move(failure)} {}

std::string_view to_string(DeviceKind kind) {
  switch (kind) {
    case DeviceKind::cpu: return "cpu";
    case DeviceKind::cuda: return "cuda";
    case DeviceKind::opencl: return "opencl";
    case DeviceKind::simulated: return "simulated";
  }
  return "unknown";
}

}  // namespace orrery

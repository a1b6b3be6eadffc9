#include "setting.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <sstream>

namespace orrery::scalapack {

Setting::Setting(const char* name) {
  const char* text = std::getenv(name);
  std::istringstream words{text != nullptr ? text : ""};
  if ((words >> std::ws).eof()) return;
  if (std::int64_t count = 0; words >> count && count >= 0 && (words >> std::ws).eof()) {
    value = count;
  } else {
    complaint =
        fmt::format("{}={:?} is not allowed: use a whole number from 0 up", name, std::string_view{text});
  }
}

const Setting& least_dimension() {
  // It is never destroyed, since a program may make calls as it exits.
  static const Setting& least = *new Setting{"ORRERY_SCALAPACK_MIN_N"};
  return least;
}

}  // namespace orrery::scalapack

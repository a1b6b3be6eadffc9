#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace orrery::scalapack {

/// A variable that holds a count, for where there is no runtime to read it.
struct Setting {
  explicit Setting(const char* name);

  bool is_set() const { return value || !complaint.empty(); }

  std::optional<std::int64_t> value;
  /// Why it is not allowed, if it holds anything but a count.
  std::string complaint;
};

/// The size from which the user wants every call served.
const Setting& least_dimension();

}  // namespace orrery::scalapack

#include "algorithms.hpp"

#include <fmt/format.h>

namespace orrery::linalg {

Steps::Steps(Step only, std::int64_t count) : first{only.value_or(0)}, end{count} {
  if (first < 0 || first >= count)
    throw UsageError{fmt::format("there is no step {} among {}", first, count)};
  if (only) end = first + 1;
}

}  // namespace orrery::linalg

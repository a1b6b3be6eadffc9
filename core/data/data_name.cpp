#include "data/data_name.hpp"

#include <fmt/format.h>

#include "support/messages.hpp"

namespace orrery::core {

std::string DataName::text() const {
  std::string name = collection != 0 ? fmt::format("handle {}.{}", collection, index) : "the handle";
  if (label != nullptr) name += fmt::format(" '{}'", label);
  return made_at.line() != 0 ? fmt::format("{} made at {}", name, place_in_source(made_at)) : name;
}

}  // namespace orrery::core

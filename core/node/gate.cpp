#include "node/gate.hpp"

#include <fmt/format.h>

namespace orrery::core {

Awaited Gate::awaits(const Node& node) {
  const Gate& gate = node.arguments_as<Gate>();
  return {fmt::format("{} {}{}", gate.noun, gate.number,
                      gate.source.unfinished() ? "" : ", which is up to the program")};
}

const Gate* Gate::of(const Node& node) {
  return node.action != nullptr && node.awaits == awaits ? &node.arguments_as<Gate>() : nullptr;
}

}  // namespace orrery::core

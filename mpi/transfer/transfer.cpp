#include "transfer/transfer.hpp"

#include <fmt/format.h>

#include "data/data_name.hpp"

namespace orrery::mpi {
namespace {

core::Awaited awaited_by(const core::Node& node, std::string_view verb) {
  const Transfer& transfer = node.arguments_as<Transfer>();
  const Rank peer = transfer.key.peer;
  return {fmt::format("{} to {} {}", peer == any_sender ? "any rank" : fmt::format("rank {}", peer), verb,
                      transfer.key.handle.text(transfer.made_at)),
          peer};
}

}  // namespace

const char* const migration = "migrate";

std::string HandleId::text(std::source_location made_at) const {
  if (!is_tagged()) return core::DataName{made_at, collection, index}.text();
  if (index == any_tag) return "a message with any tag";
  return fmt::format("the {} with tag {}", is_message() ? "message" : "handle", index);
}

core::Awaited awaited_by_send(const core::Node& node) { return awaited_by(node, "receive"); }
core::Awaited awaited_by_receive(const core::Node& node) { return awaited_by(node, "send"); }

}  // namespace orrery::mpi

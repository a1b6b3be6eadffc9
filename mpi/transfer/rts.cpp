#include "transfer/rts.hpp"

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

core::Flaws get_flaws(Reader& rts) {
  core::Flaws flaws(rts.get<std::size_t>());
  for (auto& [box, poison] : flaws) {
    box = {rts.get_list<core::Extents>(), rts.get_list<core::Extents>()};
    if (rts.get<bool>()) poison = std::make_shared<Failure>(rts.get_failure());
  }
  return flaws;
}

}  // namespace

void put_flaws(Writer& rts, const core::Flaws& flaws) {
  rts.put(flaws.size());
  for (const auto& [box, poison] : flaws) {
    rts.put_list(box.low).put_list(box.high).put(poison != nullptr);
    if (poison) rts.put(*poison);
  }
}

Rts::Rts(Rank peer, Reader message)
    : header{message.get<RtsHeader>()}, rest_{message.rest().begin(), message.rest().end()} {
  header.key.peer = peer;
  Reader reader{rest_};
  reader.get_bytes();
  reader.get_bytes();
  shape = reader.get_bytes();
  if (header.has_flaws != 0) flaws = get_flaws(reader);
  attachment = reader.rest();
}

std::string Rts::origin() const {
  Reader reader{rest_};
  const auto task = reader.get_list<std::string>();
  if (header.line == 0) return fmt::format("'{}'", task);
  return fmt::format("'{}' ({}:{})", task, reader.get_list<std::string>(), header.line);
}

}  // namespace orrery::mpi

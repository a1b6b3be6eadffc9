#include "transfer/rts.hpp"

#include <fmt/format.h>

namespace orrery::mpi {
namespace {

core::Flaws get_flaws(Reader& offer) {
  core::Flaws flaws(offer.get<std::size_t>());
  for (auto& [box, poison] : flaws) {
    box = {offer.get_list<core::Extents>(), offer.get_list<core::Extents>()};
    if (offer.get<bool>()) poison = std::make_shared<Failure>(offer.get_failure());
  }
  return flaws;
}

}  // namespace

void put_flaws(Writer& offer, const core::Flaws& flaws) {
  offer.put(flaws.size());
  for (const auto& [box, poison] : flaws) {
    offer.put_list(box.low).put_list(box.high).put(poison != nullptr);
    if (poison) offer.put(*poison);
  }
}

Offer::Offer(int peer, Reader message)
    : header{message.get<OfferHeader>()}, rest_{message.rest().begin(), message.rest().end()} {
  header.key.peer = peer;
  Reader reader{rest_};
  reader.get_bytes();
  reader.get_bytes();
  shape = reader.get_bytes();
  if (header.has_flaws != 0) flaws = get_flaws(reader);
  attachment = reader.rest();
}

std::string Offer::origin() const {
  Reader reader{rest_};
  const auto task = reader.get_list<std::string>();
  if (header.line == 0) return fmt::format("'{}'", task);
  return fmt::format("'{}' ({}:{})", task, reader.get_list<std::string>(), header.line);
}

}  // namespace orrery::mpi

#include "offer.hpp"

#include <fmt/format.h>

namespace orrery::mpi {

Offer::Offer(int peer, Reader message)
    : header{message.get<OfferHeader>()}, rest_{message.rest().begin(), message.rest().end()} {
  header.key.peer = peer;
  Reader reader{rest_};
  reader.get_bytes();
  reader.get_bytes();
  shape = reader.get_bytes();
  attachment = reader.rest();
}

std::string Offer::origin() const {
  Reader reader{rest_};
  const auto task = reader.get_list<std::string>();
  if (header.line == 0) return fmt::format("'{}'", task);
  return fmt::format("'{}' ({}:{})", task, reader.get_list<std::string>(), header.line);
}

}  // namespace orrery::mpi

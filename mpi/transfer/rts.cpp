#include "transfer/rts.hpp"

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
  if (header.has_origin_text != 0) {
    const auto text = reader.get_bytes();
    origin_text = {reinterpret_cast<const char*>(text.data()), text.size()};
  }
  shape = reader.get_bytes();
  if (header.has_flaws != 0) flaws = get_flaws(reader);
  attachment = reader.rest();
}

}  // namespace orrery::mpi

#pragma once

#include <string>
#include <string_view>

#include "data/flaws.hpp"
#include "transfer/protocol.hpp"

namespace orrery::mpi {

/// Appends them to an offer, after its shape.
void put_flaws(Writer& offer, const core::Flaws& flaws);

/// An offer that has arrived. It cannot be copied, since it refers to its own bytes.
class Offer {
 public:
  Offer(int peer, Reader message);
  Offer(Offer&&) = default;
  Offer& operator=(Offer&&) = default;

  /// The sender's task and source line.
  std::string origin() const;

  OfferHeader header;  ///< Its key has the sender as the peer.
  std::span<const std::byte> shape;
  core::Flaws flaws;
  std::span<const std::byte> attachment;

 private:
  Bytes rest_;
};

}  // namespace orrery::mpi

#pragma once

#include <string>
#include <string_view>

#include "protocol.hpp"

namespace orrery::mpi {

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
  std::span<const std::byte> attachment;

 private:
  Bytes rest_;
};

}  // namespace orrery::mpi

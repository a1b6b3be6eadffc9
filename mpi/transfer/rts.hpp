#pragma once

#include <string_view>

#include "data/flaws.hpp"
#include "transfer/protocol.hpp"

namespace orrery::mpi {

/// Appends them to an RTS, after its shape.
void put_flaws(Writer& rts, const core::Flaws& flaws);

/// An RTS that has arrived. It cannot be copied, since it refers to its own bytes.
class Rts {
 public:
  Rts(Rank peer, Reader message);
  Rts(Rts&&) = default;
  Rts& operator=(Rts&&) = default;

  RtsHeader header;  ///< Its key has the sender as the peer.
  /// Usually empty; see `Origins`.
  std::string_view origin_text;
  std::span<const std::byte> shape;
  core::Flaws flaws;
  std::span<const std::byte> attachment;

 private:
  Bytes rest_;
};

}  // namespace orrery::mpi

#pragma once

#include <optional>
#include <span>

#include "data/datum.hpp"
#include "transport/wire.hpp"

namespace orrery::mpi {

/// How data travels between ranks, if not in its packed form. The size may depend on the contents. It is
/// called with the data on the host, while nothing else uses the transport.
class WireForm {
 public:
  virtual ~WireForm() = default;

  virtual std::size_t bytes_to_send(core::Datum& datum) const = 0;
  /// That many bytes: the data's own memory, or else `scratch`.
  virtual std::span<const std::byte> pack(core::Datum& datum, Bytes& scratch) const = 0;

  /// Nothing if any size will do.
  virtual std::optional<std::size_t> bytes_to_receive(core::Datum& datum) const = 0;
  /// The data's own memory, if the bytes can land there; otherwise null, and `unpack` is given them.
  virtual std::byte* landing(core::Datum& datum) const = 0;
  virtual void unpack(core::Datum& datum, std::span<const std::byte> bytes) const = 0;
};

}  // namespace orrery::mpi

// The form in which a handle travels between ranks.

#include <fmt/format.h>

#include <algorithm>

#include "mpi/datatype.hpp"
#include "mpi/registration.hpp"
#include "transfer/wire_form.hpp"

namespace orrery::starpu {
namespace {

constexpr unsigned host = STARPU_MAIN_RAM;

starpu_data_handle_t on_host(const core::Datum& datum) {
  interface_for(datum.on_host(), host);
  return handle_of(datum.on_host());
}

const starpu_data_interface_ops& packing_ops(starpu_data_handle_t handle) {
  const starpu_data_interface_ops& ops = *starpu_data_get_interface_ops(handle);
  if (ops.pack_data != nullptr && (ops.unpack_data != nullptr || ops.peek_data != nullptr)) return ops;
  throw UsageError{
      fmt::format("the interface {} cannot be sent: give it pack_data and unpack_data, or an MPI datatype",
                  ops.name != nullptr ? ops.name : std::to_string(ops.interfaceid))};
}

mpi::Bytes packed(starpu_data_handle_t handle) {
  void* block = nullptr;
  starpu_ssize_t count = 0;
  if (packing_ops(handle).pack_data(handle, host, &block, &count) != 0 || count < 0)
    throw Error{"an interface's pack_data has failed"};
  const auto* first = static_cast<const std::byte*>(block);
  mpi::Bytes bytes(first, first + count);
  if (block != nullptr)
    starpu_free_on_node_flags(host, reinterpret_cast<std::uintptr_t>(block), bytes.size(), 0);
  return bytes;
}

class InterfaceForm final : public mpi::WireForm {
  std::size_t bytes_to_send(core::Datum& datum) const override {
    starpu_data_handle_t handle = on_host(datum);
    if (const Datatype type{handle}) return type.bytes();
    starpu_ssize_t count = -1;
    packing_ops(handle).pack_data(handle, host, nullptr, &count);
    return count >= 0 ? static_cast<std::size_t>(count) : packed(handle).size();
  }

  std::span<const std::byte> pack(core::Datum& datum, mpi::Bytes& scratch) const override {
    starpu_data_handle_t handle = on_host(datum);
    const Datatype type{handle};
    if (const std::byte* block = type ? type.block() : nullptr) return {block, type.bytes()};
    scratch = type ? type.pack() : packed(handle);
    return scratch;
  }

  std::optional<std::size_t> bytes_to_receive(core::Datum& datum) const override {
    starpu_data_handle_t handle = on_host(datum);
    if (is_built_in(handle)) return bytes_to_send(datum);
    const Datatype type{handle};
    return type ? std::optional{type.bytes()} : std::nullopt;
  }

  std::byte* landing(core::Datum& datum) const override {
    const Datatype type{on_host(datum)};
    return type ? type.block() : nullptr;
  }

  void unpack(core::Datum& datum, std::span<const std::byte> bytes) const override {
    starpu_data_handle_t handle = on_host(datum);
    if (const Datatype type{handle}) return type.unpack(bytes);
    const starpu_data_interface_ops& ops = packing_ops(handle);
    // `unpack_data` frees what it is given.
    const std::uintptr_t address = starpu_malloc_on_node_flags(host, bytes.size(), 0);
    if (address == 0 && !bytes.empty()) throw std::bad_alloc{};
    auto* block = reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
    std::ranges::copy(bytes, block);
    const int result =
        (ops.unpack_data != nullptr ? ops.unpack_data : ops.peek_data)(handle, host, block, bytes.size());
    if (ops.unpack_data == nullptr) starpu_free_on_node_flags(host, address, bytes.size(), 0);
    if (result != 0) throw Error{"an interface's unpack_data has failed"};
  }
};

constinit const InterfaceForm interface_form;

}  // namespace

const mpi::WireForm* form_for(starpu_data_handle_t handle) {
  // Spare room and padding must not travel, since the other rank may have none.
  const bool is_packed =
      is_built_in(handle) && datum_of(handle).layout->declared_bytes() == starpu_data_get_size(handle);
  return is_packed ? nullptr : &interface_form;
}

}  // namespace orrery::starpu

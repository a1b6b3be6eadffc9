// NumPy arrays as a kind of data.
#pragma once

#include <optional>

#include <orrery/data_kind.hpp>

#include "interpreter.hpp"

namespace orrery::python {

using detail::Extents;

/// Where the entries of an array lie, with the axes in NumPy's order.
struct ArrayMemory {
  std::byte* first;
  Extents shape;
  /// In bytes.
  Extents strides;
  std::int64_t entry_bytes;
  /// It lives as long as the process.
  nb::handle dtype;
};

/// An array of any dtype and any number of axes. Its packed form is in C order. The engine's first axis
/// varies fastest, so the engine sees the axes in reverse.
class ArrayLayout final : public detail::TypedLayout {
 public:
  /// It keeps the `lender` alive. If the memory has an address too, it is the data's home on the host.
  /// Otherwise only its shape counts.
  explicit ArrayLayout(const ArrayMemory& memory, std::optional<Kept> lender = {});

  ArrayMemory memory(std::byte* packed) const;

  std::size_t bytes() const override { return bytes_; }
  std::size_t declared_bytes() const override { return bytes_; }
  std::unique_ptr<Layout> clone_shape() const override { return std::make_unique<ArrayLayout>(packed_); }
  bool starts_written() const override { return false; }
  bool borrowed() const override { return home_.has_value(); }
  std::byte* packed_home() const override;
  void pack_home(std::byte* packed) const override;
  void unpack_home(const std::byte* packed) const override;
  std::span<std::byte> variable_shape() override { return {}; }
  Extents extents() const override;
  std::unique_ptr<Layout> clone_shape(const Extents& extents) const override;
  void copy_box(detail::Binding from, const Extents& from_corner, detail::Binding to,
                const Extents& to_corner, const Extents& extents) const override;
  std::optional<detail::Strided> strided(detail::Binding operand) const override;

  bool is_dense() const override { return true; }
  std::byte* address_if_packed(detail::Binding operand) const override;
  void copy(detail::Binding from, detail::Binding to) const override;
  std::string encoded_shape() const override;
  bool accepts(std::string_view shape, std::size_t bytes) const override;
  std::byte* reshape_as(std::string_view /*shape*/) override { return nullptr; }

 private:
  std::size_t bytes_;
  /// With no address.
  ArrayMemory packed_;
  std::optional<ArrayMemory> home_;
  std::optional<Kept> lender_;
};

/// With the GIL: of a NumPy array, and with no address, of an array that has yet to be allocated.
ArrayMemory memory_of_array(nb::handle array);
ArrayMemory memory_for(nb::handle shape, nb::handle dtype);
/// Of an array or a matrix's tile. It needs no GIL, and gives a tile no dtype.
ArrayMemory memory_of(detail::Binding operand);
/// With the GIL: a NumPy array that views the operand, and does not keep it alive.
nb::object view_of(detail::Binding operand, bool is_writable);
/// Likewise, a `GpuArray` for that `_gpu.Launch`.
nb::object gpu_view_of(detail::Binding operand, nb::handle launch);

/// The two have one shape.
void copy_entries(const ArrayMemory& from, const ArrayMemory& to);

}  // namespace orrery::python

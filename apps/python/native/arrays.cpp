#include "arrays.hpp"

#include <algorithm>
#include <complex>
#include <cstring>
#include <typeinfo>

#include <orrery/dense.hpp>

namespace orrery::python {
namespace {

Extents reversed(Extents numbers) {
  std::ranges::reverse(numbers);
  return numbers;
}

Extents extents_from(nb::handle sequence) {
  Extents numbers(nb::len(sequence));
  for (std::size_t axis = 0; axis < numbers.size(); ++axis)
    numbers[axis] = nb::cast<std::int64_t>(sequence[axis]);
  return numbers;
}

nb::object tuple_from(const Extents& numbers) {
  nb::object tuple = nb::steal(PyTuple_New(static_cast<Py_ssize_t>(numbers.size())));
  for (std::size_t axis = 0; axis < numbers.size(); ++axis)
    PyTuple_SET_ITEM(tuple.ptr(), axis, PyLong_FromLongLong(numbers[axis]));
  return tuple;
}

bool has_no_entries(const ArrayMemory& memory) { return std::ranges::count(memory.shape, 0) != 0; }

/// The array must have passed `packed_bytes`.
ArrayMemory in_c_order(ArrayMemory memory) {
  memory.first = nullptr;
  memory.strides = memory.shape;
  std::int64_t stride = has_no_entries(memory) ? 0 : memory.entry_bytes;
  for (std::size_t axis = memory.shape.size(); axis-- != 0; stride *= memory.shape[axis])
    memory.strides[axis] = stride;
  return memory;
}

std::size_t packed_bytes(const ArrayMemory& memory) {
  Packer packer;
  packer.take<std::byte>(detail::product(
      std::array{detail::product({memory.shape.begin(), memory.shape.end()}), memory.entry_bytes}));
  return packer.bytes();
}

/// The corner and the extents are in the engine's order.
ArrayMemory box_of(ArrayMemory memory, const Extents& corner, const Extents& extents) {
  memory.shape = reversed(extents);
  for (std::size_t axis = 0; axis < corner.size(); ++axis)
    memory.first += corner[corner.size() - 1 - axis] * memory.strides[axis];
  return memory;
}

template <class T>
bool is_tile_of(const detail::Layout& layout) {
  return typeid(layout) == typeid(detail::LayoutOf<Matrix<T>>);
}

const char* tile_dtype(const detail::Layout& layout) {
  if (is_tile_of<float>(layout)) return "float32";
  if (is_tile_of<double>(layout)) return "float64";
  return is_tile_of<std::complex<float>>(layout) ? "complex64" : "complex128";
}

nb::object dtype_of(const ArrayMemory& memory, const detail::Layout& layout) {
  return memory.dtype.is_valid() ? nb::borrow(memory.dtype) : nb::str{tile_dtype(layout)};
}

}  // namespace

void copy_entries(const ArrayMemory& from, const ArrayMemory& to) {
  if (has_no_entries(from)) return;
  // The last axes, as far as both sides are contiguous, make one run.
  std::int64_t run = from.entry_bytes;
  std::size_t outer = from.shape.size();
  for (; outer != 0 && from.strides[outer - 1] == run && to.strides[outer - 1] == run; --outer)
    run *= from.shape[outer - 1];
  const auto walk = [&](const auto& again, std::size_t axis, const std::byte* source,
                        std::byte* target) -> void {
    if (axis == outer) return static_cast<void>(std::memcpy(target, source, run));
    for (std::int64_t i = 0; i < from.shape[axis]; ++i)
      again(again, axis + 1, source + i * from.strides[axis], target + i * to.strides[axis]);
  };
  walk(walk, 0, from.first, to.first);
}

ArrayLayout::ArrayLayout(const ArrayMemory& memory, std::optional<Kept> lender)
    : bytes_{packed_bytes(memory)}, packed_{in_c_order(memory)}, lender_{std::move(lender)} {
  if (lender_ && memory.first != nullptr) home_ = memory;
}

ArrayMemory ArrayLayout::memory(std::byte* packed) const {
  if (packed == nullptr && home_) return *home_;
  ArrayMemory placed = packed_;
  placed.first = packed;
  return placed;
}

std::byte* ArrayLayout::packed_home() const {
  for (std::size_t axis = 0; axis < packed_.shape.size(); ++axis) {
    if (packed_.shape[axis] > 1 && home_->strides[axis] != packed_.strides[axis]) return nullptr;
  }
  return home_->first;
}

void ArrayLayout::pack_home(std::byte* packed) const { copy_entries(*home_, memory(packed)); }

void ArrayLayout::unpack_home(const std::byte* packed) const {
  copy_entries(memory(const_cast<std::byte*>(packed)), *home_);
}

Extents ArrayLayout::extents() const { return reversed(packed_.shape); }

std::unique_ptr<detail::Layout> ArrayLayout::clone_shape(const Extents& extents) const {
  ArrayMemory other = packed_;
  other.shape = reversed(extents);
  return std::make_unique<ArrayLayout>(other);
}

void ArrayLayout::copy_box(detail::Binding from, const Extents& from_corner, detail::Binding to,
                           const Extents& to_corner, const Extents& extents) const {
  copy_entries(box_of(memory_of(from), from_corner, extents), box_of(memory_of(to), to_corner, extents));
}

std::optional<detail::Strided> ArrayLayout::strided(detail::Binding operand) const {
  const ArrayMemory placed = memory(operand.packed);
  detail::Strided found{placed.first, reversed(placed.shape), reversed(placed.strides)};
  if (found.strides.empty() || found.strides[0] != placed.entry_bytes ||
      !std::ranges::is_sorted(found.strides))
    return std::nullopt;
  return found;
}

std::byte* ArrayLayout::address_if_packed(detail::Binding operand) const {
  return operand.packed == nullptr && home_ ? packed_home() : operand.packed;
}

void ArrayLayout::copy(detail::Binding from, detail::Binding to) const {
  copy_entries(memory_of(from), memory_of(to));
}

std::string ArrayLayout::encoded_shape() const {
  const Extents sizes = extents();
  return {reinterpret_cast<const char*>(sizes.data()), sizes.size() * sizeof(std::int64_t)};
}

bool ArrayLayout::accepts(std::string_view shape, std::size_t bytes) const {
  return shape == encoded_shape() && bytes == bytes_;
}

ArrayMemory memory_for(nb::handle shape, nb::handle dtype) {
  // Layouts are copied and destroyed without the GIL, so each distinct dtype is kept for good.
  static PyObject* const dtypes = PyDict_New();
  PyObject* lasting = PyDict_SetDefault(dtypes, dtype.ptr(), dtype.ptr());
  if (lasting == nullptr) throw nb::python_error{};
  return {nullptr, extents_from(shape), {}, nb::cast<std::int64_t>(dtype.attr("itemsize")), lasting};
}

ArrayMemory memory_of_array(nb::handle array) {
  ArrayMemory memory = memory_for(nb::object{array.attr("shape")}, nb::object{array.attr("dtype")});
  memory.first =
      static_cast<std::byte*>(PyLong_AsVoidPtr(nb::object{array.attr("ctypes").attr("data")}.ptr()));
  memory.strides = extents_from(nb::object{array.attr("strides")});
  return memory;
}

ArrayMemory memory_of(detail::Binding operand) {
  if (typeid(*operand.layout) == typeid(ArrayLayout))
    return static_cast<const ArrayLayout*>(operand.layout)->memory(operand.packed);
  const detail::Strided tile = operand.layout->strided(operand).value();
  return {tile.first, tile.extents, tile.strides, tile.strides[0], {}};
}

nb::object view_of(detail::Binding operand, bool is_writable) {
  // No guard of a static may be held during an import, which gives up the GIL.
  static PyObject* ndarray = nullptr;
  if (ndarray == nullptr) ndarray = package_function("numpy", "ndarray").release().ptr();
  const ArrayMemory memory = memory_of(operand);
  std::int64_t lowest = 0;
  std::int64_t end = has_no_entries(memory) ? 0 : memory.entry_bytes;
  for (std::size_t axis = 0; end != 0 && axis < memory.shape.size(); ++axis)
    (memory.strides[axis] < 0 ? lowest : end) += (memory.shape[axis] - 1) * memory.strides[axis];
  static char nowhere = 0;
  char* start = end != 0 ? reinterpret_cast<char*>(memory.first + lowest) : &nowhere;
  const nb::object buffer =
      nb::steal(PyMemoryView_FromMemory(start, end - lowest, is_writable ? PyBUF_WRITE : PyBUF_READ));
  return nb::handle{ndarray}(tuple_from(memory.shape), dtype_of(memory, *operand.layout), buffer, -lowest,
                             tuple_from(memory.strides));
}

nb::object gpu_view_of(detail::Binding operand, nb::handle launch) {
  const ArrayMemory memory = memory_of(operand);
  return launch.attr("array")(reinterpret_cast<std::uintptr_t>(memory.first), tuple_from(memory.shape),
                              tuple_from(memory.strides), dtype_of(memory, *operand.layout));
}

}  // namespace orrery::python

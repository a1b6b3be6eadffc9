// GPU arrays on their way to and from other libraries.

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <bit>

#include "bound_runtime.hpp"

namespace orrery::python {
namespace {

/// DLPack's code for a kind of entry, and its bits.
using Entry = std::pair<std::uint8_t, std::uint8_t>;

/// Its views keep the `owner` alive. The steps are in entries.
nb::ndarray<nb::array_api> gpu_tensor(nb::handle owner, std::uintptr_t address,
                                      const std::vector<std::size_t>& shape,
                                      const std::vector<std::int64_t>& steps, Entry entry, int device) {
  return {std::bit_cast<void*>(address),
          shape.size(),
          shape.data(),
          owner,
          steps.data(),
          nb::dlpack::dtype{entry.first, entry.second, 1},
          nb::device::cuda::value,
          device};
}

/// The memory lives as long as this does.
struct Tensor {
  nb::ndarray<> array;
};

nb::tuple take_tensor(const nb::ndarray<>& array) {
  return nb::make_tuple(Tensor{array}, std::bit_cast<std::uintptr_t>(array.data()),
                        std::vector(array.shape_ptr(), array.shape_ptr() + array.ndim()),
                        std::vector(array.stride_ptr(), array.stride_ptr() + array.ndim()),
                        Entry{array.dtype().code, array.dtype().bits});
}

}  // namespace

void bind_dlpack(nb::module_& module) {
  const nb::class_<Tensor> tensor{module, "Tensor"};
  module.def("gpu_tensor", gpu_tensor);
  module.def("take_tensor", take_tensor, nb::arg{}.noconvert());
}

}  // namespace orrery::python

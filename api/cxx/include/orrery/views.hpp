#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define ORRERY_ANYWHERE __host__ __device__
#else
#define ORRERY_ANYWHERE
#endif

namespace orrery {

// What kernels see. A view is a cheap value that points into the memory of the device that runs the kernel,
// and may be passed to a CUDA kernel. `T` is const for an `In` operand.

template <class T>
struct ScalarView {
  T* data = nullptr;

  ORRERY_ANYWHERE T& operator*() const { return *data; }
  ORRERY_ANYWHERE T* operator->() const { return data; }
  ORRERY_ANYWHERE operator ScalarView<const T>() const { return {data}; }
};

template <class T>
struct VectorView {
  T* data = nullptr;
  std::int64_t size = 0;

  ORRERY_ANYWHERE T& operator[](std::int64_t i) const { return data[i]; }
  ORRERY_ANYWHERE T* begin() const { return data; }
  ORRERY_ANYWHERE T* end() const { return data + size; }
  ORRERY_ANYWHERE operator VectorView<const T>() const { return {data, size}; }
};

/// Column-major; `ld` elements lie between the starts of two columns.
template <class T>
struct MatrixView {
  T* data = nullptr;
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t ld = rows;

  ORRERY_ANYWHERE T& operator()(std::int64_t i, std::int64_t j) const { return data[i + j * ld]; }
  ORRERY_ANYWHERE MatrixView block(std::int64_t i, std::int64_t j, std::int64_t height,
                                   std::int64_t width) const {
    return {data + i + j * ld, height, width, ld};
  }
  ORRERY_ANYWHERE operator MatrixView<const T>() const { return {data, rows, cols, ld}; }
};

}  // namespace orrery

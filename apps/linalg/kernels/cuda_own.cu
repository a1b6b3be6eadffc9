#include "kernels/cuda_own.hpp"

#include <climits>
#include <cstring>

#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// Device code cannot call the members of std::complex. This has its layout.
template <class Real>
struct Complex {
  using value_type = Real;

  Complex() = default;
  ORRERY_ANYWHERE Complex(Real real, Real imaginary = 0) : re{real}, im{imaginary} {}
  ORRERY_ANYWHERE Real real() const { return re; }
  ORRERY_ANYWHERE Real imag() const { return im; }
  ORRERY_ANYWHERE bool operator==(Complex b) const { return re == b.re && im == b.im; }
  ORRERY_ANYWHERE Complex operator+(Complex b) const { return {re + b.re, im + b.im}; }
  ORRERY_ANYWHERE Complex operator*(Complex b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }

  Real re;
  Real im;
};

template <class T>
struct OnDevice {
  using type = T;
};
template <class Real>
struct OnDevice<std::complex<Real>> {
  using type = Complex<Real>;
};
template <class T>
struct OnDevice<const T> {
  using type = const typename OnDevice<T>::type;
};
template <class T>
struct OnDevice<T*> {
  using type = typename OnDevice<T>::type*;
};
template <template <class...> class Holder, class... T>
struct OnDevice<Holder<T...>> {
  using type = Holder<typename OnDevice<T>::type...>;
};

/// The same bytes, with `Complex` for each std::complex in the type.
template <class Value>
typename OnDevice<Value>::type on_device(const Value& value) {
  typename OnDevice<Value>::type same;
  static_assert(sizeof same == sizeof value);
  std::memcpy(static_cast<void*>(&same), &value, sizeof same);
  return same;
}

/// The entries of a vector that a thread holds in registers.
constexpr int width = 32;
constexpr int threads = 256;

int blocks_for(std::int64_t count) { return static_cast<int>((count - 1) / threads + 1); }

/// Each thread solves for one vector. Past its last column, the triangle counts as the identity.
template <class T>
__global__ void __launch_bounds__(threads) substitute(const Addresses addresses, Substitution how, T alpha) {
  const T* t = static_cast<const T*>(addresses.of[0][blockIdx.y]) + how.t_first;
  const std::int64_t vector = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  T* b =
      static_cast<T*>(const_cast<void*>(addresses.of[1][blockIdx.y])) + how.x_first + vector * how.x_between;
  const int order = static_cast<int>(how.order);
  const bool is_active = vector < how.vectors;
  // part[k][j] is t(first + j, done + k), or on the diagonal its reciprocal.
  __shared__ T part[width][width];
  const auto entry = [&](int i) { return is_active && i < order ? b[i * how.x_along] : T{0}; };
  const auto load_part = [&](int first, int done) {
    __syncthreads();
    for (int at = static_cast<int>(threadIdx.x); at < width * width; at += threads) {
      const int i = first + at % width;
      const int j = done + at / width;
      const bool is_stored = i < order && (j < i || (j == i && !how.is_unit));
      const T value = is_stored ? t[i * how.t_down + j * how.t_across] : T(i == j);
      part[at / width][at % width] = i == j ? 1 / value : value;
    }
    __syncthreads();
  };

  for (int first = 0; first < order; first += width) {
    T x[width];
#pragma unroll
    for (int j = 0; j < width; ++j) x[j] = alpha * entry(first + j);

    for (int done = 0; done < first; done += width) {
      T solved[width];
#pragma unroll
      for (int k = 0; k < width; ++k) solved[k] = entry(done + k);
      load_part(first, done);
#pragma unroll
      for (int k = 0; k < width; ++k) {
#pragma unroll
        for (int j = 0; j < width; ++j) x[j] -= solved[k] * part[k][j];
      }
    }

    load_part(first, first);
#pragma unroll
    for (int k = 0; k < width; ++k) {
      x[k] *= part[k][k];
#pragma unroll
      for (int j = k + 1; j < width; ++j) x[j] -= x[k] * part[k][j];
      if (is_active && first + k < order) b[(first + k) * how.x_along] = x[k];
    }
  }
}

__global__ void store_table(const Addresses addresses, const void** table) {
  table[blockIdx.x * Addresses::most + threadIdx.x] = addresses.of[blockIdx.x][threadIdx.x];
}

__global__ void compose(MatrixView<std::int64_t> pivots) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (i < pivots.rows) compose_interchanges(pivots, i);
}

template <class Work>
__global__ void compute_entries(const Work work, std::int64_t rows, std::int64_t cols) {
  const std::int64_t i = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  for (std::int64_t j = blockIdx.y; i < rows && j < cols; j += gridDim.y) work.compute(i, j);
}

template <class Work>
void enqueue_entries(cudaStream_t stream, const Work& work, std::int64_t rows, std::int64_t cols) {
  constexpr std::int64_t most_blocks_across = 512;
  const dim3 blocks(blocks_for(rows), cols < most_blocks_across ? cols : most_blocks_across);
  compute_entries<<<blocks, threads, 0, stream>>>(work, rows, cols);
}

template <class T>
struct Runs {
  static constexpr int most = 64;

  __device__ T* find(std::int64_t i, std::int64_t j) const {
    for (int run = 0; run < count; ++run) {
      if (of[run].has(i)) return &of[run](i, j);
    }
    return nullptr;
  }

  int count;
  RowRun<T> of[most];
};

template <class T>
struct RowsInward {
  const std::int64_t* from;
  RowRun<const T> top;
  bool takes_top;
  Runs<T> below;
  MatrixView<T> arriving;

  __device__ void compute(std::int64_t i, std::int64_t j) const {
    const T* source = takes_top && top.has(from[i]) ? &top(from[i], j) : below.find(from[i], j);
    if (source != nullptr) arriving(i, j) = *source;
  }
};

template <class T>
struct RowsOutward {
  const std::int64_t* to;
  RowRun<const T> top;
  Runs<T> below;

  __device__ void compute(std::int64_t i, std::int64_t j) const {
    if (T* target = below.find(to[i], j)) *target = top(i, j);
  }
};

template <class T>
struct Weighing {
  const T* tau;
  MatrixView<T> s;
  MatrixView<T> t;

  __device__ void compute(std::int64_t i, std::int64_t j) const {
    if (i < j) s(i, j) = tau[i] * s(i, j);
    t(i, j) = i == j ? tau[i] : T{0};
  }
};

/// One block. The status word lies in the host's memory, where not every GPU has atomic operations.
template <class T>
__global__ void find_failure(const EntryCheck<T> check, int* status) {
  __shared__ int first;
  if (threadIdx.x == 0) first = INT_MAX;
  __syncthreads();
  for (int i = static_cast<int>(threadIdx.x); i < check.rows(); i += threads) {
    if (check.fails(i)) atomicMin(&first, i + 1);
  }
  __syncthreads();
  if (threadIdx.x == 0 && first != INT_MAX) *status = first;
}

}  // namespace

void enqueue_table(cudaStream_t stream, const Addresses& addresses, const void** table) {
  store_table<<<3, addresses.count, 0, stream>>>(addresses, table);
}

template <class Real>
void enqueue_substitutions(cudaStream_t stream, const Addresses& addresses, const Substitution& how,
                           Real alpha) {
  substitute<<<dim3(blocks_for(how.vectors), addresses.count), threads, 0, stream>>>(addresses, how, alpha);
}

void enqueue_composition(cudaStream_t stream, MatrixView<std::int64_t> pivots) {
  compose<<<blocks_for(pivots.rows), threads, 0, stream>>>(pivots);
}

template <class From, class To>
void enqueue_conversion(cudaStream_t stream, const Conversion<From, To>& conversion) {
  enqueue_entries(stream, on_device(conversion), conversion.y.entries.rows, conversion.y.entries.cols);
}

template <class T>
void OwnCudaKernels<T>::combine(cudaStream_t stream, const Combination<T>& combination) {
  enqueue_entries(stream, on_device(combination), combination.y.entries.rows, combination.y.entries.cols);
}

template <class T>
void OwnCudaKernels<T>::exchange_rows(cudaStream_t stream, const std::int64_t* from, const std::int64_t* to,
                                      RowRun<const T> top, bool takes_top, const RowRun<T>* below, int runs,
                                      MatrixView<T> arriving) {
  using Entry = typename OnDevice<T>::type;
  int done = 0;
  do {
    Runs<Entry> some{};
    for (; some.count < some.most && done < runs; ++done) some.of[some.count++] = on_device(below[done]);
    enqueue_entries(stream, RowsInward<Entry>{from, on_device(top), takes_top, some, on_device(arriving)},
                    arriving.rows, arriving.cols);
    enqueue_entries(stream, RowsOutward<Entry>{to, on_device(top), some}, arriving.rows, arriving.cols);
  } while (done < runs);
}

template <class T>
void OwnCudaKernels<T>::check_entries(cudaStream_t stream, const EntryCheck<T>& check, int* status) {
  find_failure<<<1, threads, 0, stream>>>(on_device(check), status);
}

template <class T>
void OwnCudaKernels<T>::probe_columns(cudaStream_t stream, const ColumnProbe<T>& probe) {
  enqueue_entries(stream, on_device(probe), probe.probes.rows, probe.probes.cols);
}

template <class T>
void OwnCudaKernels<T>::weigh_reflectors(cudaStream_t stream, const T* tau, MatrixView<T> s,
                                         MatrixView<T> t) {
  enqueue_entries(stream, Weighing<typename OnDevice<T>::type>{on_device(tau), on_device(s), on_device(t)},
                  t.rows, t.cols);
}

template void enqueue_substitutions(cudaStream_t, const Addresses&, const Substitution&, float);
template void enqueue_substitutions(cudaStream_t, const Addresses&, const Substitution&, double);
#define ORRERY_INSTANCES(T) template struct OwnCudaKernels<T>;
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#define ORRERY_CONVERSIONS(From, To) \
  template void enqueue_conversion(cudaStream_t, const Conversion<From, To>&);
ORRERY_FOR_EACH_CONVERSION(ORRERY_CONVERSIONS)

}  // namespace orrery::linalg

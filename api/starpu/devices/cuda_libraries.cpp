// The handles of cuBLAS, cuSOLVER and cuSPARSE. The libraries are a gigabyte, so they are loaded only when
// there is a GPU and the program asks.

#include "cuda/runtime.hpp"

#undef STARPU_DONT_INCLUDE_CUDA_HEADERS
#include <fmt/format.h>
#include <starpu_cublas.h>
#include <starpu_cublasLt.h>
#include <starpu_cublas_v2.h>
#include <starpu_cuda.h>
#include <starpu_cusolver.h>
#include <starpu_cusparse.h>

#include <map>
#include <mutex>

#include "devices/cuda_accelerator.hpp"

// CUDA's headers have a global type `half`.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
#include "runtime/instance.hpp"
#pragma GCC diagnostic pop

namespace orrery::starpu {
namespace {

/// The functions that manage one kind of handle. All of them return 0 or an error.
struct Library {
  const char* name;
  int version;
  const char* create;
  const char* destroy;
  const char* set_stream = nullptr;

  template <class... Arguments>
  auto find(const char* function) const {
    return reinterpret_cast<int (*)(Arguments...)>(detail::cuda_symbol(name, version, function));
  }

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const {
    if (const int status = find<Arguments...>(function)(arguments...); status != 0)
      fail(fmt::format("{} failed with status {}", function, status));
  }
};

constexpr Library cublas{"cublas", CUBLAS_VER_MAJOR, "cublasCreate_v2", "cublasDestroy_v2",
                         "cublasSetStream_v2"};
constexpr Library cublas_lt{"cublasLt", CUBLAS_VER_MAJOR, "cublasLtCreate", "cublasLtDestroy"};
constexpr Library cusparse{"cusparse", CUSPARSE_VER_MAJOR, "cusparseCreate", "cusparseDestroy",
                           "cusparseSetStream"};
constexpr Library cusolver_dn{"cusolver", CUSOLVER_VER_MAJOR, "cusolverDnCreate", "cusolverDnDestroy",
                              "cusolverDnSetStream"};
constexpr Library cusolver_sp{"cusolver", CUSOLVER_VER_MAJOR, "cusolverSpCreate", "cusolverSpDestroy",
                              "cusolverSpSetStream"};
constexpr Library cusolver_rf{"cusolver", CUSOLVER_VER_MAJOR, "cusolverRfCreate", "cusolverRfDestroy"};

/// One handle of each library for each stream.
class Handles {
 public:
  ~Handles() {
    while (!made_.empty()) destroy(*made_.begin()->first);
  }

  void* get(const Library& library, int device, cudaStream_t stream) {
    const std::scoped_lock lock{mutex_};
    void*& handle = made_[&library][{device, stream}];
    if (handle != nullptr) return handle;
    devices::with_device(device, [&] {
      library.call(library.create, &handle);
      if (library.set_stream != nullptr) library.call(library.set_stream, handle, stream);
    });
    return handle;
  }

  void destroy(const Library& library) {
    const std::scoped_lock lock{mutex_};
    const auto entry = made_.extract(&library);
    if (!entry) return;
    for (const auto& made : entry.mapped())
      devices::with_device(made.first.first, [&] { library.call(library.destroy, made.second); });
  }

 private:
  std::mutex mutex_;
  std::map<const Library*, std::map<std::pair<int, cudaStream_t>, void*>> made_;
};

/// So that no task pays for it.
void make_handles(const Library& library) noexcept {
  guarded([&] {
    for (const CudaAccelerator* device : accelerators_of<CudaAccelerator>()) {
      for (cudaStream_t stream : device->streams()) part<Handles>().get(library, device->id(), stream);
    }
  });
}

void destroy_handles(const Library& library) noexcept {
  if (Handles* handles = part_if_made<Handles>()) guarded([&] { handles->destroy(library); });
}

template <class Handle>
Handle local_handle(const Library& library) noexcept {
  return guarded([&] {
    const CudaAccelerator* device = CudaAccelerator::local();
    if (device != nullptr)
      return static_cast<Handle>(part<Handles>().get(library, device->id(), device->stream()));
    // Programs ask on their own threads too, as for the size of a workspace.
    const std::vector<CudaAccelerator*> all = accelerators_of<CudaAccelerator>();
    return static_cast<Handle>(all.empty() ? nullptr
                                           : part<Handles>().get(library, all.front()->id(), nullptr));
  });
}

/// cuBLAS's first API has one hidden handle on each device.
void set_legacy_stream(cudaStream_t stream) {
  static const auto set = cublas.find<cudaStream_t>("cublasSetKernelStream");
  if (const int status = set(stream); status != 0) STARPU_CUBLAS_REPORT_ERROR(status);
}

/// Between `starpu_cublas_init` and either shutdown, that handle follows the local stream.
class LegacyCublas {
 public:
  LegacyCublas() = default;
  LegacyCublas(const LegacyCublas&) = delete;
  LegacyCublas& operator=(const LegacyCublas&) = delete;
  ~LegacyCublas() { turn(false); }

  void turn(bool on) const {
    for (CudaAccelerator* device : devices_) {
      if ((device->on_kernel.exchange(on ? set_legacy_stream : nullptr) != nullptr) == on) continue;
      devices::with_device(device->id(), [on] { cublas.call(on ? "cublasInit" : "cublasShutdown"); });
    }
  }

 private:
  std::vector<CudaAccelerator*> devices_ = accelerators_of<CudaAccelerator>();
};

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_cublas_init() {
  make_handles(cublas);
  guarded([] { part<LegacyCublas>().turn(true); });
}

void starpu_cublas_shutdown() {
  destroy_handles(cublas);
  if (const LegacyCublas* legacy = part_if_made<LegacyCublas>()) guarded([&] { legacy->turn(false); });
}

void starpu_cublas_set_stream() {
  if (cudaStream_t stream = starpu_cuda_get_local_stream()) guarded([&] { set_legacy_stream(stream); });
}

cublasHandle_t starpu_cublas_get_local_handle() { return local_handle<cublasHandle_t>(cublas); }

void starpu_cublas_report_error(const char* function, const char* file, int line, int status) {
  fail(fmt::format("cuBLAS failed in {} ({}:{}) with status {}", function, file, line, status));
}

void starpu_cublasLt_init() { make_handles(cublas_lt); }
void starpu_cublasLt_shutdown() { destroy_handles(cublas_lt); }
cublasLtHandle_t starpu_cublasLt_get_local_handle() { return local_handle<cublasLtHandle_t>(cublas_lt); }

void starpu_cusparse_init() { make_handles(cusparse); }
void starpu_cusparse_shutdown() { destroy_handles(cusparse); }
cusparseHandle_t starpu_cusparse_get_local_handle() { return local_handle<cusparseHandle_t>(cusparse); }

// Few programs use the sparse solvers, so their handles are made on first use.
void starpu_cusolver_init() { make_handles(cusolver_dn); }

void starpu_cusolver_shutdown() {
  for (const Library* library : {&cusolver_dn, &cusolver_sp, &cusolver_rf}) destroy_handles(*library);
}

cusolverDnHandle_t starpu_cusolverDn_get_local_handle() {
  return local_handle<cusolverDnHandle_t>(cusolver_dn);
}
cusolverSpHandle_t starpu_cusolverSp_get_local_handle() {
  return local_handle<cusolverSpHandle_t>(cusolver_sp);
}
cusolverRfHandle_t starpu_cusolverRf_get_local_handle() {
  return local_handle<cusolverRfHandle_t>(cusolver_rf);
}

void starpu_cusolver_report_error(const char* function, const char* file, int line, cusolverStatus_t status) {
  fail(fmt::format("cuSOLVER failed in {} ({}:{}) with status {}", function, file, line,
                   static_cast<int>(status)));
}

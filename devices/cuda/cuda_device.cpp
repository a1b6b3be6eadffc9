#include "cuda/cuda_device.hpp"

#include <utility>

#include "node/node.hpp"
#include "timing.hpp"

namespace orrery::devices {
namespace {

template <class T>
std::unique_ptr<T, cudaError_t (*)(void*)> allocate_mapped(std::size_t count) {
  void* block = nullptr;
  check(cudaHostAlloc(&block, count * sizeof(T), cudaHostAllocMapped), "cudaHostAlloc");
  return {static_cast<T*>(block), cudaFreeHost};
}

}  // namespace

using core::Event;

CudaDevice::CudaDevice(int ordinal, int compute_streams, core::Hardware hardware)
    : ordinal_{ordinal},
      hardware_{std::move(hardware)},
      streams_(core::first_compute_stream + compute_streams),
      words_{allocate_mapped<int>(StatusWords::count)},
      statuses_{words_.get()} {
  probe_link();
}

CudaDevice::~CudaDevice() {
  with_device(ordinal_, [this] {
    per_stream_.clear();
    streams_.clear();
    words_.reset();
  });
}

void CudaDevice::probe_link() {
  constexpr std::size_t large = 8 << 20;
  const auto host = allocate_mapped<std::byte>(large);
  void* block = nullptr;
  check(cudaMalloc(&block, large), "cudaMalloc");
  const std::unique_ptr<void, cudaError_t (*)(void*)> device{block, cudaFree};
  const auto time_upload = [&](std::size_t bytes) {
    cudaStream_t uploads = streams_[core::upload_stream].get();
    return shortest_seconds([&] {
      check(cudaMemcpyAsync(block, host.get(), bytes, cudaMemcpyHostToDevice, uploads), "cudaMemcpyAsync");
      check(cudaStreamSynchronize(uploads), "cudaStreamSynchronize");
    });
  };
  hardware_.link_latency = time_upload(8);
  hardware_.link_bytes_per_second = large / time_upload(large);
  hardware_.task_latency = hardware_.link_latency;
}

void CudaDevice::enter() { cudaSetDevice(ordinal_); }

bool CudaDevice::succeeds(const std::function<cudaError_t()>& call) const {
  bool has_succeeded = false;
  with_device(ordinal_, [&] {
    has_succeeded = call() == cudaSuccess;
    if (!has_succeeded) cudaGetLastError();
  });
  return has_succeeded;
}

std::byte* CudaDevice::allocate(std::size_t bytes) {
  void* block = nullptr;
  return succeeds([&] { return cudaMalloc(&block, bytes); }) ? static_cast<std::byte*>(block) : nullptr;
}

void CudaDevice::free(std::byte* block) {
  succeeds([&] { return cudaFree(block); });
}

bool CudaDevice::pin(std::byte* block, std::size_t bytes) {
  return succeeds([&] { return cudaHostRegister(block, bytes, cudaHostRegisterPortable); });
}

void CudaDevice::unpin(std::byte* block) {
  succeeds([&] { return cudaHostUnregister(block); });
}

Event CudaDevice::upload(std::byte* device, const std::byte* host, std::size_t bytes) {
  return copy(core::upload_stream, device, host, bytes, cudaMemcpyHostToDevice);
}

Event CudaDevice::download(std::byte* host, const std::byte* device, std::size_t bytes) {
  return copy(core::download_stream, host, device, bytes, cudaMemcpyDeviceToHost);
}

bool CudaDevice::reaches(const core::Device& source) const {
  const auto* other = dynamic_cast<const CudaDevice*>(&source);
  int reachable = 0;
  if (other != nullptr) cudaDeviceCanAccessPeer(&reachable, ordinal_, other->ordinal_);
  return reachable != 0;
}

Event CudaDevice::copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                            std::size_t bytes) {
  const OnDevice on{ordinal_};
  // Without this the copy still works, through the host. It fails harmlessly from the second time on.
  cudaDeviceEnablePeerAccess(static_cast<const CudaDevice&>(source).ordinal_, 0);
  cudaGetLastError();
  return copy(core::upload_stream, device, from, bytes, cudaMemcpyDefault);
}

Event CudaDevice::copy(int stream, void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) {
  const OnDevice on{ordinal_};
  CudaStream& own = streams_[stream];
  return {stream, own.enqueue([&] {
            check(cudaMemcpyAsync(to, from, bytes, direction, own.get()), "cudaMemcpyAsync");
          })};
}

core::Launch CudaDevice::launch(int stream, std::span<const Event> after, const core::Node& task,
                                const Worker& worker, std::span<const detail::Binding> operands) {
  const OnDevice on{ordinal_};
  CudaStream& own = streams_[stream];
  launching_ = stream;
  is_synchronous_ = false;
  const std::uint64_t ticket = own.enqueue([&] {
    for (const Event event : after) own.wait_for(streams_[event.stream], event.ticket);
    task.kernel->run(task.call(worker, static_cast<CudaContext*>(this), operands.data()));
    check(cudaGetLastError(), "a kernel launch");
  });
  return {{stream, ticket}, statuses_.close({stream, ticket}) || own.has_fault(ticket), is_synchronous_};
}

void CudaDevice::synchronize() {
  is_synchronous_ = true;
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
}

bool CudaDevice::happened(Event event) { return streams_[event.stream].happened(event.ticket); }

std::exception_ptr CudaDevice::fault(Event event) {
  return statuses_.settle(event, streams_[event.stream].take_fault(event.ticket));
}

int* CudaDevice::status_word(std::function<void(int)> explain) { return statuses_.lend(std::move(explain)); }

void* CudaDevice::find_or_make(std::type_index type, Maker make) {
  auto& objects = per_stream_[type];
  while (std::ssize(objects) < compute_streams()) {
    objects.push_back(make(compute_stream(static_cast<int>(objects.size()))));
  }
  return objects[launching_ - core::first_compute_stream].get();
}

}  // namespace orrery::devices

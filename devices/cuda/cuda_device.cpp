#include "cuda/cuda_device.hpp"

#include <utility>

#include "cuda/graph.hpp"
#include "kernel_calls.hpp"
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
    boxes_.reset();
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

bool CudaDevice::takes_over(const std::byte* block) {
  cudaPointerAttributes found{};
  const bool is_here = succeeds([&] { return cudaPointerGetAttributes(&found, block); }) &&
                       found.device == ordinal_ &&
                       (found.type == cudaMemoryTypeDevice || found.type == cudaMemoryTypeManaged);
  const auto wait_for_all = [] {
    cudaError_t result = cudaSuccess;
    // The pipeline may be capturing a graph just now.
    while ((result = cudaDeviceSynchronize()) == cudaErrorStreamCaptureUnsupported) cudaGetLastError();
    return result;
  };
  return is_here && succeeds(wait_for_all);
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
  if (other == nullptr) return false;
  int reachable = other->ordinal_ == ordinal_ ? 1 : 0;
  if (reachable == 0) cudaDeviceCanAccessPeer(&reachable, ordinal_, other->ordinal_);
  return reachable != 0;
}

int CudaDevice::distance_to(const core::Device& source) const {
  int rank = 0;
  if (const int other = static_cast<const CudaDevice&>(source).ordinal_; other != ordinal_)
    cudaDeviceGetP2PAttribute(&rank, cudaDevP2PAttrPerformanceRank, other, ordinal_);
  return rank;
}

/// Without this a copy still works, through the host. It fails harmlessly if the program has done it.
void CudaDevice::enable_access(const core::Device& peer) {
  const int other = static_cast<const CudaDevice&>(peer).ordinal_;
  if (!accessible_.insert(other).second) return;
  cudaDeviceEnablePeerAccess(other, 0);
  cudaGetLastError();
}

Event CudaDevice::copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                            std::size_t bytes) {
  const OnDevice on{ordinal_};
  enable_access(source);
  return copy(core::upload_stream, device, from, bytes, cudaMemcpyDefault);
}

Event CudaDevice::copy(int stream, void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction) {
  const OnDevice on{ordinal_};
  CudaStream& own = streams_[stream];
  const std::uint64_t ticket =
      own.enqueue([&] { check(cudaMemcpyAsync(to, from, bytes, direction, own.get()), "cudaMemcpyAsync"); });
  own.mark();
  return {stream, ticket};
}

Event CudaDevice::enqueue(int stream, std::span<const Event> after, const auto& work) {
  if (is_capturing_) {
    work();
    return {};
  }
  CudaStream& own = streams_[stream];
  return {stream, own.enqueue([&] {
            for (const Event event : after) own.wait_for(streams_[event.stream], event.ticket);
            work();
          })};
}

Event CudaDevice::copy_strided(int stream, std::span<const Event> after,
                               std::span<const core::StridedCopy> copies) {
  const OnDevice on{ordinal_};
  enter();  // The driver's calls need the context, which the runtime would bind only when it needs it.
  for (const core::StridedCopy& one : copies) {
    if (one.peer != nullptr) enable_access(*one.peer);
  }
  return enqueue(stream, after, [&] { boxes_->enqueue(streams_[stream].get(), copies); });
}

core::Launch CudaDevice::launch(int stream, std::span<const Event> after, core::Tasks tasks,
                                const Worker& worker, std::span<const detail::Binding> operands) {
  const OnDevice on{ordinal_};
  launching_ = stream;
  is_synchronous_ = false;
  const Event event = enqueue(stream, after, [&] {
    call_kernel(tasks, worker, static_cast<CudaContext*>(this), operands.data());
    check(cudaGetLastError(), "a kernel launch");
  });
  return {event, statuses_.close(event) || streams_[stream].has_fault(event.ticket), is_synchronous_};
}

std::shared_ptr<core::DeviceGraph> CudaDevice::capture(int stream, const std::function<void()>& enqueue_all) {
  const OnDevice on{ordinal_};
  is_capturing_ = true;
  auto graph = CudaGraph::capture(streams_[stream].get(), enqueue_all);
  is_capturing_ = false;
  return graph;
}

Event CudaDevice::launch_graph(int stream, std::span<const Event> after,
                               const std::shared_ptr<core::DeviceGraph>& graph) {
  const OnDevice on{ordinal_};
  return enqueue(stream, after,
                 [&] { static_cast<const CudaGraph&>(*graph).launch(streams_[stream].get()); });
}

void CudaDevice::synchronize() {
  if (is_capturing_) throw Error{"a graph cannot wait on the host"};
  is_synchronous_ = true;
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
}

void CudaDevice::mark(int stream) {
  const OnDevice on{ordinal_};
  streams_[stream].mark();
}

bool CudaDevice::happened(Event event) {
  if (!streams_[event.stream].is_marked(event.ticket)) mark(event.stream);
  return streams_[event.stream].happened(event.ticket);
}

std::exception_ptr CudaDevice::fault(Event event) {
  return statuses_.settle(event, streams_[event.stream].take_fault(event.ticket));
}

int* CudaDevice::status_word(std::function<void(int)> explain) {
  if (is_capturing_) throw Error{"a graph cannot fail one of its tasks"};
  return statuses_.lend(std::move(explain));
}

void* CudaDevice::find_or_make(std::type_index type, Maker make) {
  auto& objects = per_stream_[type];
  while (std::ssize(objects) < compute_streams()) {
    objects.push_back(make(compute_stream(static_cast<int>(objects.size()))));
  }
  return objects[launching_ - core::first_compute_stream].get();
}

}  // namespace orrery::devices

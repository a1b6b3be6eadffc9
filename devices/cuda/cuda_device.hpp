#pragma once

#include <deque>
#include <map>
#include <memory>
#include <set>
#include <typeindex>
#include <vector>

#include <orrery/cuda_context.hpp>

#include "cuda/box_copier.hpp"
#include "cuda/stream.hpp"
#include "device/device.hpp"
#include "status_words.hpp"

namespace orrery::devices {

/// A GPU through the CUDA runtime. It is also the context of the kernel that it is launching.
class CudaDevice final : public core::Device, CudaContext {
 public:
  /// The device must be current. The link's rates in `hardware` are measured here.
  CudaDevice(int ordinal, int compute_streams, core::Hardware hardware);
  ~CudaDevice() override;

  const core::Hardware& hardware() const override { return hardware_; }
  int compute_streams() const override {
    return static_cast<int>(streams_.size()) - core::first_compute_stream;
  }

  int ordinal() const { return ordinal_; }
  cudaStream_t compute_stream(int number) const {
    return streams_[core::first_compute_stream + number].get();
  }

  void enter() override;
  bool takes_over(const std::byte* block) override;
  std::byte* allocate(std::size_t bytes) override;
  void free(std::byte* block) override;
  bool pin(std::byte* block, std::size_t bytes) override;
  void unpin(std::byte* block) override;

  core::Event upload(std::byte* device, const std::byte* host, std::size_t bytes) override;
  core::Event download(std::byte* host, const std::byte* device, std::size_t bytes) override;
  bool reaches(const core::Device& source) const override;
  int distance_to(const core::Device& source) const override;
  core::Event copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                        std::size_t bytes) override;
  core::Launch launch(int stream, std::span<const core::Event> after, core::Tasks tasks, const Worker& worker,
                      std::span<const detail::Binding> operands) override;
  core::Event copy_strided(int stream, std::span<const core::Event> after,
                           std::span<const core::StridedCopy> copies) override;

  bool copies_strided() const override { return BoxCopier::has_kernel(); }

  bool has_graphs() const override { return copies_strided(); }
  std::shared_ptr<core::DeviceGraph> capture(int stream, const std::function<void()>& enqueue_all) override;
  core::Event launch_graph(int stream, std::span<const core::Event> after,
                           const std::shared_ptr<core::DeviceGraph>& graph) override;

  void mark(int stream) override;
  bool happened(core::Event event) override;
  std::exception_ptr fault(core::Event event) override;

 private:
  CUstream_st* stream() const override { return streams_[launching_].get(); }
  void synchronize() override;
  int* status_word(std::function<void(int)> explain) override;
  void* find_or_make(std::type_index type, Maker make) override;

  core::Event copy(int stream, void* to, const void* from, std::size_t bytes, cudaMemcpyKind direction);
  /// Makes an operation of `work`, which starts after the events. During a capture it only calls `work`.
  core::Event enqueue(int stream, std::span<const core::Event> after, const auto& work);
  void enable_access(const core::Device& peer);
  void probe_link();
  /// Makes the call on this device, for any thread, and leaves no error behind.
  bool succeeds(const std::function<cudaError_t()>& call) const;

  int ordinal_;
  /// The ordinals of those whose memory it may use, its own among them.
  std::set<int> accessible_{ordinal_};
  core::Hardware hardware_;
  std::deque<CudaStream> streams_;
  std::map<std::type_index, std::vector<std::shared_ptr<void>>> per_stream_;
  std::unique_ptr<BoxCopier> boxes_ = std::make_unique<BoxCopier>();

  int launching_ = 0;
  bool is_synchronous_ = false;
  bool is_capturing_ = false;
  /// The words are host memory that the GPU writes directly: a copy would queue behind whole tiles.
  std::unique_ptr<int, cudaError_t (*)(void*)> words_{nullptr, cudaFreeHost};
  StatusWords statuses_;
};

}  // namespace orrery::devices

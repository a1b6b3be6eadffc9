#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <typeindex>

#include <orrery/opencl_context.hpp>

#include "device/device.hpp"
#include "opencl/buffers.hpp"
#include "opencl/programs.hpp"
#include "opencl/queue.hpp"
#include "status_words.hpp"

namespace orrery::devices::opencl {

/// A device through the OpenCL 1.2 API. It is also the context of the kernel that it is launching.
class OpenClDevice final : public core::Device, OpenClContext {
 public:
  /// Devices that are given the same context reach each other.
  OpenClDevice(std::shared_ptr<_cl_context> context, cl_device_id device, int compute_queues,
               core::Hardware hardware);

  const core::Hardware& hardware() const override { return hardware_; }
  int compute_streams() const override {
    return static_cast<int>(queues_.size()) - core::first_compute_stream;
  }

  cl_context context() const { return context_.get(); }
  cl_device_id id() const { return id_; }
  cl_command_queue compute_queue(int number) const {
    return queues_[core::first_compute_stream + number].get();
  }
  Buffers& buffers() { return buffers_; }

  std::byte* allocate(std::size_t bytes) override { return buffers_.allocate(bytes); }
  void free(std::byte* block) override { buffers_.free(block); }
  /// OpenCL cannot pin memory that it has not allocated.
  bool pin(std::byte* /*block*/, std::size_t /*bytes*/) override { return false; }
  void unpin(std::byte* /*block*/) override {}

  core::Event upload(std::byte* device, const std::byte* host, std::size_t bytes) override;
  core::Event download(std::byte* host, const std::byte* device, std::size_t bytes) override;
  bool reaches(const core::Device& source) const override;
  core::Event copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                        std::size_t bytes) override;
  core::Launch launch(int stream, std::span<const core::Event> after, core::Tasks tasks, const Worker& worker,
                      std::span<const detail::Binding> operands) override;
  core::Event copy_strided(int stream, std::span<const core::Event> after,
                           std::span<const core::StridedCopy> copies) override;

  bool happened(core::Event event) override { return queues_[event.stream].happened(event.ticket); }
  std::exception_ptr fault(core::Event event) override;

 private:
  cl_command_queue queue() const override { return queues_[launching_].get(); }
  void synchronize() override;
  OpenClLocation locate(const void* pointer) const override;
  int* status_word(std::function<void(int)> explain) override;
  const detail::BuiltKernel& build(std::string_view source, std::string_view name,
                                   std::string_view options) override;
  void enqueue(const detail::BuiltKernel& built, const OpenClRange& global, const OpenClRange* local,
               Arguments arguments) override;
  std::shared_ptr<void>& slot_for(std::type_index type) override { return per_device_[type]; }

  /// Another device's thread may call this one.
  OpenClLocation location_of(const void* address) const;
  void write(Queue& queue, void* device, const void* host, std::size_t bytes);
  void copy_within(const core::StridedCopy& copy);
  void copy_across(const core::StridedCopy& copy);
  void read(Queue& queue, void* host, const void* device, std::size_t bytes);

  std::shared_ptr<_cl_context> context_;
  cl_device_id id_;
  core::Hardware hardware_;
  Buffers buffers_;
  Programs programs_;
  std::map<std::type_index, std::shared_ptr<void>> per_device_;

  std::array<int, StatusWords::count> words_{};
  StatusWords statuses_{words_.data()};
  /// What kernels write in place of each of `words_`: a buffer each, since queues may not write one at once.
  std::map<int*, std::byte*> device_words_;

  int launching_ = 0;
  bool is_synchronous_ = false;
  std::span<const detail::Binding> operands_;
  /// Last, so that their work ends before anything that it uses is destroyed.
  std::deque<Queue> queues_;
};

}  // namespace orrery::devices::opencl

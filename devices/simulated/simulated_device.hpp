#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "device/device.hpp"
#include "progress/clock.hpp"

namespace orrery::devices {

struct SimulatedSpec {
  core::Hardware hardware{.worker = {.kind = DeviceKind::simulated, .model = "simulated", .memory = 1 << 30},
                          .flops_per_second = 1e12,
                          .memory_bytes_per_second = 5e11,
                          .task_latency = 5e-6,
                          .link_bytes_per_second = 25e9,
                          .link_latency = 5e-6};
  int compute_streams = 3;
  /// Devices with the same number, if it is not 0, copy to each other directly.
  int fabric = 0;
  /// The distance between two of them is the difference of their slots.
  int slot = 0;
  /// Each operation takes its nominal time, stretched by a random factor from 1 to 1 + `jitter`.
  double jitter = 0;
  std::uint64_t seed = 0;
  /// If given, a kernel's nominal time with the device to itself, in place of its flops over the rate.
  std::function<double(const core::Node&)> pace;
  /// For a prediction: operations take their time, but have no effect, and blocks take no memory.
  bool is_hollow = false;
  /// Every copy on this stream ends in a fault.
  std::optional<int> broken_stream;
  /// As a GPU does for kernels that ask for a status word.
  bool refuses_captures = false;
};

/// An accelerator with memory of its own, which runs the codelets' CPU kernels. An operation takes effect at
/// the moment it ends, which depends only on its stream and its declared events, and fresh memory holds NaNs.
/// So a missing wait or copy gives a wrong answer.
class SimulatedDevice : public core::Device {
 public:
  SimulatedDevice(const SimulatedSpec& spec, std::shared_ptr<core::Clock> clock);

  const core::Hardware& hardware() const override { return spec_.hardware; }
  int compute_streams() const override { return spec_.compute_streams; }

  /// Its memory is the host's, so any block will do.
  bool takes_over(const std::byte* /*block*/) override { return !spec_.is_hollow; }
  std::byte* allocate(std::size_t bytes) override;
  void free(std::byte* block) override;
  bool pin(std::byte* /*block*/, std::size_t /*bytes*/) override { return true; }
  void unpin(std::byte* /*block*/) override {}

  core::Event upload(std::byte* device, const std::byte* host, std::size_t bytes) override;
  core::Event download(std::byte* host, const std::byte* device, std::size_t bytes) override;
  bool reaches(const core::Device& source) const override;
  int distance_to(const core::Device& source) const override;
  core::Event copy_from(std::byte* device, const core::Device& source, const std::byte* from,
                        std::size_t bytes) override;
  core::Launch launch(int stream, std::span<const core::Event> after, core::Tasks tasks, const Worker& worker,
                      std::span<const detail::Binding> operands) override;
  /// The copies take effect from the last to the first.
  core::Event copy_strided(int stream, std::span<const core::Event> after,
                           std::span<const core::StridedCopy> copies) override;

  bool has_graphs() const override { return !spec_.is_hollow; }
  std::shared_ptr<core::DeviceGraph> capture(int stream, const std::function<void()>& enqueue_all) override;
  core::Event launch_graph(int stream, std::span<const core::Event> after,
                           const std::shared_ptr<core::DeviceGraph>& graph) override;

  bool happened(core::Event event) override;
  std::exception_ptr fault(core::Event event) override;

 private:
  struct Stream {
    std::uint64_t enqueued = 0;
    double free_at = 0;
    std::map<std::uint64_t, double> ends;  ///< Of the operations that have not happened, by ticket.
    std::map<std::uint64_t, std::exception_ptr> faults;
  };
  struct Operation {
    core::Event event;
    std::function<void()> effect;
  };

  struct Graph final : core::DeviceGraph {
    double seconds = 0;
    std::vector<std::function<void()>> effects;
  };
  struct Block {
    std::vector<std::byte> storage;
    std::size_t bytes;
  };

  core::Event copy(int stream, std::byte* to, const std::byte* from, std::size_t bytes);
  core::Event enqueue(int stream, std::span<const core::Event> after, double seconds,
                      std::function<void()> effect);

  SimulatedSpec spec_;
  std::shared_ptr<core::Clock> clock_;
  std::mt19937_64 random_;
  std::vector<Stream> streams_;
  std::multimap<double, Operation> by_end_;
  std::map<std::byte*, Block> blocks_;
  std::size_t allocated_ = 0;
  std::shared_ptr<Graph> capturing_;
};

}  // namespace orrery::devices

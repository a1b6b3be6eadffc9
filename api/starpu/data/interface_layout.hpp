#pragma once

#include <starpu_data_interfaces.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>
#include <vector>

#include <orrery/layout.hpp>

#include "devices/detour.hpp"

namespace orrery::starpu {

/// Data that a StarPU interface describes, as the engine sees it. It keeps the interface of each memory node
/// pointed at the data's place there.
class InterfaceLayout : public detail::Layout {
 public:
  /// Where the data lies on the host.
  enum class Home : std::uint8_t {
    none,       ///< In the engine's own block, which may be spilled.
    callers,    ///< In the memory that was registered, or within the parent's.
    allocated,  ///< Wherever the interface's allocator puts it, once it is needed.
    lent,       ///< In a buffer that the program gave later, without contents.
  };

  starpu_data_interface_ops& ops() const { return *ops_; }
  bool is_built_in() const { return is_built_in_; }
  Home home() const { return home_; }
  void lend_home() { home_ = Home::lent; }
  bool is_allocated_on_host() const;

  void* interface_on(unsigned node) const;
  /// A copy of the host's interface.
  std::vector<std::max_align_t> description() const;
  /// On the accelerator's worker: the interface for a replica there.
  void* bind_on_device(unsigned node, std::byte* block);
  /// That node's interface describes a buffer of the program's, so replicas get another.
  void reserve_interface(unsigned node) { reserved_node_ = node; }

  std::size_t bytes() const override { return bytes_; }
  std::size_t declared_bytes() const override { return bytes_; }
  bool starts_written() const override { return bytes_ == 0 && is_built_in_; }
  bool borrowed() const override { return home_ != Home::none; }
  bool owns_home() const override { return home_ == Home::allocated || home_ == Home::lent; }
  std::byte* packed_home() const override;
  void pack_home(std::byte* packed) const override;
  void unpack_home(const std::byte* packed) const override;
  void provide_home() override;
  void release_home() override;
  void on_host_block(std::byte* block) override;

  // Filters cut the data, and the engine does not.
  std::span<std::byte> variable_shape() override { return {}; }
  detail::Extents extents() const override { return {}; }
  std::unique_ptr<Layout> twin(const detail::Extents& /*extents*/) const override { return twin(); }
  void copy_box(detail::Binding, const detail::Extents&, detail::Binding, const detail::Extents&,
                const detail::Extents&) const override {}
  using Layout::twin;

 protected:
  InterfaceLayout(starpu_data_interface_ops& ops, bool is_in_callers_memory);

  /// The interface's methods take the whole handle, so it must exist for these two.
  void open(starpu_data_handle_t handle, int home_node, void* description);
  void close(starpu_data_handle_t handle);

 private:
  std::size_t measure() const;
  void bind(void* description, unsigned node, std::byte* block) const;
  void unbind(void* description, unsigned node) const;
  /// Returns false unless the interface needs one, and it was possible.
  bool take_detour(Detour::Way way, std::byte* packed) const;
  void* slot(std::size_t number) const { return &interfaces_[number * stride_]; }
  void* replica_interface(unsigned node) const {
    return slot(node == reserved_node_ ? STARPU_MAXNODES : node);
  }

  starpu_data_interface_ops* ops_;
  bool is_built_in_;
  Home home_;
  std::size_t stride_;
  /// One for each node, and a spare for the reserved node's replica.
  mutable std::vector<std::max_align_t> interfaces_;
  std::size_t bytes_ = 0;
  std::optional<unsigned> reserved_node_;
  /// For a program's own interface: the block that each node's is bound to, or null.
  std::vector<std::byte*> bound_;
  /// Guards the host's interface while it may change.
  mutable std::mutex mutex_;
  std::atomic<bool> has_allocated_{false};
};

/// By the interface's own methods. Throws UsageError if it has none for these nodes.
void copy_between(const starpu_data_interface_ops& ops, void* from, unsigned from_node, void* to,
                  unsigned to_node);

}  // namespace orrery::starpu

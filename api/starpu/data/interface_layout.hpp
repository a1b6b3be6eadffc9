#pragma once

#include <starpu_data_interfaces.h>

#include <atomic>
#include <cstddef>
#include <cstring>
#include <mutex>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include <orrery/layout.hpp>

#include "data/kept_fields.hpp"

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

  /// A copy of an interface.
  using Description = std::vector<std::max_align_t>;

  starpu_data_interface_ops& ops() const { return *ops_; }
  bool is_built_in() const { return is_built_in_; }
  Home home() const { return home_; }
  void lend_home() {
    home_ = Home::lent;
    kept_fields_ = {};  // The program is about to describe its buffer, and those changes are no kernel's.
  }
  bool is_allocated_on_host() const;

  void* interface_on(unsigned node) const;
  /// A copy of the host's interface.
  Description description() const;
  /// On the accelerator's worker: the interface for a replica there.
  void* bind_on_device(unsigned node, std::byte* block);
  /// Likewise, after a kernel that writes the replica: gives the host's interface the fields that it changed.
  void adopt_changes(unsigned node);
  /// That node's interface describes a buffer of the program's, so replicas get another.
  void reserve_interface(unsigned node) { reserved_node_ = node; }

  std::size_t bytes() const override { return bytes_; }
  std::size_t declared_bytes() const override { return bytes_; }
  bool starts_written() const override { return bytes_ == 0 && is_built_in_; }
  bool borrowed() const override { return home_ != Home::none; }
  bool owns_home() const override { return home_ == Home::allocated || home_ == Home::lent; }
  std::byte* packed_home() const override;
  std::byte* packed_home_for_copy(bool writes_home) override;
  void pack_home(std::byte* packed) const override;
  void unpack_home(const std::byte* packed) const override;
  void provide_home() override;
  void release_home() override;
  void on_host_block(std::byte* block) override;

  // Filters cut the data, and the engine does not.
  std::span<std::byte> variable_shape() override { return {}; }
  detail::Extents extents() const override { return {}; }
  std::unique_ptr<Layout> clone_shape(const detail::Extents& /*extents*/) const override {
    return clone_shape();
  }
  void copy_box(detail::Binding, const detail::Extents&, detail::Binding, const detail::Extents&,
                const detail::Extents&) const override {}
  using Layout::clone_shape;

 protected:
  InterfaceLayout(starpu_data_interface_ops& ops, bool is_in_callers_memory);

  /// The interface's methods take the whole handle, so it must exist for these two.
  void open(starpu_data_handle_t handle, int home_node, void* description);
  void close(starpu_data_handle_t handle);

 private:
  /// How the allocator lays out a block.
  struct Measures {
    std::size_t bytes = 0;
    std::vector<std::size_t> offsets;
    /// The interface once it has been allocated and freed.
    Description unbound;
    KeptFields kept_fields;
  };
  struct Replica {
    /// For a program's own interface: the block that it is bound to, and the host's as it then was.
    std::byte* block = nullptr;
    Description of_host;
    /// As the last kernel was given it.
    Description as_bound;
  };

  Measures measure(Description trial, bool asks_copy_method = false) const;
  /// Whether the engine copies the host's bytes as they lie, so that all nodes have the host's strides.
  bool keeps_strides() const;
  /// As `bind`, for a block that may already hold the elements.
  void point_at(void* description, unsigned node, std::byte* block) const;
  void bind(void* description, unsigned node, std::byte* block) const;
  void unbind(void* description, unsigned node) const;
  /// Under the mutex: allocates or frees through the host's interface, which keeps the fields that kernels
  /// have set.
  void change_on_host(bool allocates, const auto& change);
  /// For an interface that can copy only between the host and a device: its data goes between the home and
  /// the packed form by way of a bounce buffer on the calling worker's accelerator. Returns false for any
  /// other interface, or if the caller drives no accelerator, or the interface has no method for it.
  bool copy_through_device(std::byte* packed, bool writes_home) const;
  std::span<std::byte> fields(const void* description) const {
    return {static_cast<std::byte*>(const_cast<void*>(description)), ops_->interface_size};
  }
  bool is_same(const void* one, const void* other) const {
    return std::memcmp(one, other, ops_->interface_size) == 0;
  }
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
  /// It has data, but its allocator takes none from the engine's block.
  bool allocates_elsewhere_ = false;
  /// Its copy method has been seen to move the bytes by itself, so a rehearsal is a real copy.
  std::atomic<bool> copies_by_itself_{false};
  /// For a built-in interface: `Measures::unbound` at registration.
  Description registered_;
  KeptFields kept_fields_;
  /// By node; empty if there is no accelerator.
  std::vector<Replica> replicas_;
  /// Guards the host's interface while it may change.
  mutable std::mutex mutex_;
  std::atomic<bool> has_allocated_{false};
};

/// Throws UsageError.
[[noreturn]] void refuse(const starpu_data_interface_ops& ops, std::string_view why);

/// By the interface's own methods. Throws UsageError if it has none for these nodes.
void copy_between(const starpu_data_interface_ops& ops, void* from, unsigned from_node, void* to,
                  unsigned to_node);

}  // namespace orrery::starpu

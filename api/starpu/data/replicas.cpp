// The interfaces that describe the engine's blocks. An interface is opaque, so a change of its fields passes
// from one node to another as the bytes that differ.

#include "data/replicas.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "devices/hooks.hpp"

namespace orrery::starpu {
namespace {

using Bytes = std::span<std::byte>;

/// Writes into `other` the bytes that differ between `before` and `after`.
void carry_changes(Bytes before, Bytes after, Bytes other) {
  for (std::size_t at = 0; at < other.size(); ++at) {
    if (before[at] != after[at]) other[at] = after[at];
  }
}

/// Whether a field has changed that `other` did not share, such as a pointer.
bool changes_own_field(Bytes before, Bytes after, Bytes other) {
  constexpr std::size_t word = sizeof(std::uint32_t);
  for (std::size_t at = 0; at < other.size(); at += word) {
    const auto differs = [&](Bytes one) {
      return std::memcmp(&before[at], &one[at], std::min(word, other.size() - at)) != 0;
    };
    if (differs(after) && differs(other)) return true;
  }
  return false;
}

}  // namespace

bool InterfaceLayout::keeps_strides() const {
  return is_built_in_ && (home_ == Home::none || datum()->host != nullptr);
}

void InterfaceLayout::point_at(void* description, unsigned node, std::byte* block) const {
  if (!keeps_strides()) return bind(description, node, block);
  Description bound = registered_;
  bind(bound.data(), node, block);
  unbind(description, node);
  carry_changes(fields(registered_.data()), fields(description), fields(bound.data()));
  std::memcpy(description, bound.data(), ops_->interface_size);
}

void* InterfaceLayout::bind_on_device(unsigned node, std::byte* block) {
  if (allocates_elsewhere_)
    refuse(*ops_,
           "cannot be used on an accelerator: its allocate_data_on_node must call starpu_malloc_on_node");
  void* target = replica_interface(node);
  Replica& replica = replicas_[node];
  Description host = description();
  if (is_built_in_) {
    point_at(host.data(), node, block);
    // The program may be reading the interface, if it has acquired the data there.
    if (!is_same(target, host.data())) std::memcpy(target, host.data(), ops_->interface_size);
  } else if (replica.block != block || !buffers_are_addresses(node) ||
             !is_same(host.data(), replica.of_host.data())) {
    if (std::exchange(replica.block, nullptr) != nullptr) {
      unbind(target, node);
    } else if (node == reserved_node_) {
      std::memcpy(target, slot(node), ops_->interface_size);
    }
    carry_changes(fields(replica.of_host.data()), fields(host.data()), fields(target));
    replica.of_host = std::move(host);
    bind(target, node, block);
    kept_fields_.restore(fields(replica.of_host.data()), fields(target), true);
    replica.block = block;
  }
  replica.as_bound.resize(stride_);
  std::memcpy(replica.as_bound.data(), target, ops_->interface_size);
  return target;
}

void InterfaceLayout::adopt_changes(unsigned node) {
  Replica& replica = replicas_[node];
  void* changed = replica_interface(node);
  if (replica.as_bound.empty() || is_same(changed, replica.as_bound.data())) return;
  const Bytes before = fields(replica.as_bound.data());
  const Description former = description();
  Description host = former;
  if (changes_own_field(before, fields(changed), fields(host.data())))
    refuse(*ops_, "had a pointer or a stride changed on an accelerator, which cannot be carried to the host");
  carry_changes(before, fields(changed), fields(host.data()));

  if (!keeps_strides()) {
    // The block will be read as the allocator lays out the new shape.
    const Measures now = measure(host);
    bool is_in_place = now.bytes <= bytes_ && now.offsets == measure(former).offsets;
    if (is_built_in_) {
      std::memcpy(host.data(), changed, ops_->interface_size);
      unbind(host.data(), STARPU_MAIN_RAM);
      is_in_place = is_in_place && is_same(host.data(), now.unbound.data());
    }
    if (!is_in_place)
      refuse(*ops_, "had its shape changed on an accelerator in a way that moves its elements");
  }
  if (!is_built_in_) carry_changes(before, fields(changed), fields(replica.of_host.data()));
  const std::scoped_lock lock{mutex_};
  carry_changes(before, fields(changed), fields(slot(STARPU_MAIN_RAM)));
  replica.as_bound.clear();
}

void adopt_changes_of_kernel(std::span<const core::Operand> operands, unsigned node) {
  for (const core::Operand& operand : operands) {
    if (operand.writes() && !operand.stays_on_host) handle_of(*operand.datum)->adopt_changes(node);
  }
}

}  // namespace orrery::starpu

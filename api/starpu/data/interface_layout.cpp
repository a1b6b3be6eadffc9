#include "data/interface_layout.hpp"

#include <fmt/format.h>
#include <starpu_stdlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

#include <orrery/error.hpp>

#include "data/arena.hpp"
#include "data/datum.hpp"
#include "data/nodes.hpp"
#include "devices/accelerator.hpp"
#include "interfaces/kinds.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

bool is_of_the_library(const starpu_data_interface_ops& ops) {
  static constexpr std::array all{
      &starpu_interface_vector_ops, &starpu_interface_matrix_ops,     &starpu_interface_variable_ops,
      &starpu_interface_block_ops,  &starpu_interface_tensor_ops,     &starpu_interface_ndim_ops,
      &starpu_interface_void_ops,   &starpu_interface_csr_ops,        &starpu_interface_bcsr_ops,
      &starpu_interface_coo_ops,    &starpu_interface_multiformat_ops};
  return std::ranges::find(all, &ops) != all.end();
}

/// Whether the data is only what `allocate_data_on_node` asks for, so that the engine's block can hold it.
bool has_fixed_pieces(const starpu_data_interface_ops& ops) {
  return ops.dontcache == 0 && ops.allocate_data_on_node != nullptr && ops.copy_methods != nullptr &&
         ops.copy_methods->any_to_any != nullptr;
}

bool host_has_limit() { return starpu_memory_get_total(STARPU_MAIN_RAM) >= 0; }

void allocate(const starpu_data_interface_ops& ops, void* description, unsigned node) {
  if (ops.allocate_data_on_node == nullptr) refuse(ops, "has no allocate_data_on_node");
  if (ops.allocate_data_on_node(description, node) < 0) refuse(ops, "could not allocate its data");
}

using Bytes = std::span<std::byte>;

/// Writes into `other` the bytes that differ between `before` and `after`. An interface is opaque, so that is
/// how a change of its fields passes from one node to another.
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

void refuse(const starpu_data_interface_ops& ops, std::string_view why) {
  throw UsageError{fmt::format("the data interface '{}' {}", ops.name != nullptr ? ops.name : "?", why)};
}

void copy_between(const starpu_data_interface_ops& ops, void* from, unsigned from_node, void* to,
                  unsigned to_node) {
  const starpu_data_copy_methods* methods = ops.copy_methods;
  const bool is_on_host = from_node == STARPU_MAIN_RAM && to_node == STARPU_MAIN_RAM;
  int outcome = 0;
  if (methods != nullptr && is_on_host && methods->ram_to_ram != nullptr) {
    outcome = methods->ram_to_ram(from, from_node, to, to_node);
  } else if (methods != nullptr && methods->any_to_any != nullptr) {
    outcome = methods->any_to_any(from, from_node, to, to_node, nullptr);
  } else {
    refuse(ops, is_on_host ? "needs the copy method any_to_any or ram_to_ram for its data to move"
                           : "needs the copy method any_to_any for its data to move");
  }
  if (outcome != 0 && outcome != -EAGAIN) refuse(ops, fmt::format("failed to copy its data ({})", outcome));
}

InterfaceLayout::InterfaceLayout(starpu_data_interface_ops& ops, bool is_in_callers_memory)
    : Layout{detail::FrontEnd::starpu},
      ops_{&ops},
      // Kernels may replace the buffers of a kind with `dontcache`, so these cannot be the engine's.
      is_built_in_{is_of_the_library(ops) && ops.dontcache == 0},
      home_{is_built_in_ ? Home::none : Home::allocated},
      stride_{std::max<std::size_t>(
          (ops.interface_size + sizeof(std::max_align_t) - 1) / sizeof(std::max_align_t), 1)},
      interfaces_((STARPU_MAXNODES + 1) * stride_) {
  if (is_in_callers_memory) home_ = Home::callers;
  if (ops.register_data_handle == nullptr) refuse(ops, "has no register_data_handle");
  std::memset(interfaces_.data(), 0, interfaces_.size() * sizeof(std::max_align_t));
}

void InterfaceLayout::open(starpu_data_handle_t handle, int home_node, void* description) {
  for (unsigned node = 0; ops_->init != nullptr && node < STARPU_MAXNODES; ++node) ops_->init(slot(node));
  ops_->register_data_handle(handle, static_cast<orrery_starpu_home_node>(home_node), description);
  if (accelerator_count() != 0)
    replicas_.resize(1 + accelerator_count(),
                     {.of_host = is_built_in_ ? Description{} : this->description()});

  const std::size_t size = !is_built_in_ && ops_->get_size != nullptr ? ops_->get_size(handle) : 0;
  const bool may_spill = home_ == Home::allocated && has_fixed_pieces(*ops_) && host_has_limit();
  const bool has_packed_form = is_built_in_ || may_spill || accelerator_count() != 0;
  bytes_ = size;
  if (has_packed_form && ops_->allocate_data_on_node != nullptr) {
    Measures measures = measure(this->description(), home_ == Home::callers);
    bytes_ = measures.bytes;
    allocates_elsewhere_ = bytes_ == 0 && size != 0;
    if (is_built_in_) registered_ = std::move(measures.unbound);
    kept_fields_ = std::move(measures.kept_fields);
    if (!is_built_in_) kept_fields_.start_from(fields(slot(STARPU_MAIN_RAM)), home_ == Home::callers);
  }
  // A smaller packed form would show that some of the data is allocated by other means.
  if (may_spill && bytes_ != 0 && bytes_ >= size) home_ = Home::none;
}

void InterfaceLayout::close(starpu_data_handle_t handle) {
  for (unsigned node = 0; node < replicas_.size(); ++node) {
    if (replicas_[node].block != nullptr) unbind(replica_interface(node), node);
  }
  if (ops_->unregister_data_handle != nullptr) ops_->unregister_data_handle(handle);
}

InterfaceLayout::Measures InterfaceLayout::measure(Description trial, bool asks_copy_method) const {
  std::vector<std::size_t> offsets;
  // A program's allocator may write to what it is given.
  std::vector<std::unique_ptr<std::byte[]>> pieces;  // NOLINT(*-avoid-c-arrays): left untouched.
  std::vector<KeptFields::Fields> extents;
  const Arena arena{[&](std::size_t offset, std::size_t bytes) {
    offsets.push_back(offset);
    if (is_built_in_) return piece_alignment + offset;
    extents.emplace_back(pieces.emplace_back(new std::byte[bytes]).get(), bytes);
    return reinterpret_cast<std::uintptr_t>(extents.back().data());
  }};
  allocate(*ops_, trial.data(), STARPU_MAIN_RAM);
  KeptFields kept = is_built_in_ ? KeptFields{} : KeptFields{fields(trial.data()), extents};
  // Only the copy method tells a registered field that belongs to the data from one such as a stride.
  const bool has_copy_method = ops_->copy_methods != nullptr && ops_->copy_methods->any_to_any != nullptr;
  if (asks_copy_method && has_copy_method && kept.resets_any_of(fields(slot(STARPU_MAIN_RAM)))) {
    copy_between(*ops_, slot(STARPU_MAIN_RAM), STARPU_MAIN_RAM, trial.data(), STARPU_MAIN_RAM);
    kept.note_copied(fields(trial.data()));
  }
  unbind(trial.data(), STARPU_MAIN_RAM);
  return {arena.used(), std::move(offsets), std::move(trial), std::move(kept)};
}

void InterfaceLayout::bind(void* description, unsigned node, std::byte* block) const {
  bool fits = true;
  const auto piece = [&](std::size_t offset, std::size_t bytes) -> std::uintptr_t {
    fits = offset + bytes <= bytes_;
    if (!fits) return 0;
    return node == STARPU_MAIN_RAM ? reinterpret_cast<std::uintptr_t>(block + offset)
                                   : accelerator_at(node).piece(block, offset, bytes);
  };
  const Arena arena{std::cref(piece)};
  if (ops_->allocate_data_on_node == nullptr) refuse(*ops_, "has no allocate_data_on_node");
  const bool has_failed = ops_->allocate_data_on_node(description, node) < 0;
  if (!fits)
    refuse(*ops_, "has outgrown the size that it was registered with, so it cannot leave main memory");
  if (has_failed) refuse(*ops_, "could not allocate its data");
}

void InterfaceLayout::unbind(void* description, unsigned node) const {
  const Arena arena;
  if (ops_->free_data_on_node != nullptr) ops_->free_data_on_node(description, node);
}

void* InterfaceLayout::interface_on(unsigned node) const {
  if (node >= STARPU_MAXNODES) throw UsageError{fmt::format("there is no memory node {}", node)};
  return slot(node);
}

InterfaceLayout::Description InterfaceLayout::description() const {
  Description copy(stride_);
  const std::scoped_lock lock{mutex_};
  std::memcpy(copy.data(), slot(STARPU_MAIN_RAM), ops_->interface_size);
  return copy;
}

bool InterfaceLayout::is_allocated_on_host() const {
  if (home_ == Home::none) return datum() != nullptr && datum()->host != nullptr;
  return home_ != Home::allocated || has_allocated_;
}

std::byte* InterfaceLayout::packed_home() const {
  return is_built_in_ ? contiguous_start(*ops_, slot(STARPU_MAIN_RAM)) : nullptr;
}

/// Rehearses the copy method between the home and a block that nothing touches.
std::byte* InterfaceLayout::packed_home_for_copy(bool writes_home) {
  if (is_built_in_ || !has_fixed_pieces(*ops_) || copies_by_itself_) return nullptr;
  const auto block = std::make_unique_for_overwrite<std::byte[]>(bytes_);  // NOLINT(*-avoid-c-arrays)
  auto staged = description();
  bind(staged.data(), STARPU_MAIN_RAM, block.get());
  void* from = slot(STARPU_MAIN_RAM);
  void* to = staged.data();
  if (writes_home) {
    kept_fields_.restore(fields(from), fields(to), true);
    std::swap(from, to);
  }
  const Arena arena;
  ops_->copy_methods->any_to_any(from, STARPU_MAIN_RAM, to, STARPU_MAIN_RAM, nullptr);
  unbind(staged.data(), STARPU_MAIN_RAM);

  const Arena::Copies& copies = arena.copies();
  if (copies.bytes == 0) copies_by_itself_ = true;
  const bool is_packed = copies.is_one_run && copies.bytes == bytes_ &&
                         pointer(writes_home ? copies.from : copies.to) == block.get();
  return is_packed ? static_cast<std::byte*>(pointer(writes_home ? copies.to : copies.from)) : nullptr;
}

bool InterfaceLayout::copy_through_device(std::byte* packed, bool writes_home) const {
  const starpu_data_copy_methods* methods = ops_->copy_methods;
  if (methods == nullptr || methods->ram_to_ram != nullptr || methods->any_to_any != nullptr) return false;
  Accelerator* accelerator = accelerator_of(here().worker);
  if (accelerator == nullptr) return false;
  const unsigned node = starpu_worker_get_local_memory_node();
  core::Device& device = session().memories().spaces[node - 1].device();
  const auto give_back = [&](std::byte* block) { device.free(block); };
  const std::unique_ptr<std::byte, decltype(give_back)> block{device.allocate(bytes_), give_back};
  if (!block) throw Error{fmt::format("the device has no room to copy {} bytes", bytes_)};

  void* host = slot(STARPU_MAIN_RAM);
  auto staged = description();
  bind(staged.data(), node, block.get());
  kept_fields_.restore(fields(host), fields(staged.data()), true);
  const Spot on_host{STARPU_MAIN_RAM, reinterpret_cast<std::uintptr_t>(packed)};
  const Spot on_device{node, accelerator->piece(block.get(), 0, bytes_)};
  if (writes_home) accelerator->copy(on_host, on_device, bytes_);
  const InterfaceCopy copy = writes_home ? InterfaceCopy{staged.data(), node, host, STARPU_MAIN_RAM}
                                         : InterfaceCopy{host, STARPU_MAIN_RAM, staged.data(), node};
  const bool is_done = accelerator->copy_by_method(*methods, copy);
  if (is_done && !writes_home) accelerator->copy(on_device, on_host, bytes_);
  unbind(staged.data(), node);
  return is_done;
}

void InterfaceLayout::pack_home(std::byte* packed) const {
  if (keeps_strides()) return static_cast<void>(std::copy_n(datum()->host.load(), bytes_, packed));
  if (copy_through_device(packed, false)) return;
  auto staged = description();
  bind(staged.data(), STARPU_MAIN_RAM, packed);
  copy_between(*ops_, slot(STARPU_MAIN_RAM), STARPU_MAIN_RAM, staged.data(), STARPU_MAIN_RAM);
  unbind(staged.data(), STARPU_MAIN_RAM);
}

void InterfaceLayout::unpack_home(const std::byte* packed) const {
  if (keeps_strides()) return static_cast<void>(std::copy_n(packed, bytes_, datum()->host.load()));
  if (copy_through_device(const_cast<std::byte*>(packed), true)) return;
  auto staged = description();
  bind(staged.data(), STARPU_MAIN_RAM, const_cast<std::byte*>(packed));
  kept_fields_.restore(fields(slot(STARPU_MAIN_RAM)), fields(staged.data()), true);
  copy_between(*ops_, staged.data(), STARPU_MAIN_RAM, slot(STARPU_MAIN_RAM), STARPU_MAIN_RAM);
  unbind(staged.data(), STARPU_MAIN_RAM);
}

void InterfaceLayout::change_on_host(bool allocates, const auto& change) {
  void* host = slot(STARPU_MAIN_RAM);
  if (kept_fields_.is_empty()) return change(host);
  std::vector<std::byte> before(fields(host).begin(), fields(host).end());
  change(host);
  kept_fields_.restore(before, fields(host), allocates);
}

void InterfaceLayout::provide_home() {
  if (is_allocated_on_host()) return;
  const std::scoped_lock lock{mutex_};
  if (has_allocated_) return;
  change_on_host(true, [&](void* host) { allocate(*ops_, host, STARPU_MAIN_RAM); });
  has_allocated_ = true;
}

void InterfaceLayout::release_home() {
  const std::scoped_lock lock{mutex_};
  if (has_allocated_.exchange(false) && ops_->free_data_on_node != nullptr)
    ops_->free_data_on_node(slot(STARPU_MAIN_RAM), STARPU_MAIN_RAM);
}

void InterfaceLayout::on_host_block(std::byte* block) {
  const std::scoped_lock lock{mutex_};
  change_on_host(block != nullptr, [&](void* host) {
    block != nullptr ? point_at(host, STARPU_MAIN_RAM, block) : unbind(host, STARPU_MAIN_RAM);
  });
}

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
  } else if (replica.block != block || !accelerator_at(node).buffers_are_addresses() ||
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

}  // namespace orrery::starpu

#include "data/interface_layout.hpp"

#include <fmt/format.h>
#include <starpu_stdlib.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <utility>

#include <orrery/error.hpp>

#include "data/arena.hpp"
#include "data/datum.hpp"
#include "data/nodes.hpp"
#include "devices/hooks.hpp"
#include "interfaces/kinds.hpp"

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
                                   : piece_on_device(node, block, offset, bytes);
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

bool InterfaceLayout::take_bounce_buffer(BounceBuffer::Way way, std::byte* packed) const {
  const starpu_data_copy_methods* methods = ops_->copy_methods;
  if (methods == nullptr || methods->ram_to_ram != nullptr || methods->any_to_any != nullptr) return false;
  auto staged = description();
  std::optional<unsigned> bound;
  const auto bind_staged = [&](unsigned node, std::byte* block) -> void* {
    bound = node;
    bind(staged.data(), node, block);
    kept_fields_.restore(fields(slot(STARPU_MAIN_RAM)), fields(staged.data()), true);
    return staged.data();
  };
  const bool is_done = BounceBuffer{*methods, slot(STARPU_MAIN_RAM), {packed, bytes_}, bind_staged}.take(way);
  if (bound) unbind(staged.data(), *bound);
  return is_done;
}

void InterfaceLayout::pack_home(std::byte* packed) const {
  if (keeps_strides()) return static_cast<void>(std::copy_n(datum()->host.load(), bytes_, packed));
  if (take_bounce_buffer(BounceBuffer::Way::pack, packed)) return;
  auto staged = description();
  bind(staged.data(), STARPU_MAIN_RAM, packed);
  copy_between(*ops_, slot(STARPU_MAIN_RAM), STARPU_MAIN_RAM, staged.data(), STARPU_MAIN_RAM);
  unbind(staged.data(), STARPU_MAIN_RAM);
}

void InterfaceLayout::unpack_home(const std::byte* packed) const {
  if (keeps_strides()) return static_cast<void>(std::copy_n(packed, bytes_, datum()->host.load()));
  if (take_bounce_buffer(BounceBuffer::Way::unpack, const_cast<std::byte*>(packed))) return;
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

}  // namespace orrery::starpu

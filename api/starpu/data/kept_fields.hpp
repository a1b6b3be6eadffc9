#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace orrery::starpu {

/// Keeps what kernels have written into the fields of a program's own interface.
///
/// Its allocator may reset such fields, since StarPU follows each allocation with the copy method, which sets
/// them again. Orrery moves blocks without that method, and runs the allocator on each block that the data
/// comes to.
class KeptFields {
 public:
  using Fields = std::span<std::byte>;

  /// With this one, nothing is restored.
  KeptFields() = default;
  /// `allocated` is the interface after a trial allocation, which was given these pieces.
  KeptFields(Fields allocated, std::span<const Fields> pieces);

  bool is_empty() const { return allocated_.empty(); }
  /// Whether the allocator sets fields other than addresses to other values than these.
  bool resets_any_of(Fields registered) const;
  /// The trial's interface after the copy method has run on it. What that has set is kept like a kernel's
  /// change.
  void note_copied(Fields copied) { copied_.assign(copied.begin(), copied.end()); }
  /// Call it once, before any kernel. An interface with no buffers yet gets the allocator's values, but no
  /// address.
  void start_from(Fields registered, bool has_buffers);
  /// After the allocator or the deallocator has run on `fields`: undoes its resets of those that `before` had
  /// from kernels.
  void restore(Fields before, Fields fields, bool has_allocated) const;

 private:
  std::vector<std::byte> allocated_;
  std::vector<std::byte> copied_;
  /// A field that differs from this is restored.
  std::vector<std::byte> initial_;
  /// By byte.
  std::vector<bool> is_address_;
};

}  // namespace orrery::starpu

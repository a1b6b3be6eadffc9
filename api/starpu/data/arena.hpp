#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace orrery::starpu {

/// While it lives, this thread's `starpu_malloc_on_node` hands out successive pieces of one block, and
/// `starpu_free_on_node` and `starpu_interface_copy*` do nothing. That is how an interface's own allocator
/// lays out the packed form, and how its copy method shows where the bytes lie.
class Arena {
 public:
  using Source = std::function<std::uintptr_t(std::size_t offset, std::size_t bytes)>;

  /// The copies that were asked for. The other fields hold only if they make one run.
  struct Copies {
    std::uintptr_t from = 0;
    std::uintptr_t to = 0;
    std::size_t bytes = 0;
    bool is_one_run = true;
  };

  explicit Arena(Source source = nullptr);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena();

  /// The calling thread's, or null.
  static Arena* current();

  std::uintptr_t take(std::size_t bytes);
  std::size_t used() const { return used_; }
  void note_copy(std::uintptr_t from, std::uintptr_t to, std::size_t bytes, bool is_strided);
  const Copies& copies() const { return copies_; }

 private:
  Source source_;
  std::size_t used_ = 0;
  Copies copies_;
  Arena* outer_;
};

}  // namespace orrery::starpu

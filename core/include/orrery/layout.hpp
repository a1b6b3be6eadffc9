#pragma once

#include <cstddef>

namespace orrery::detail {

/// All that the engine knows about a handle's contents. Between memories and ranks it moves only the
/// *packed* form: one block of `bytes()` bytes. Borrowed data also has a *home*, the caller's own memory.
class Layout {
 public:
  virtual ~Layout() = default;

  virtual std::size_t bytes() const = 0;
  /// For the shape that the handle was created with. Unlike `bytes`, it may be read while tasks run.
  virtual std::size_t declared_bytes() const = 0;
  virtual bool borrowed() const = 0;
  /// The home, if it is laid out exactly as the packed form; otherwise null.
  virtual std::byte* packed_home() const = 0;
  virtual void pack_home(std::byte* packed) const = 0;
  virtual void unpack_home(const std::byte* packed) const = 0;
};

/// Where one operand lies while a kernel runs.
struct Binding {
  const Layout* layout;
  std::byte* packed;  ///< Null stands for the home.
};

}  // namespace orrery::detail

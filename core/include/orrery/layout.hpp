#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include <orrery/export.hpp>
#include <orrery/extents.hpp>

namespace orrery {

namespace core {
struct Datum;
}  // namespace core

namespace detail {

class Layout;

/// Where one operand lies while a kernel runs.
struct Binding {
  Layout* layout;
  std::byte* packed;  ///< Null stands for the home.
};

/// Each front end describes data by a kind of layout of its own.
enum class FrontEnd : std::uint8_t { cxx, starpu };

/// Where the entries of a dense array lie. Those along the first axis are adjacent.
struct Strided {
  std::byte* first;
  Extents extents;
  /// In bytes.
  Extents strides;
};

/// The types of entry that accelerators can add. Integers wrap, so their sign does not matter.
enum class Number : std::uint8_t { none, float32, float64, integer32, integer64 };

/// All that the engine knows about a handle's contents. Between memories and ranks it moves only the
/// *packed* form: one block of `bytes()` bytes. Borrowed data also has a *home*, the caller's own memory.
class ORRERY_API Layout {
 public:
  explicit Layout(FrontEnd front_end) { descriptions_[static_cast<std::size_t>(front_end)] = this; }
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;
  virtual ~Layout() = default;

  virtual std::size_t bytes() const = 0;
  /// For the shape that the handle was created with. Unlike `bytes`, it may be read while tasks run.
  virtual std::size_t declared_bytes() const = 0;
  /// A layout of that shape with no home.
  virtual std::unique_ptr<Layout> clone_shape() const = 0;

  /// Whether new data may be read before it is written.
  virtual bool starts_written() const = 0;
  virtual bool borrowed() const = 0;
  /// The home, if it is laid out exactly as the packed form; otherwise null.
  virtual std::byte* packed_home() const = 0;
  /// Likewise, for a home whose layout may change: it holds only for the copy that is about to start.
  virtual std::byte* packed_home_for_copy(bool /*writes_home*/) { return nullptr; }
  virtual void pack_home(std::byte* packed) const = 0;
  virtual void unpack_home(const std::byte* packed) const = 0;

  /// Whether the home is the layout's own rather than the caller's. It then starts absent and unwritten.
  virtual bool owns_home() const { return false; }
  /// Allocates such a home unless it exists. Several threads may call it at once.
  virtual void provide_home() {}
  /// Under the engine's lock, once its contents have been discarded.
  virtual void release_home() {}
  /// Under the engine's lock: the packed form's block on the host is now this one, or none.
  virtual void on_host_block(std::byte* /*block*/) {}

  /// The current shape, if tasks may change it; otherwise empty.
  virtual std::span<std::byte> variable_shape() = 0;
  /// After a change of shape, by the node that is writing the data on the host: moves the contents to a block
  /// of the new size, as far as they fit.
  std::byte* reallocate();

  /// Empty if the data cannot be split, and then the other two are never called.
  virtual Extents extents() const = 0;
  virtual std::unique_ptr<Layout> clone_shape(const Extents& extents) const = 0;
  /// On the host, between two layouts of this kind.
  virtual void copy_box(Binding from, const Extents& from_corner, Binding to, const Extents& to_corner,
                        const Extents& extents) const = 0;
  /// Nothing unless the data is a dense array with rising strides. Only such data has its boxes copied and
  /// summed on accelerators. It does not touch the entries, so the binding may be in any memory.
  virtual std::optional<Strided> strided(Binding /*operand*/) const { return std::nullopt; }

  /// Null until the engine has the layout.
  core::Datum* datum() const { return datum_; }

  /// The layout by which that front end sees the data, or null if the data has not been shared with it. All
  /// describe the same packed form and the same home.
  Layout* as(FrontEnd front_end) const { return descriptions_[static_cast<std::size_t>(front_end)]; }

 private:
  friend struct core::Datum;
  std::array<Layout*, 2> descriptions_{};
  core::Datum* datum_ = nullptr;
};

/// A reduction's operator, on the host.
struct Reducer {
  void (*set_identity)(Binding value);
  void (*combine)(Binding from, Binding into);
  /// If set, the operator is the sum of such entries, which accelerators can also form.
  Number summed = Number::none;
  /// The order of the merges must follow from the order of submission alone.
  bool is_reproducible = false;
};

}  // namespace detail
}  // namespace orrery

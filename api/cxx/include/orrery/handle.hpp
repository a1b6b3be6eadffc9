#pragma once

#include <concepts>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <orrery/data_kind.hpp>
#include <orrery/export.hpp>
#include <orrery/split.hpp>
#include <orrery/task.hpp>

namespace orrery {

namespace core {
class HostAcquire;
}
namespace python {
struct Untyped;
}
namespace starpu {
struct Sharing;
}

struct AnyPart;

/// A counted reference to data of any kind. The data lives until the last reference and the last task are
/// gone. Dropping the last reference to borrowed memory waits until the data is back there, except inside a
/// task; no other drop blocks.
class ORRERY_API AnyHandle {
 public:
  /// Whether it refers to any data. A default-constructed handle does not.
  explicit operator bool() const { return datum_ != nullptr; }

  /// The rank that owns the data; nothing if it is rank-local. A single rank owns all data.
  std::optional<int> owner() const;
  /// Whether this rank owns the data, or has or will get a copy of the version that the tasks so far leave.
  bool is_here() const;
  /// Whether the data could take a packed form with this `PackedView::shape` and that many bytes.
  bool accepts(std::string_view shape, std::size_t bytes) const;
  /// The size along each axis, for a built-in dense kind that can be split; otherwise empty.
  std::vector<std::int64_t> dense_extents() const;
  /// Whether `split` has made it.
  bool is_part() const;
  /// Whether the data has parts or is one, and it or any of its relatives is distributed. Only calls that all
  /// ranks make can then write it.
  bool is_split_across_ranks() const;
  /// The parts of the split that was last asked for or written, or none. It is collective if `split` would
  /// be.
  std::vector<AnyPart> latest_parts() const;

 protected:
  detail::TypedLayout& layout() const;
  std::vector<AnyPart> split_untyped(const Split& how) const;

 private:
  friend class Runtime;
  friend struct python::Untyped;
  friend struct starpu::Sharing;
  template <class, class...>
  friend class TypedTask;

  static std::vector<AnyPart> as_handles(
      std::vector<std::pair<std::shared_ptr<core::Datum>, std::vector<Cut>>> parts);

  std::shared_ptr<core::Datum> datum_;
};

/// A part of data of any kind.
struct AnyPart {
  AnyHandle handle;
  /// For each axis.
  std::vector<Cut> cuts;
};

template <class Data>
class Part;

/// A counted reference to data of one kind. `Data` is a `DataKind`, such as `Matrix<double>`.
template <class Data>
class Handle : public AnyHandle {
 public:
  /// The shape with which the data was created.
  const typename Data::Shape& shape() const {
    return static_cast<const detail::LayoutOf<Data>&>(layout()).declared_shape();
  }

  /// Cuts the data into parts, which are handles too. The whole, the parts and the parts of other splits may
  /// all be used at any time: each sees what the others have written. Nothing waits, and nothing is copied
  /// until it is needed. The split lives while one of its parts does. The call is collective if the data or
  /// any of its parts are distributed.
  std::vector<Part<Data>> split(const Split& how) const
    requires Splittable<Data>
  {
    std::vector<Part<Data>> parts;
    for (auto& [handle, cuts] : split_untyped(how)) {
      static_cast<AnyHandle&>(parts.emplace_back()) = std::move(handle);
      parts.back().cut = cuts[how.axis];
      parts.back().cuts = std::move(cuts);
    }
    return parts;
  }
  /// Cuts the data into that many parts, with the other fields of `Split` at their defaults.
  std::vector<Part<Data>> split(std::int64_t parts) const
    requires Splittable<Data>
  {
    return split(Split{.parts = parts});
  }
};

/// A handle that `Handle::split` has made.
template <class Data>
class Part : public Handle<Data> {
 public:
  /// Where the part lies in its whole, along `Split::axis`.
  Cut cut;
  /// The same for each axis.
  std::vector<Cut> cuts;
};

/// Handles for `Runtime::rebalance`, with what is known of which are neighbours.
struct HandleSet {
  /// From any range of handles or parts. Parts of one split are neighbours as they lie in their whole, and
  /// other handles as they follow each other in the range.
  template <class Range>
    requires std::derived_from<std::iter_value_t<decltype(std::begin(std::declval<const Range&>()))>,
                               AnyHandle>
  HandleSet(const Range& range) {
    for (const auto& handle : range) {
      handles.push_back(handle);
      if constexpr (requires { handle.cuts; }) {
        auto& position = positions.emplace_back();
        for (const Cut& cut : handle.cuts) position.push_back(cut.offset);
      }
    }
  }
  HandleSet() = default;

  std::vector<AnyHandle> handles;
  /// Either empty, or for each handle its coordinates in a grid, which you may set yourself.
  std::vector<std::vector<std::int64_t>> positions;
};

namespace detail {
ORRERY_API bool is_awaited(const core::HostAcquire& hold);
/// Aligned for any packed form. It lies within `room`, and so lasts until that changes.
ORRERY_API std::byte* zeroed_block(std::vector<std::byte>& room, std::size_t bytes);
}  // namespace detail

/// Data of any kind, as the bytes of its packed form. See `Runtime::read_packed`.
class ORRERY_API PackedView {
 public:
  /// The data's own memory if that has the packed form. Otherwise a copy in `room`, with zeros for padding.
  std::span<const std::byte> bytes(std::vector<std::byte>& room) const;
  /// The bytes of the kind's `Shape`. It is empty for a fixed shape whose bytes have padding.
  std::string shape() const;

 private:
  friend class Runtime;
  explicit PackedView(detail::Binding binding) : binding_{binding} {}

  detail::Binding binding_;
};

/// The program's own access to data on the host. Later tasks that conflict with it wait until it is
/// destroyed.
template <class View>
class Acquired {
 public:
  Acquired(Acquired&&) noexcept = default;
  Acquired& operator=(Acquired&& other) noexcept {
    hold_ = std::move(other.hold_);  // Before the handle, whose drop may wait for the hold.
    handle_ = std::move(other.handle_);
    view_ = other.view_;
    return *this;
  }
  ~Acquired() = default;

  const View& operator*() const { return view_; }
  const View* operator->() const { return &view_; }
  /// Whether something that has been submitted waits for this access to end.
  bool is_awaited() const { return detail::is_awaited(*hold_); }

 private:
  friend class Runtime;
  Acquired(AnyHandle handle, std::shared_ptr<core::HostAcquire> hold, View view)
      : handle_{std::move(handle)}, hold_{std::move(hold)}, view_{view} {}

  AnyHandle handle_;
  std::shared_ptr<core::HostAcquire> hold_;
  View view_;
};

}  // namespace orrery

#pragma once

#include <memory>
#include <optional>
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

/// A counted reference to data of any kind. The data lives until the last reference and the last task are
/// gone. Dropping the last reference to borrowed memory waits until the data is back there, except inside a
/// task; no other drop blocks.
class ORRERY_API AnyHandle {
 public:
  explicit operator bool() const { return datum_ != nullptr; }

  /// The rank that owns the data; nothing if it is rank-local. A single rank owns all data.
  std::optional<int> owner() const;
  /// Whether this rank has the version that the tasks submitted so far leave, or will have it.
  bool is_here() const;

 protected:
  const detail::Layout& layout() const;
  std::vector<std::pair<AnyHandle, Cut>> split_untyped(const Split& how) const;

 private:
  friend class Runtime;
  template <class, class...>
  friend class TypedTask;

  std::shared_ptr<core::Datum> datum_;
};

template <class Data>
class Part;

/// `Data` is a `DataKind`, such as `Matrix<double>`.
template <class Data>
class Handle : public AnyHandle {
 public:
  /// As it was created.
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
    for (auto& [handle, cut] : split_untyped(how)) {
      static_cast<AnyHandle&>(parts.emplace_back()) = std::move(handle);
      parts.back().cut = cut;
    }
    return parts;
  }
  std::vector<Part<Data>> split(std::int64_t parts) const
    requires Splittable<Data>
  {
    return split(Split{.parts = parts});
  }
};

template <class Data>
class Part : public Handle<Data> {
 public:
  Cut cut;
};

namespace detail {
ORRERY_API bool is_awaited(const core::HostAcquire& hold);
}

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

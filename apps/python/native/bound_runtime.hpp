// A runtime and its handles, as objects whose last reference Python may drop at any moment.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include <orrery/runtime.hpp>

#include "flow/references.hpp"
#include "interpreter.hpp"
#include "session.hpp"

namespace orrery::python {

/// The parts of the C++ API that work on data of any kind.
struct Untyped {
  static const api::Reference& reference(const AnyHandle& handle) { return handle.datum_; }
  static api::Session& session(Runtime& runtime) { return *runtime.session_; }
  static std::vector<AnyPart> split(const AnyHandle& whole, const Split& how) {
    return whole.split_untyped(how);
  }
  static AnyHandle adopt(Runtime& runtime, std::unique_ptr<detail::Layout> layout, const Placement& placement,
                         Runtime::Site site) {
    AnyHandle handle;
    handle.datum_ = runtime.make_datum(std::move(layout), placement, site);
    return handle;
  }
  static void settle_on_device(Runtime& runtime, const AnyHandle& handle, std::byte* block) {
    runtime.settle_on_device(handle, block);
  }
  static bool is_recording(const Runtime& runtime) { return runtime.recording() != nullptr; }
  static void record(Runtime& runtime, const detail::Task& task, std::span<const AnyHandle> handles) {
    runtime.submit_and_record(task, handles);
  }
  static void wait_for_uses(Runtime& runtime, const api::Reference& data, Runtime::Site site) {
    AnyHandle handle;
    handle.datum_ = data;
    runtime.hold_for("borrow", handle, detail::Mode::update, site);
  }
  /// Calls `read` with the data, once earlier tasks have written it.
  static void read(Runtime& runtime, const AnyHandle& handle, Runtime::Site site, const auto& read) {
    read(runtime.hold_for("get", handle, detail::Mode::read, site).binding);
  }
};

/// A value with handles, whose destructor never waits for their tasks. Borrowed arrays need no such wait,
/// because their layouts keep them alive.
template <class Value>
class DroppedAtOnce {
 public:
  /// The engine may be gone before this object: it only names the scope.
  DroppedAtOnce(const core::Dispatcher* engine, Value value) : engine_{engine}, value_{std::move(value)} {}
  DroppedAtOnce(DroppedAtOnce&&) noexcept = default;
  DroppedAtOnce& operator=(DroppedAtOnce&&) = delete;
  ~DroppedAtOnce() {
    const core::NonBlockingScope scope{engine_};
    value_.reset();
  }

  const Value& operator*() const { return *value_; }

 private:
  const core::Dispatcher* engine_;
  std::optional<Value> value_;
};

using Data = DroppedAtOnce<AnyHandle>;

/// All its functions are called with the GIL, which also guards its members.
class BoundRuntime {
 public:
  /// The communicators that are not the program's, beside the Fortran handles of those that are.
  static constexpr std::int64_t no_communicator = INT64_MIN;
  static constexpr std::int64_t world_communicator = INT64_MIN + 1;

  /// The settings are `ORRERY_NAME=value` entries.
  BoundRuntime(std::int64_t communicator, const std::vector<std::string>& settings);
  BoundRuntime(const BoundRuntime&) = delete;
  BoundRuntime& operator=(const BoundRuntime&) = delete;
  /// A runtime that is still open is left to the process's exit.
  ~BoundRuntime();

  /// Keeps the runtime from being closed meanwhile. Throws UsageError if it has been.
  class Use {
   public:
    explicit Use(BoundRuntime& bound);
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { --bound_.uses_; }

    Runtime& operator*() const { return *bound_.runtime_; }
    Runtime* operator->() const { return bound_.runtime_.get(); }

   private:
    BoundRuntime& bound_;
  };
  /// For a call that may block: gives `body` the runtime, without the GIL.
  void call(const std::function<void(Runtime&)>& body);

  void wait();
  /// Collective. After an error, this rank does not count on the others to come.
  void close(bool after_error);

  /// Dropping distributed data that is split or being reduced into is collective, and garbage collection is
  /// not. So call this, on all ranks, for each such use. The data then lives until the ranks agree that none
  /// of them refers to it.
  void share_lifetime(const AnyHandle& handle);

  const core::Dispatcher* engine() const { return engine_; }
  /// Once it is set, Python's tasks fail instead of starting.
  const std::shared_ptr<std::atomic<bool>>& is_cancelled() const { return is_cancelled_; }

 private:
  void drop_unused();

  std::unique_ptr<Runtime> runtime_;
  const core::Dispatcher* engine_ = nullptr;
  int uses_ = 0;
  std::shared_ptr<std::atomic<bool>> is_cancelled_ = std::make_shared<std::atomic<bool>>(false);

  /// In the same order on all ranks.
  std::vector<Data> shared_;
  std::unordered_set<const core::Datum*> is_shared_;
  /// Of the data that `shared_` had after `drop_unused`, and of what has been added since.
  std::size_t weight_kept_ = 0;
  std::size_t weight_added_ = 0;
};

// Each adds its part of the module.
void bind_runtime(nb::module_& module);
void bind_tasks(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_matrices(nb::module_& module);
void bind_checkpoints(nb::module_& module);

}  // namespace orrery::python

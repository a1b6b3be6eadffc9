#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <source_location>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include <orrery/cluster.hpp>
#include <orrery/dense.hpp>
#include <orrery/error.hpp>
#include <orrery/event.hpp>
#include <orrery/export.hpp>
#include <orrery/group.hpp>
#include <orrery/placement.hpp>
#include <orrery/settings.hpp>
#include <orrery/typed_task.hpp>

namespace orrery {

namespace api {
class Recording;
class Session;
}  // namespace api

/// See `Runtime::allow_skipping`. It must not outlive its runtime.
class ORRERY_API [[nodiscard]] SkippingScope {
 public:
  SkippingScope(const SkippingScope&) = delete;
  SkippingScope& operator=(const SkippingScope&) = delete;
  ~SkippingScope();

 private:
  friend class Runtime;
  explicit SkippingScope(api::Session& session);

  api::Session& session_;
};

/// See `Runtime::pause`. It must not outlive its runtime.
class ORRERY_API [[nodiscard]] PauseScope {
 public:
  PauseScope(const PauseScope&) = delete;
  PauseScope& operator=(const PauseScope&) = delete;
  ~PauseScope();

 private:
  friend class Runtime;
  explicit PauseScope(api::Session& session);

  api::Session& session_;
};

/// See `Runtime::span`. It must not outlive its runtime.
class ORRERY_API [[nodiscard]] TraceSpan {
 public:
  TraceSpan(const TraceSpan&) = delete;
  TraceSpan& operator=(const TraceSpan&) = delete;
  ~TraceSpan();

 private:
  friend class Runtime;
  TraceSpan(api::Session& session, std::string_view name);

  api::Session& session_;
  std::string name_;
  double start_;
};

/// See `Runtime::record`. It keeps the data of its tasks alive. Copies refer to the same recording.
class Recording {
 private:
  friend class Runtime;
  std::shared_ptr<api::Recording> calls_;
};

/// Runs tasks as if one after another, in the order of submission.
///
/// Any thread or task may submit rank-local tasks. Calls that involve distributed data, and those marked
/// collective, are made by every rank in one order.
class ORRERY_API Runtime {
 public:
  using Site = std::source_location;

  /// Starts the workers of a runtime that has this process as its only rank.
  /// @throws Error if a setting is not valid, or asks for a device that cannot be used.
  explicit Runtime(const Settings& settings = {});
  /// Collective. Starts the workers of this rank, and joins the other ranks of the cluster.
  explicit Runtime(Cluster cluster, const Settings& settings = {});
  /// These two are for Orrery's own front ends. With the second, the session's life is not this object's
  /// affair.
  explicit Runtime(std::unique_ptr<api::Session> session);
  explicit Runtime(api::Session& session);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  /// Collective. Finishes all tasks. Handles may outlive the runtime.
  ~Runtime();

  /// This process's number among the ranks, counting from 0.
  int rank() const;
  /// How many ranks there are.
  int ranks() const;
  /// The workers and devices of this rank.
  const Machine& machine() const;
  /// The value of each setting, and where that value came from.
  const std::vector<SettingInForce>& settings() const;
  /// This rank's counters since the start. It does not wait for tasks.
  Statistics statistics() const;
  /// In seconds from an arbitrary origin. In a prediction, the time is virtual.
  double now() const;

  // The program's own marks in the trace, if there is one. They do not wait for tasks.

  /// Marks this moment with the text.
  void mark(std::string_view text);
  /// Marks the time for which the result lives.
  TraceSpan span(std::string_view name);

  // Data.

  /// Data in the runtime's memory, allocated where it is first written.
  template <DataKind Data>
  Handle<Data> create(const typename Data::Shape& shape = {}, const Placement& placement = {},
                      Site site = Site::current()) {
    return adopt<Data>(std::make_unique<detail::LayoutOf<Data>>(shape), placement, site);
  }

  /// Data in the caller's memory, which may be read after `wait`, but changed only through tasks or `write`.
  /// If distributed, every rank gives a view of the same shape, and the owner's holds the contents.
  template <DataKind Data>
  Handle<Data> borrow(const typename Data::View& home, const Placement& placement = {},
                      Site site = Site::current()) {
    static_assert(!VariableSized<Data>, "the caller's memory cannot be resized");
    if (placement.only_owner_lends && placement.owner.value_or(rank()) != rank())
      return create<Data>(Data::shape_of(home), placement, site);
    return adopt<Data>(std::make_unique<detail::LayoutOf<Data>>(Data::shape_of(home), home), placement, site);
  }
  /// A built-in view names its own kind.
  template <class View, class Data = typename View::Data>
  Handle<Data> borrow(const View& home, const Placement& placement = {}, Site site = Site::current()) {
    return borrow<Data>(home, placement, site);
  }
  template <class T, std::size_t Extent>
  Handle<Vector<T>> borrow(std::span<T, Extent> values, const Placement& placement = {},
                           Site site = Site::current()) {
    return borrow<Vector<T>>({values.data(), std::ssize(values)}, placement, site);
  }
  /// Data in the caller's memory on a CUDA device, which tasks there use in place. The call first waits for
  /// the work that the program has enqueued on that device. After `wait`, or the drop of the last handle, the
  /// memory has the current contents. If the data is distributed, only its owner's view needs an address.
  /// @throws UsageError If the view has gaps, or is not on a device that this rank drives.
  template <class View, class Data = typename View::Data>
  Handle<Data> borrow_from_device(const View& home, Placement placement = {}, Site site = Site::current()) {
    placement.only_owner_lends = true;
    Handle<Data> handle = create<Data>(Data::shape_of(home), placement, site);
    settle_on_device(handle, reinterpret_cast<std::byte*>(Data::as_packed(home)));
    return handle;
  }

  /// Collective, though no rank waits. Makes a new range of identifiers for distributed data.
  Collection new_collection();

  /// States how much host memory this rank needs besides the runtime's data, such as for its kernels'
  /// buffers. Under a host memory limit, the data then keeps to the rest. It replaces the amount stated
  /// before.
  void reserve_host_memory(std::size_t bytes);
  /// Gives the memory that this rank keeps for future data back to the system, on the host and on the
  /// accelerators. Data that exists stays where it is. It does not wait for tasks.
  void release_memory();

  // Tasks.

  /// Adds a task to the DAG. It runs after the earlier tasks with which it conflicts on some data. The call
  /// blocks only while the window of unfinished tasks is full.
  template <class Body, class... Parameters>
  void submit(TypedTask<Body, Parameters...> task, const TaskOptions& options = {},
              Site site = Site::current()) {
    recording_.load(std::memory_order_relaxed) == nullptr
        ? submit_untyped(task.untyped(options, site))
        : submit_and_record(task.untyped(options, site), task.handles_);
  }

  /// Calls `body` once, and keeps the tasks that it submits on this thread, with their handles and values.
  /// The tasks run as usual. The body may also create and discard data, give hints, and move data between
  /// ranks.
  /// @throws UsageError If the body waits, accesses data, borrows, uses events or skipping, or submits a task
  ///   with a mutable lambda or with a value that is not trivially copyable.
  Recording record(const std::function<void()>& body);
  /// Has the effect of making the recorded calls again. Data that the body has created starts unwritten
  /// again. It is collective if any of those calls is.
  void replay(const Recording& recording);

  /// Collective. How many such tasks each rank would finish in a second, by the models; 0 for a rank that
  /// cannot run them. The task is not submitted, and all ranks get the same answer.
  template <class Body, class... Parameters>
  std::vector<double> speeds(TypedTask<Body, Parameters...> task, Site site = Site::current()) {
    return speeds_untyped(task.untyped({}, site));
  }

  /// Collective. Waits for all tasks. If any failed since the last wait, throws the same TaskError on every
  /// rank.
  void wait();

  /// For work that the program does outside tasks: calls `work` with each index of `sizes`, on the calling
  /// thread and on one more for each other core, and returns when all calls have. If some throw, it rethrows
  /// one of their exceptions. The trace shows the loop, and the models learn the time of a call from its
  /// size, so a prediction counts that time in place of calling `work`.
  void parallel_for(std::string_view name, std::span<const double> sizes,
                    const std::function<void(std::size_t)>& work, Site site = Site::current());

  // Groups: policies over changing sets of this rank's workers, which may overlap.

  /// Returns the number for `TaskOptions::group`, counting from 0. With no policy named, it has the default
  /// one.
  int add_group(const Members& members, std::string_view policy = {});
  /// The same, with a policy of the program's own.
  int add_group(const Members& members, const NamedPolicy& policy);
  /// Replaces the members of a group. Tasks that no member can run wait until one joins that can.
  void change_group(int group, const Members& members);

  // Order that does not follow from the data. All of it is rank-local.

  /// Makes an event that has not happened yet.
  Event event();
  /// Like `submit`, for a task that also waits for events, or that signals one when it ends.
  template <class Body, class... Parameters>
  void submit_with(const Dependencies& dependencies, TypedTask<Body, Parameters...> task,
                   const TaskOptions& options = {}, Site site = Site::current()) {
    submit_untyped(task.untyped(options, site), dependencies);
  }
  /// Makes the event happen, which releases the tasks and threads that wait for it.
  void notify(const Event& event);
  /// Blocks until the event has happened.
  void wait_for(const Event& event);
  /// While the result lives, workers start no task.
  PauseScope pause();

  // The program's own access. These wait for the tasks that come before, and throw TaskError for poisoned
  // data.

  /// Gives the current contents to read, for as long as the result lives.
  /// @pre The data is on this rank (`AnyHandle::is_here`).
  template <class Data>
  Acquired<typename Data::ConstView> read(const Handle<Data>& handle, Site site = Site::current()) {
    return acquire<typename Data::ConstView>(handle, detail::Mode::read, site);
  }
  /// Gives the current contents to read and change, for as long as the result lives.
  /// @pre Distributed data is this rank's, with no copies elsewhere, no parts and no open reduction.
  template <class Data>
  Acquired<typename Data::View> write(const Handle<Data>& handle, Site site = Site::current()) {
    return acquire<typename Data::View>(handle, detail::Mode::read_write, site);
  }
  /// As `write`, but the old contents are not fetched, and may not be read.
  template <class Data>
  Acquired<typename Data::View> overwrite(const Handle<Data>& handle, Site site = Site::current()) {
    return acquire<typename Data::View>(handle, detail::Mode::write, site);
  }
  /// Returns the current value of a scalar. It is collective for distributed data, and every rank gets it.
  template <class T>
  T get(const Handle<Scalar<T>>& handle, Site site = Site::current()) {
    broadcast(handle, site);
    return **acquire<typename Scalar<T>::ConstView>(handle, detail::Mode::read, site, "get");
  }

  /// These two return at once. The callback is given the `Acquired` data, and may keep it. It runs on any
  /// thread, and must be brief. If it throws, or the data is poisoned, `wait` reports that.
  template <class Data, std::invocable<Acquired<typename Data::ConstView>> Callback>
  void read(const Handle<Data>& handle, Callback callback, Site site = Site::current()) {
    request<typename Data::ConstView>(handle, detail::Mode::read, std::move(callback), site);
  }
  template <class Data, std::invocable<Acquired<typename Data::View>> Callback>
  void write(const Handle<Data>& handle, Callback callback, Site site = Site::current()) {
    request<typename Data::View>(handle, detail::Mode::read_write, std::move(callback), site);
  }

  // The same for a handle of any kind, as the bytes of its packed form.

  /// Like `read`.
  Acquired<PackedView> read_packed(const AnyHandle& handle, Site site = Site::current());
  /// Like `read` with a callback.
  void read_packed(const AnyHandle& handle, std::function<void(Acquired<PackedView>)> callback,
                   Site site = Site::current());
  /// Overwrites the data with the bytes that `fill` writes. Data of variable size takes the shape first. For
  /// other data the shape may be empty.
  /// @pre The handle `accepts` the shape, with as many bytes as `fill` has to give.
  void overwrite_packed(const AnyHandle& handle, std::string_view shape,
                        const std::function<void(std::span<std::byte>)>& fill, Site site = Site::current());
  /// Collective. Likewise for data that `is_split_across_ranks`. Only the ranks that have the data, its owner
  /// or else all, wait and call `fill`.
  void overwrite_packed_together(const AnyHandle& handle,
                                 const std::function<void(std::span<std::byte>)>& fill,
                                 Site site = Site::current());

  // Hints. Each takes effect after the tasks submitted so far, and waits only for room in the window.

  /// Copies the data to a worker's memory, or else the host's, if it is on this rank.
  void prefetch(const AnyHandle& handle, std::optional<int> worker = {}, Site site = Site::current());
  /// Writes the data back to the host, and makes it the first to be evicted.
  void will_not_use(const AnyHandle& handle, Site site = Site::current());
  /// Frees the contents without copying them anywhere; the data is then as if never written.
  /// Collective for distributed data.
  void discard(const AnyHandle& handle, Site site = Site::current());

  // Distributed data. These are collective, and wait only for room in the window. All but `scatter` do
  // nothing to rank-local data.

  /// Gives one rank a copy of the current version.
  void fetch(const AnyHandle& handle, int rank, Site site = Site::current());
  /// Gives every rank a copy of the current version.
  void broadcast(const AnyHandle& handle, Site site = Site::current());
  /// Splits the data, and starts sending each part to its owner. With no owners given, the parts go to all
  /// ranks in turn; or if the split has `axes`, each rank gets an equal run of consecutive parts. Using the
  /// whole again gathers them.
  template <Splittable Data>
  std::vector<Part<Data>> scatter(const Handle<Data>& whole, Split how, Site site = Site::current()) {
    if (how.owners.empty()) how.owners = dealt_owners(whole, how);
    std::vector<Part<Data>> parts = whole.split(how);
    for (const AnyHandle& part : parts) fetch(part, part.owner().value_or(0), site);
    return parts;
  }
  /// Fetches each of a range of handles.
  void gather(const auto& handles, int rank, Site site = Site::current()) {
    for (const AnyHandle& handle : handles) fetch(handle, rank, site);
  }
  /// Frees the copies that other ranks have, once the tasks so far are done with them. A write does so
  /// anyway.
  void drop_copies(const AnyHandle& handle, Site site = Site::current());
  /// Makes another rank the owner of the data. No rank may skip the call.
  void migrate(const AnyHandle& handle, int owner, Site site = Site::current());

  /// Collective. Waits for this rank's tasks, and then migrates handles so that the ranks would take equally
  /// long for the tasks that those handles have had since they were last rebalanced. It keeps neighbours
  /// together, and moves nothing unless that would have saved more time than the move takes.
  /// @throws UsageError If a handle has no owner, or cannot migrate.
  Rebalancing rebalance(const HandleSet& handles, Site site = Site::current()) {
    return rebalance_sets({&handles, 1}, site);
  }
  /// Likewise for equally long sets, such as the parts of several fields. The handles that have the same
  /// place in their sets move together, and the first set says which are neighbours.
  Rebalancing rebalance(std::initializer_list<HandleSet> sets, Site site = Site::current()) {
    return rebalance_sets(sets, site);
  }

  /// While the result lives, a rank may leave out a call that it does not run, if it owns none of the data
  /// and keeps its copies. Tasks on parts of distributed data, or that reduce into it, are refused meanwhile.
  SkippingScope allow_skipping();

  // Small collectives for the program's own values. They do not wait for tasks.

  /// Each rank's text, in rank order.
  std::vector<std::string> all_gather(std::string_view text);
  /// Replaces each value by its fold over the ranks. `combine` must be associative, and may run on any
  /// thread.
  template <detail::Element T, std::size_t Extent, class Combine = std::plus<>>
  void all_reduce(std::span<T, Extent> values, Combine combine = {}) {
    all_reduce_bytes(std::as_writable_bytes(values), [&](std::byte* lower, const std::byte* higher) {
      for (std::size_t offset = 0; offset < values.size_bytes(); offset += sizeof(T)) {
        T left;
        T right;
        std::memcpy(&left, lower + offset, sizeof(T));
        std::memcpy(&right, higher + offset, sizeof(T));
        const T both = combine(left, right);
        std::memcpy(lower + offset, &both, sizeof(T));
      }
    });
  }

  /// Collective. Runs a step on every rank, and makes its failure on any rank a failure on all, so that none
  /// is left waiting in a later collective call. The step must not wait for other ranks.
  /// @throws One of the listed types, with the original message. An exception keeps its type if that is among
  /// `Kept`, and otherwise becomes an `Other`. If the ranks differ, the earliest type in the list wins, and
  /// then the lowest rank. A TaskError wins over all, and is thrown by a call of `wait`.
  template <class Other = Error, class... Kept>
  void together(const std::function<void()>& step) {
    together_untyped(step, std::array{ErrorKind::of<Other>(), ErrorKind::of<Kept>()...});
  }

 private:
  friend struct python::Untyped;

  struct ErrorKind {
    template <class Type>
    static ErrorKind of() {
      return {[](const std::exception& error) { return dynamic_cast<const Type*>(&error) != nullptr; },
              [](const std::string& message) { throw Type{message}; }};
    }
    bool (*includes)(const std::exception&);
    void (*raise)(const std::string&);
  };
  struct Grant {
    std::shared_ptr<core::HostAcquire> hold;
    detail::Binding binding;
  };

  template <class Data>
  Handle<Data> adopt(std::unique_ptr<detail::Layout> layout, const Placement& placement, Site site) {
    Handle<Data> handle;
    handle.datum_ = make_datum(std::move(layout), placement, site);
    return handle;
  }
  template <class View, class Data>
  Acquired<View> acquire(const Handle<Data>& handle, detail::Mode mode, Site site,
                         const char* call = nullptr) {
    auto [hold, binding] = hold_for(call, handle, mode, site);
    return {handle, std::move(hold), detail::LayoutOf<Data>::view(binding)};
  }
  template <class View, class Data, class Callback>
  void request(const Handle<Data>& handle, detail::Mode mode, Callback callback, Site site) {
    hold_on_host(
        handle, mode, site, [callback = std::make_shared<Callback>(std::move(callback))](Grant grant) {
          (*callback)(Acquired<View>{{}, std::move(grant.hold), detail::LayoutOf<Data>::view(grant.binding)});
        });
  }

  std::shared_ptr<core::Datum> make_datum(std::unique_ptr<detail::Layout> layout, const Placement& placement,
                                          Site site);
  std::vector<int> dealt_owners(const AnyHandle& whole, const Split& how) const;
  Rebalancing rebalance_sets(std::span<const HandleSet> sets, Site site);
  void settle_on_device(const AnyHandle& handle, std::byte* block);
  /// Null unless the calling thread is in the body of `record`.
  api::Recording* recording() const;
  void refuse_while_recording(const char* call) const;
  void submit_and_record(const detail::Task& task, std::span<const AnyHandle> handles);
  /// Makes a call on the handle now, and in every replay if it is being recorded.
  void call_and_record(const AnyHandle& handle, std::function<void(api::Session&, core::Datum*)> call);
  void submit_untyped(const detail::Task& task);
  void submit_untyped(detail::Task task, const Dependencies& dependencies);
  std::vector<double> speeds_untyped(const detail::Task& task);
  Grant hold_for(const char* call, const AnyHandle& handle, detail::Mode mode, Site site);
  void hold_on_host(const AnyHandle& handle, detail::Mode mode, Site site,
                    std::function<void(Grant)> callback);
  void together_untyped(const std::function<void()>& step, std::span<const ErrorKind> kinds);
  void all_reduce_bytes(std::span<std::byte> values,
                        const std::function<void(std::byte*, const std::byte*)>& combine);

  std::unique_ptr<api::Session> owned_session_;
  api::Session* session_;
  std::atomic<std::uint64_t> events_{0};
  std::atomic<api::Recording*> recording_{nullptr};
  std::atomic<std::thread::id> recording_thread_;
};

}  // namespace orrery

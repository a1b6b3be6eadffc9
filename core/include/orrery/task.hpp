#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <new>
#include <optional>
#include <source_location>
#include <span>

#include <orrery/layout.hpp>
#include <orrery/machine.hpp>
#include <orrery/model.hpp>

namespace orrery {

/// As a task's rank: leaves the choice to the performance models.
inline constexpr int any_rank = -2;

struct TaskOptions {
  int priority = 0;           ///< Among tasks that are ready, higher runs first.
  std::optional<int> rank;    ///< Run there, instead of where the written data lives.
  std::optional<int> worker;  ///< Run on this entry of `Machine::workers`.
  std::optional<int> width;   ///< The cores for a parallel task, as far as the rank has them.
  std::optional<int> group;   ///< Run on a worker of this group.
};

namespace core {
struct Datum;
struct NodeRef;
class TaskView;
class CountingEvent;
}  // namespace core

/// The untyped task that every front end builds. Nothing in `detail` is for programs to use.
namespace detail {

enum class Mode : std::uint8_t {
  none = 0,
  read = 1,
  write = 2,
  read_write = 3,
  discard = 4 | write,  ///< Ordered as a write; afterwards no copy of the data remains in the runtime.
  commute = 8 | read_write,
  peek = 16 | read,  ///< Data that was never written is no error.
  update = peek | write,
  fence = 32,          ///< Ordered as a write, but the data is not touched.
  watch = 16 | fence,  ///< Likewise, as a read.
  // The task expander gives these two data of their own.
  scratch = 64 | write,
  reduce = 128,
};

constexpr Mode operator|(Mode a, Mode b) {
  return static_cast<Mode>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr bool includes(Mode mode, Mode part) { return (mode | part) == mode; }

/// Which earlier users of the data an access follows.
enum class Ordering : std::uint8_t {
  none,       ///< It has no place in the order, but never overlaps with a writer.
  implicit,   ///< Those that the modes call for.
  after_all,  ///< Those too that have no place in the order.
  covered,    ///< None: an unfinished node holds the data on its behalf.
  nested,     ///< The task that submits it has the data: it follows that kernel, and its earlier siblings.
};

struct Access {
  core::Datum* datum;
  Mode mode;
  Ordering order = Ordering::implicit;
  bool stays_on_host = false;        ///< Also for a task that runs on an accelerator.
  const Reducer* reducer = nullptr;  ///< For `Mode::reduce`; static lifetime.
};

enum class Role : std::uint8_t {
  user,
  housekeeping,  ///< The runtime's own work on the host. It needs no CPU worker, and is not counted.
  hint,          ///< Not counted, never fails, and leaves poison as it is.
  copy,          ///< Housekeeping that no flaw of its data stops, and that records the flaws that it writes.
};

/// A set of device kinds, one bit each.
using Kinds = std::uint8_t;
constexpr Kinds bit(DeviceKind kind) { return static_cast<Kinds>(1U << static_cast<unsigned>(kind)); }

enum class Parallelism : std::uint8_t { none, fork_join, spmd };

/// What a codelet's model says of one task.
class Model {
 public:
  virtual ~Model() = default;
  /// Any thread may call it.
  virtual std::optional<double> cost(const Worker& worker, int variant) const noexcept = 0;

  Fit fit = Fit::automatic;
  std::optional<double> size;
  Terms terms;
  std::optional<double> common_cost;
};

struct KernelCall {
  const Worker* worker;
  void* context;  ///< The device's own, such as a `CudaContext`; on CPUs, the task's thread team or null.
  const Binding* operands;
  void* arguments;
  int variant = 0;  ///< The first to consider.
  /// For a batch: how many calls lie in one array from this one on.
  std::size_t count = 1;
};

/// Calls at the turning points of a task, on whichever thread brings them about. They may submit, but must
/// not block or throw.
struct Hooks {
  void (*on_ready)(core::TaskView);
  /// Whether it has run or failed, before its successors are released.
  void (*on_finish)(core::TaskView);
  /// After that, and before a wait for all can return.
  void (*on_released)(core::TaskView);
};

/// Holds once the counting event has been reached `count` times.
struct Condition {
  core::CountingEvent* counting_event;
  std::uint64_t count;
};

/// A task's dependencies beyond those that follow from its data.
struct Links {
  std::span<const Condition> after;
  /// The counting events that its end is to reach. This only lets stalls be explained.
  std::span<core::CountingEvent* const> promises;
  /// Those that the engine itself reaches then.
  std::span<const std::shared_ptr<core::CountingEvent>> signals;
};

/// How to keep and run one type of task. It has static lifetime.
struct Kernel {
  void (*run)(const KernelCall&);
  /// The first implementation that suits the worker. It is given only the shapes of the operands.
  std::optional<int> (*next_variant)(const KernelCall&);
  void (*move_arguments)(void* from, void* to);  ///< Under the submission lock. It must not throw.
  void (*destroy_arguments)(void*);              ///< Null if there is nothing to do.
  std::size_t argument_bytes;
  const Hooks* hooks = nullptr;
  /// Whether running it leaves its arguments as they were, so that several tasks may share them.
  bool is_repeatable = false;
  /// The address of the function that runs a batch of such tasks on that kind of device, or 0 if they run one
  /// by one. It may be null.
  std::uintptr_t (*batch_function)(const void* arguments, DeviceKind) = nullptr;
  /// Whether what `run` submits takes the task's place in the order. Such a kernel has no hooks.
  bool has_children = false;
};

/// A `Kernel` that keeps a `Kept` as its arguments.
template <class Kept>
constexpr Kernel kernel_keeping(void (*run)(const KernelCall&)) {
  return {.run = run,
          .next_variant = nullptr,
          .move_arguments = [](void* from, void* to) { new (to) Kept{std::move(*static_cast<Kept*>(from))}; },
          .destroy_arguments = [](void* kept) { std::destroy_at(static_cast<Kept*>(kept)); },
          .argument_bytes = sizeof(Kept)};
}

struct Task {
  const char* name;  ///< Static lifetime.
  const Kernel* kernel;
  void* arguments;     ///< Moved from, if the task runs on this rank.
  Kinds kinds;         ///< With none, a task of the runtime's own needs no worker.
  bool has_predicate;  ///< Whether `Kernel::next_variant` may find none for one of those kinds.
  Role role;
  std::span<const Access> accesses;
  double flops;
  TaskOptions options;
  std::source_location site;
  Parallelism parallelism = Parallelism::none;
  std::unique_ptr<const Model>* model = nullptr;  ///< Moved from, as the arguments are.
  /// For a task that the models have placed, its predicted time on a logarithmic scale; otherwise 0. Among
  /// tasks of one priority the longer run first, so that no long one is left for the end.
  std::uint8_t length = 0;
  /// Its hooks run the program's code, which must see its predecessors finished and its successors not begun.
  bool has_callbacks = false;
  /// Only this rank knows of it, so it runs here whoever owns its data. Otherwise every rank submits a task
  /// on distributed data.
  bool is_local = false;
  const Links* links = nullptr;
  /// If not 0, its time counts as the weight of the operand with this number, counted from 1.
  std::uint8_t weighed_operand = 0;
  /// If set, another rank may steal the task, and this receives its node if it is submitted here.
  core::NodeRef* stealable = nullptr;
};

}  // namespace detail
}  // namespace orrery

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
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
};

namespace core {
struct Datum;
}

/// The untyped task that every front end builds. Nothing in `detail` is for programs to use.
namespace detail {

enum class Mode : std::uint8_t {
  none = 0,
  read = 1,
  write = 2,
  read_write = 3,
  discard = 4 | write,  ///< Ordered as a write; afterwards no copy of the data remains in the runtime.
  commute = 8 | read_write,
  update = 16 | read_write,  ///< Data that was never written is no error.
  fence = 32,                ///< Ordered as a write, but the data is not touched.
  // The composer gives these two data of their own.
  scratch = 64 | write,
  reduce = 128,
};

constexpr Mode operator|(Mode a, Mode b) {
  return static_cast<Mode>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}
constexpr bool includes(Mode mode, Mode part) { return (mode | part) == mode; }

struct Access {
  core::Datum* datum;
  Mode mode;
  const Reducer* reducer = nullptr;  ///< For `Mode::reduce`; static lifetime.
};

enum class Role : std::uint8_t {
  user,
  housekeeping,  ///< The runtime's own work on the host. It needs no CPU worker, and is not counted.
  hint,          ///< Not counted, never fails, and leaves poison as it is.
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
  void* context;  ///< The device's own, such as a `CudaContext`; on CPUs, the task's crew or null.
  const Binding* operands;
  void* arguments;
  int variant = 0;  ///< The first to consider.
};

/// How to keep and run one type of task. It has static lifetime.
struct Kernel {
  void (*run)(const KernelCall&);
  /// The first implementation that suits the worker. It is given only the shapes of the operands.
  std::optional<int> (*next_variant)(const KernelCall&);
  void (*move_arguments)(void* from, void* to);
  void (*destroy_arguments)(void*);  ///< Null if there is nothing to do.
  std::size_t argument_bytes;
};

struct Task {
  const char* name;  ///< Static lifetime.
  const Kernel* kernel;
  void* arguments;  ///< Moved from, if the task runs on this rank.
  Kinds kinds;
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
};

}  // namespace detail
}  // namespace orrery

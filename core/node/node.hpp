#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <source_location>
#include <string>

#include <orrery/task.hpp>

#include "support/id.hpp"
#include "support/small_array.hpp"
#include "support/spin_lock.hpp"

namespace orrery::core {

using detail::Access;
using detail::Mode;
using detail::Ordering;

/// An index into the rank's workers.
enum class WorkerId : int { none = -1 };
constexpr std::size_t index(WorkerId worker) { return static_cast<std::size_t>(worker); }

/// A set of places, one bit each. All the CPU workers are one place, and each accelerator is another.
using Places = std::uint32_t;
inline constexpr Places on_cpus = 1;
inline constexpr std::size_t most_accelerators = 30;
/// `cpus` is the number of CPU workers, which come first.
constexpr Places place_of(WorkerId worker, std::size_t cpus) {
  return index(worker) < cpus ? on_cpus : Places{2} << (index(worker) - cpus);
}

class Action;
struct Node;

/// Stored in the successor, and linked into the predecessor's list.
struct Edge {
  Node* successor;
  Edge* next;
};

/// A handle passed twice has all its modes on the first operand, and `Mode::none` on the others.
struct Operand {
  Datum* datum;
  Mode mode;
  Ordering order = Ordering::implicit;
  bool stays_on_host = false;
  bool takes_turn = false;  ///< See `CommuteArbiter`.
  /// If not negative, a box task reads it where it lies, on that other accelerator.
  std::int8_t peer = -1;

  /// For a task on an accelerator: whether the operand is in that accelerator's memory.
  bool moves_with_task() const { return !stays_on_host && peer < 0; }
  bool used() const { return reads() || writes(); }
  bool reads() const { return includes(mode, Mode::read); }
  bool writes() const { return includes(mode, Mode::write); }
  bool discards() const { return includes(mode, Mode::discard); }
  bool commutes() const { return includes(mode, Mode::commute); }
  bool excludes_others() const { return writes() || mode == Mode::fence; }
};

struct alignas(std::max_align_t) ArgumentUnit {};

/// What a node that is ready waits for.
struct Awaited {
  std::string what;
  int rank = -1;  ///< If it is another rank.
};

/// Anything that waits its turn: a task, which has a kernel, or a step that an `Action` carries out.
/// Nodes are recycled but never freed while the graph lives, so a `NodeRef` can always be checked.
struct alignas(cache_line) Node {
  static constexpr std::int32_t claimed = INT32_MIN / 2;
  /// As a `length`: the node is a child (see `Frame`), which runs before older tasks, or which takes its
  /// turn.
  static constexpr std::uint8_t eager_child = 255;
  static constexpr std::uint8_t patient_child = 254;
  /// As a `weighed_operand`: the one that its oldest ancestor has.
  static constexpr std::uint8_t weighs_as_parent = 63;

  /// Ends as `finished_mark()`.
  std::atomic<Edge*> successors{nullptr};
  /// Unfinished predecessors, and one more until the node is fully linked. A pipeline that claims it
  /// from its predecessors adds `claimed`. It is also negative in the pool.
  std::atomic<std::int32_t> pending{0};
  int priority = 0;
  /// The position in the submission order, from 1.
  std::uint64_t serial = 0;
  /// The serial of the newest successor. Submitter only.
  std::uint64_t newest_successor = 0;
  /// For whichever list holds the node.
  Node* next = nullptr;
  const detail::Kernel* kernel = nullptr;
  /// A task gets one too, under the submission lock, when it submits a child or goes to another rank.
  Action* action = nullptr;
  WorkerId pinned = WorkerId::none;  ///< Or a group; see `group_of`.
  Places places = 0;                 ///< None for a node that needs no worker.

  SmallArray<Operand, 4> operands;
  SmallArray<ArgumentUnit, 3> argument_storage;
  SmallArray<Edge, 3> edges;

  const char* name = "";
  std::source_location site;
  double flops = 0;
  std::unique_ptr<const detail::Model> model;
  union {
    /// A task's; the policy's own note.
    double expected_seconds = 0;
    /// An action's: what the node waits for, once it is ready. It may read only the node's arguments.
    Awaited (*awaits)(const Node&);
  };
  /// The cores of a parallel task; 0 until the policy has chosen.
  std::uint16_t width = 1;
  std::uint8_t variant = 0;
  std::uint8_t length = 0;  ///< See `detail::Task::length`.
  enum class Turns : std::uint8_t { none, awaited, held } turns = Turns::none;
  bool leases_host = false;  ///< For `Spill`.

  // Bits that share a byte must be written by one thread at a time. They fill their bytes, so that submission
  // can store them without first loading the line. These five are set only then, except that a
  // hold may become a hint.
  detail::Parallelism parallelism : 2 = detail::Parallelism::none;
  detail::Role role : 2 = detail::Role::user;
  bool announced : 1 = false;  ///< For `ReplicaDirectory`.
  bool has_hooks : 1 = false;
  bool has_callbacks : 2 = false;  ///< See `detail::Task`.

  /// The policy has placed it by a prediction that measurements may yet overturn.
  bool is_guess : 1 = false;
  /// Its values may have been moved from.
  bool has_run : 1 = false;
  std::uint8_t weighed_operand : 6 = 0;  ///< See `detail::Task`.

  bool is_child() const { return length >= patient_child; }
  /// Whether the models have chosen its rank.
  bool is_placed() const { return length != 0 && !is_child(); }
  /// Of a child: the edge to its parent's join, which the child stores after its own.
  Edge& join_edge() const { return edges[edges.size() - 1]; }

  void* arguments() const { return argument_storage.begin(); }
  template <class T>
  T& arguments_as() const {
    return *static_cast<T*>(arguments());
  }
  detail::KernelCall call(const Worker& worker, void* context, const detail::Binding* bindings) const {
    return {&worker, context, bindings, arguments(), variant};
  }
  bool runs_on(Places place) const { return (places & place) != 0; }

  /// An address that no edge has.
  Edge* finished_mark() const { return reinterpret_cast<Edge*>(const_cast<Node*>(this)); }
  bool finished() const { return successors.load(std::memory_order_acquire) == finished_mark(); }
};

// Each of its lines passes from the submitter to a worker and back, which is most of an empty task's cost.
static_assert(sizeof(Node) <= 5 * cache_line);

using GroupId = Id<struct GroupTag>;
constexpr WorkerId pin_to_group(GroupId group) { return static_cast<WorkerId>(-2 - group); }
/// Negative if the task names none.
inline GroupId group_of(const Node& task) { return GroupId{-2 - static_cast<int>(task.pinned)}; }

/// A reference that does not keep the node alive. Use it only under the submission lock.
struct NodeRef {
  Node* node = nullptr;
  std::uint64_t serial = 0;

  bool unfinished() const { return node != nullptr && node->serial == serial && !node->finished(); }
};

/// A first-in, first-out list through `Node::next`.
struct NodeList {
  Node* first = nullptr;
  Node* last = nullptr;
  std::size_t size = 0;

  void push(Node& node) {
    node.next = nullptr;
    (size++ == 0 ? first : last->next) = &node;
    last = &node;
  }
  Node* pop() {
    if (size == 0) return nullptr;
    Node* node = first;
    first = node->next;
    --size;
    return node;
  }
};

}  // namespace orrery::core

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <random>
#include <string_view>
#include <vector>

#include "support/random_item.hpp"

namespace orrery::testing::random {

struct Features {
  bool fails;
  bool splits;
  /// The calls may come from tasks and callbacks, so all data is rank-local.
  bool is_nested;
};

/// Makes random calls that wait for no task, and applies each to a sequential model of its data.
/// One thread at a time may use it.
class Calls {
 public:
  Calls(Runtime& runtime, const Codelets& codelets, std::uint64_t seed, Features features);

  void add_whole();
  void make_any();
  /// Compares the item in a callback. It must be here.
  void check_later(const Item& item);
  /// Once all tasks have finished.
  void check_lent_memory();

  bool one_in(std::uint64_t chances) { return below(chances) == 0; }
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  Word good_salt() { return 1 + below(1000); }
  int some_rank() { return static_cast<int>(below(runtime_.ranks())); }
  Item any_item();
  /// If it finds none, it overwrites a whole.
  Item readable_item();
  const std::vector<Item>& items() const { return items_; }
  /// Call it for each use of an item that does not come from this class.
  void note_use(const Item& item);

  /// What the next wait does.
  bool must_throw = false;
  bool may_throw = false;

 private:
  Word any_salt() { return features_.fails && one_in(40) ? failing_salt : good_salt(); }
  int any_worker() { return static_cast<int>(below(runtime_.machine().workers.size())); }
  /// Readable, but for a few in a program that fails.
  Item input() { return features_.fails && one_in(12) ? any_item() : readable_item(); }

  /// `uses` has a letter for each operand: read, written, updated, scratch, or added to by a reduction.
  template <class Kernel, class Operator = Sum, class Codelet, class... Items>
  void run(const Codelet& codelet, Word salt, std::string_view uses, const Items&... operands);
  template <class Task>
  bool submit(Task task, std::string_view uses, const std::vector<const Item*>& operands);
  void fill(const Item& item);
  void make_task();
  void reduce();
  void make_tasks_that_ranks_skip();
  void discard(const Item& item);
  void write_later(const Item& item);
  void move(const Item& item);
  void hint(const Item& item);
  void split(const Item& item);
  void split_repeatedly(const Item& item);
  void drop_split(int number);
  void drop_whole(const std::shared_ptr<Whole>& whole);
  void drop_later_on_some_rank(const Item& item);

  Runtime& runtime_;
  const Codelets& codelets_;
  std::mt19937_64 random_;
  Features features_;
  /// A drop inside a task does not wait, so the memory must stay until the next wait.
  std::vector<std::shared_ptr<Whole>> dropped_;
  std::vector<Item> items_;
  /// The other ranks have dropped these.
  std::vector<Item> lingering_;
  std::optional<Event> last_event_;
  int splits_ = 0;
  bool may_skip_ = false;
};

}  // namespace orrery::testing::random

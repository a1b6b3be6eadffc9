#include "support/random_program.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "support/random_item.hpp"

namespace orrery::testing {
namespace {

using namespace random;

class RandomProgram {
 public:
  RandomProgram(Runtime& runtime, std::uint64_t seed, const Codelets& codelets)
      : runtime_{runtime},
        codelets_{codelets},
        random_{seed},
        may_fail_{seed % 3 == 0},
        may_split_{seed % 3 == 1} {
    for (std::uint64_t count = 0; count < (may_split_ ? 2 : 4) + seed % 7; ++count) add_whole();
  }

  void step() {
    const Word salt = may_fail_ && one_in(40) ? failing_salt : good_salt();
    const Item a = any_item();
    const Item b = any_item();
    const Item c = any_item();
    switch (random_() % 16) {
      case 0: return move(a);
      case 1: return one_in(2) ? check(a) : hint(a);
      case 2: return may_split_ && !one_in(4) ? split(a) : renew(a);
      case 3: return one_in(4) ? wait() : write_here(a);
      case 4:
        if (one_in(2)) runtime_.discard(a.handle);
        return run<Fill>(codelets_.fill, salt, "w", a);
      case 5:
      case 6: return run<Exchange>(codelets_.exchange, salt, "uu", a, b);
      case 7:
      case 8:
      case 9: return run<Combine>(codelets_.combine, salt, "rrw", a, b, c);
      case 10:
        for (auto count = random_() % 6; count-- > 0;)
          run<Accumulate>(codelets_.commute, salt + count, "ru", any_item(), b);
        return;
      case 11:
        for (auto count = random_() % 9; count-- > 0;)
          run<Accumulate>(codelets_.reduce, salt + count, "ru", any_item(), b);
        return;
      default: return run<Update>(codelets_.update, salt, "rsu", a, c, b);
    }
  }

  void finish() {
    wait();
    for (const Item& item : items_) {
      const Whole& whole = *item.whole;
      if (whole.lent && whole.handle.owner().value_or(0) == runtime_.rank() && !whole.poisoned) {
        EXPECT_EQ(digest(whole.lent->view), digest(whole.expected.view))
            << "borrowed memory is stale after a wait";
      }
    }
    for (const Item& item : items_) check(item);
    wait();
  }

 private:
  bool one_in(unsigned chances) { return random_() % chances == 0; }
  Word good_salt() { return 1 + random_() % 1000; }
  int some_rank() { return static_cast<int>(random_() % runtime_.ranks()); }
  int any_worker() { return static_cast<int>(random_() % runtime_.machine().workers.size()); }
  Item any_item() { return items_[random_() % items_.size()]; }

  void add_whole() {
    constexpr std::array<Data::Shape, 6> shapes{{{0, 3}, {1, 1}, {5, 4}, {24, 20}, {481, 1}, {30, 30}}};
    const auto [rows, cols] = shapes[random_() % shapes.size()];
    const Placement placement{.owner = some_rank(), .host_home = one_in(2)};
    const auto whole = std::make_shared<Whole>(Whole{{rows, cols}});
    const Word salt = good_salt();
    Fill::run(salt, whole->expected.view);
    if (one_in(2)) {
      whole->handle = runtime_.create<Data>({rows, cols}, placement);
      runtime_.submit(codelets_.fill(salt, whole->handle));
    } else {
      whole->lent = std::make_unique<Values>(rows, cols, one_in(2) ? 3 : 0);
      if (placement.owner == runtime_.rank()) Data::copy(whole->expected.view, whole->lent->view);
      whole->handle = runtime_.borrow(whole->lent->view, placement);
    }
    items_.push_back({whole, whole->handle, {0, 0}, {0, 0}, {rows, cols}});
  }

  /// Drops a handle and its parts while their tasks may be pending.
  void renew(const Item& item) {
    std::erase_if(items_, [&](const Item& other) { return other.whole == item.whole; });
    add_whole();
  }

  void split(const Item& item) {
    Split how{.axis = static_cast<int>(random_() % 2), .halo = static_cast<std::int64_t>(random_() % 3)};
    const std::int64_t extent = item.own_extents[how.axis];
    const auto way = random_() % 3;
    if (way == 0) how.parts = 1 + static_cast<std::int64_t>(random_() % 4);
    if (way == 1) how.block = 1 + extent / 3;
    if (way == 2) how.sizes = {extent / 4, extent - extent / 4};
    if (one_in(2)) how.owners = {some_rank(), some_rank()};
    item.whole->is_split = true;
    for (const auto& part : one_in(4) ? runtime_.scatter(item.handle, how) : item.handle.split(how)) {
      items_.push_back(item.part(part, how.axis));
    }
  }

  /// `uses` has a letter for each operand: read, written, updated or scratch.
  template <class Kernel, class Codelet, class... Items>
  void run(const Codelet& codelet, Word salt, std::string_view uses, const Items&... operands) {
    TaskOptions options;
    if (one_in(3)) options.priority = static_cast<int>(random_() % 7) - 3;
    if (one_in(4)) options.rank = some_rank();
    if (one_in(8)) options.worker = any_worker();
    if (!options.worker && one_in(5)) options.rank = any_rank;
    runtime_.submit(codelet(salt, operands.handle...), options);

    const std::array items{&operands...};
    std::array copies{Values{operands.expected()}...};
    std::apply([&](auto&... copy) { Kernel::run(salt, copy.view...); }, copies);
    bool fails = salt == failing_salt;
    for (std::size_t i = 0; i < items.size(); ++i)
      fails |= (uses[i] == 'r' || uses[i] == 'u') && items[i]->whole->poisoned;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (uses[i] != 'w' && uses[i] != 'u') continue;
      items[i]->store(copies[i].view);
      items[i]->whole->poisoned = fails;
    }
    must_throw_ |= fails;
  }

  void move(const Item& item) {
    one_in(2) ? runtime_.migrate(item.handle, some_rank()) : runtime_.drop_copies(item.handle);
    may_throw_ |= item.whole->poisoned;  // Poison that travels to another rank is reported again.
  }

  void hint(const Item& item) {
    const auto worker = one_in(3) ? std::nullopt : std::optional{any_worker()};
    one_in(3) ? runtime_.will_not_use(item.handle) : runtime_.prefetch(item.handle, worker);
  }

  void write_here(const Item& item) {
    if (item.whole->is_split && runtime_.ranks() > 1) return;
    runtime_.fetch(item.handle, item.handle.owner().value_or(0));
    runtime_.drop_copies(item.handle);
    Values result{item.expected()};
    Fill::run(good_salt(), result.view);
    if (item.handle.is_here()) Data::copy(result.view, *runtime_.overwrite(item.handle));
    item.store(result.view);
    item.whole->poisoned = false;
  }

  void check(const Item& item) {
    runtime_.broadcast(item.handle);
    may_throw_ |= item.whole->poisoned;
    const auto compare = [expected = digest(item.expected())](const auto& held) {
      EXPECT_EQ(digest(*held), expected);
    };
    if (one_in(2)) {
      runtime_.read(item.handle, compare);
      must_throw_ |= item.whole->poisoned;
    } else if (item.whole->poisoned) {
      EXPECT_THROW(runtime_.read(item.handle), TaskError);
    } else {
      compare(runtime_.read(item.handle));
    }
  }

  void wait() {
    std::string message;
    try {
      runtime_.wait();
      EXPECT_FALSE(must_throw_) << "a failure was lost";
    } catch (const TaskError& error) {
      EXPECT_TRUE(must_throw_ || may_throw_) << error.what();
      EXPECT_EQ(error.failure().cause, planned_failure);
      message = error.what();
    }
    EXPECT_EQ(runtime_.all_gather(message), std::vector(runtime_.ranks(), message));
    must_throw_ = may_throw_ = false;
  }

  Runtime& runtime_;
  const Codelets& codelets_;
  std::mt19937_64 random_;
  bool may_fail_;
  bool may_split_;
  std::vector<Item> items_;
  bool must_throw_ = false;
  bool may_throw_ = false;
};

}  // namespace

void check_random_program(Runtime& runtime, std::uint64_t seed, const Codelets& codelets) {
  RandomProgram program{runtime, seed, codelets};
  for (int step = 0; step < 200; ++step) program.step();
  program.finish();
}

}  // namespace orrery::testing

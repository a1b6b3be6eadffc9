#include "support/random_program.hpp"

#include <gtest/gtest.h>

#include <array>
#include <random>
#include <stdexcept>
#include <vector>

namespace orrery::testing {
namespace {

using Word = std::uint64_t;
using Data = Matrix<Word>;
using View = MatrixView<Word>;
using ConstView = MatrixView<const Word>;

constexpr Word failing_salt = 0;

Word digest(ConstView data) {
  Word sum = 1;
  for (std::int64_t j = 0; j < data.cols; ++j) {
    for (std::int64_t i = 0; i < data.rows; ++i) sum = sum * 1099511628211U + data(i, j);
  }
  return sum;
}

/// Every entry comes to depend on all of the inputs.
void spread(Word value, Word salt, View out) {
  if (salt == failing_salt) throw std::runtime_error{"planned failure"};
  for (std::int64_t j = 0; j < out.cols; ++j) {
    for (std::int64_t i = 0; i < out.rows; ++i) out(i, j) = value = value * 6364136223846793005U + salt;
  }
}

void fill(Word salt, View out) { spread(1, salt, out); }
void combine(Word salt, ConstView a, ConstView b, View out) { spread(digest(a) + 3 * digest(b), salt, out); }
void update(Word salt, ConstView a, View out) { combine(salt, a, out, out); }
void exchange(Word salt, View a, View b) {
  const Word both = digest(a) + 3 * digest(b);
  spread(both, salt, a);
  spread(both + 1, salt, b);
}

/// Flops from nothing to much, so that the models send tasks to every kind of worker.
constexpr auto flops = [](Word salt, auto...) { return salt % 3 == 0 ? 0 : 4e6; };

constexpr Codelet<Word, Out<Data>> fill_task{.name = "fill", .cpu = fill, .flops = flops};
constexpr Codelet<Word, In<Data>, In<Data>, Out<Data>> combine_task{
    .name = "combine", .cpu = combine, .flops = flops};
constexpr Codelet<Word, In<Data>, InOut<Data>> update_task{.name = "update", .cpu = update, .flops = flops};
constexpr Codelet<Word, InOut<Data>, InOut<Data>> exchange_task{
    .name = "exchange", .cpu = exchange, .flops = flops};

/// A handle, and what the sequential run has for it.
struct Item {
  std::vector<Word> expected;
  View model;
  bool poisoned = false;
  std::vector<Word> lent;
  View home;
  Handle<Data> handle;
};

class RandomProgram {
 public:
  RandomProgram(Runtime& runtime, std::uint64_t seed)
      : runtime_{runtime}, random_{seed}, items_(4 + seed % 9) {
    may_fail_ = seed % 3 == 0;
    for (Item& item : items_) renew(item);
  }

  void step() {
    const Word salt = may_fail_ && one_in(40) ? failing_salt : 1 + random_() % 1000;
    Item& a = any_item();
    Item& b = any_item();
    Item& c = any_item();
    switch (random_() % 20) {
      case 0: return runtime_.migrate(a.handle, any_rank()), note_poison(a);
      case 1: return runtime_.drop_copies(a.handle);
      case 2: return one_in(3) ? check(a) : renew(a);
      case 3: return one_in(4) ? wait() : write_here(a);
      case 4:
      case 5: return run(fill_task(salt, a.handle), salt, {}, {&a}, [&] { fill(salt, a.model); });
      case 6:
      case 7:
      case 8:
        return run(exchange_task(salt, a.handle, b.handle), salt, {&a, &b}, {&a, &b},
                   [&] { exchange(salt, a.model, b.model); });
      case 9:
      case 10:
      case 11:
      case 12:
        return run(combine_task(salt, a.handle, b.handle, c.handle), salt, {&a, &b}, {&c},
                   [&] { combine(salt, a.model, b.model, c.model); });
      default:
        return run(update_task(salt, a.handle, b.handle), salt, {&a, &b}, {&b},
                   [&] { update(salt, a.model, b.model); });
    }
  }

  void finish() {
    wait();
    for (Item& item : items_) {
      const bool is_mine = item.handle.owner().value_or(runtime_.rank()) == runtime_.rank();
      if (!item.lent.empty() && is_mine && !item.poisoned) {
        EXPECT_EQ(digest(item.home), digest(item.model)) << "borrowed memory is stale after a wait";
      }
    }
    for (Item& item : items_) check(item);
    wait();
  }

 private:
  bool one_in(unsigned chances) { return random_() % chances == 0; }
  int any_rank() { return static_cast<int>(random_() % runtime_.ranks()); }
  Item& any_item() { return items_[random_() % items_.size()]; }

  /// Drops the handle while its tasks may be pending, and makes another.
  void renew(Item& item) {
    constexpr std::array<Data::Shape, 6> shapes{{{0, 3}, {1, 1}, {5, 4}, {24, 20}, {481, 1}, {30, 30}}};
    const auto [rows, cols] = shapes[random_() % shapes.size()];
    const Placement placement{.owner = any_rank(), .host_home = one_in(2)};
    item.handle = {};
    item = {.expected = std::vector<Word>(rows * cols)};
    item.model = {item.expected.data(), rows, cols};
    const Word salt = 1 + random_() % 1000;
    fill(salt, item.model);
    if (one_in(2)) {
      item.handle = runtime_.create<Data>({rows, cols}, placement);
      return runtime_.submit(fill_task(salt, item.handle));
    }
    const std::int64_t ld = rows + (one_in(2) ? 3 : 0);
    item.lent.resize(ld * cols + 1);
    item.home = {item.lent.data(), rows, cols, ld};
    if (placement.owner == runtime_.rank()) Data::copy(item.model, item.home);
    item.handle = runtime_.borrow(item.home, placement);
  }

  template <class Task, class Sequential>
  void run(Task task, Word salt, const std::vector<Item*>& inputs, const std::vector<Item*>& outputs,
           Sequential sequential) {
    TaskOptions options;
    if (one_in(3)) options.priority = static_cast<int>(random_() % 7) - 3;
    if (one_in(4)) options.rank = any_rank();
    if (const auto worker = random_(); one_in(8))
      options.worker = static_cast<int>(worker % runtime_.machine().workers.size());
    runtime_.submit(std::move(task), options);

    const bool fails = salt == failing_salt || std::ranges::any_of(inputs, &Item::poisoned);
    for (Item* output : outputs) output->poisoned = fails;
    if (fails) {
      must_throw_ = true;
    } else {
      sequential();
    }
  }

  /// Poison that travels to another rank is reported again.
  void note_poison(const Item& item) { may_throw_ |= item.poisoned; }

  void write_here(Item& item) {
    runtime_.drop_copies(item.handle);
    const Word salt = 1 + random_() % 1000;
    if (item.handle.is_here()) fill(salt, *runtime_.overwrite(item.handle));
    fill(salt, item.model);
    item.poisoned = false;
  }

  void check(Item& item) {
    runtime_.broadcast(item.handle);
    must_throw_ |= item.poisoned;
    if (item.poisoned) {
      EXPECT_THROW(runtime_.read(item.handle), TaskError);
    } else {
      EXPECT_EQ(digest(*runtime_.read(item.handle)), digest(item.model));
    }
  }

  void wait() {
    std::string message;
    try {
      runtime_.wait();
      EXPECT_FALSE(must_throw_) << "a failure was lost";
    } catch (const TaskError& error) {
      EXPECT_TRUE(must_throw_ || may_throw_) << error.what();
      EXPECT_EQ(error.failure().cause, "planned failure");
      message = error.what();
    }
    EXPECT_EQ(runtime_.all_gather(message), std::vector(runtime_.ranks(), message));
    must_throw_ = may_throw_ = false;
  }

  Runtime& runtime_;
  std::mt19937_64 random_;
  std::vector<Item> items_;
  bool may_fail_ = false;
  bool must_throw_ = false;
  bool may_throw_ = false;
};

}  // namespace

void check_random_program(Runtime& runtime, std::uint64_t seed, int steps) {
  RandomProgram program{runtime, seed};
  for (int step = 0; step < steps; ++step) program.step();
  program.finish();
}

}  // namespace orrery::testing

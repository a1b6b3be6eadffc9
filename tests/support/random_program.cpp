#include "support/random_program.hpp"

#include <gmock/gmock.h>

#include <list>

#include "support/random_calls.hpp"

namespace orrery::testing {
namespace {

using namespace random;

/// Calls on rank-local data of its own, made by a chain of tasks and callbacks, each of which submits the
/// next.
class NestedProgram {
 public:
  NestedProgram(Runtime& runtime, const Codelets& codelets, std::uint64_t seed, Features features)
      : calls{runtime, codelets, seed, features}, runtime_{runtime} {}

  /// Makes some calls, and hands on to another thread, which may go on before this returns.
  void go_on() {
    while (calls.items().size() < 2) calls.add_whole();
    for (auto count = calls.below(4); count-- > 0;) calls.make_any();
    if (--links_left == 0) return;
    if (runtime_.machine().workers.front().kind == DeviceKind::cpu && calls.one_in(2))
      return runtime_.submit(task("go on", [this] { go_on(); }));
    const Item item = calls.readable_item();
    runtime_.read(item.handle, [this](const auto& /*held*/) { go_on(); });
  }

  Calls calls;
  int links_left = 8;

 private:
  Runtime& runtime_;
};

/// Adds the calls that wait to those of `Calls`.
class RandomProgram {
 public:
  RandomProgram(Runtime& runtime, std::uint64_t seed, const Codelets& codelets)
      : runtime_{runtime},
        codelets_{codelets},
        features_{.fails = plans_failures(seed), .splits = seed % 5 != 0},
        may_nest_{seed % 7 < 4},
        calls_{runtime, codelets, seed, features_} {
    for (auto count = 2 + calls_.below(features_.splits ? 4 : 9); count-- > 0;) calls_.add_whole();
  }

  void step() {
    switch (calls_.below(48)) {
      case 0: return wait();
      case 1: return nest(calls_.readable_item());
      case 2:
      case 3: return write_here(calls_.any_item());
      case 4:
      case 5:
      case 6: return check(calls_.any_item());
      default: return calls_.make_any();
    }
  }

  void finish() {
    wait();
    for (const Item& item : calls_.items()) check(item);
    wait();
  }

 private:
  /// The first callback may wait for a message.
  void nest(const Item& trigger) {
    if (!may_nest_) return;
    NestedProgram& nested = nested_.emplace_back(runtime_, codelets_, calls_.below(1U << 30),
                                                 Features{features_.fails, features_.splits, true});
    runtime_.broadcast(trigger.handle);
    runtime_.read(trigger.handle, [&nested](const auto& /*held*/) { nested.go_on(); });
  }

  void write_here(const Item& item) {
    runtime_.fetch(item.handle, item.handle.owner().value_or(0));
    runtime_.drop_copies(item.handle);
    if (item.whole->is_split && item.whole->spans_ranks) {
      EXPECT_THROW(runtime_.overwrite(item.handle), UsageError);
      return;
    }
    const bool overwrites = calls_.one_in(2);
    if (!overwrites && !item.is_readable()) {
      if (item.handle.is_here()) {
        EXPECT_THROW(runtime_.write(item.handle), TaskError);
      }
      return;
    }
    const Word salt = calls_.good_salt();
    const auto change = [&](View view) { spread(1, salt, view, !overwrites); };
    if (item.handle.is_here())
      change(*(overwrites ? runtime_.overwrite(item.handle) : runtime_.write(item.handle)));
    const Values result{item.expected()};
    change(result.view);
    item.store(result.view);
  }

  void check(const Item& item) {
    calls_.note_use(item);
    runtime_.broadcast(item.handle);
    if (calls_.one_in(2) && (features_.fails || item.is_readable())) return calls_.check_later(item);
    check_now(item);
  }

  void check_now(const Item& item) {
    if (item.is_readable()) {
      EXPECT_EQ(digest(*runtime_.read(item.handle)), digest(item.expected()));
    } else {
      EXPECT_THROW(runtime_.read(item.handle), TaskError);
    }
  }

  void wait() {
    std::string message;
    try {
      runtime_.wait();
    } catch (const TaskError& error) {
      EXPECT_THAT(error.failure().cause,
                  ::testing::AnyOf(planned_failure, ::testing::HasSubstr("never written")));
      message = error.what();
    }
    calls_.check_lent_memory();
    bool must_throw = std::exchange(calls_.must_throw, false);
    bool may_throw = std::exchange(calls_.may_throw, false);
    for (NestedProgram& nested : nested_) {
      EXPECT_EQ(nested.links_left, 0) << "the wait ended before the tasks that tasks submitted";
      nested.calls.check_lent_memory();
      for (const Item& item : nested.calls.items()) check_now(item);
      must_throw |= nested.calls.must_throw;
      may_throw |= nested.calls.may_throw;
    }
    nested_.clear();
    EXPECT_TRUE(!must_throw || !message.empty()) << "a failure was lost";
    EXPECT_TRUE(must_throw || may_throw || message.empty()) << message;
    EXPECT_EQ(runtime_.all_gather(message), std::vector(runtime_.ranks(), message));
  }

  Runtime& runtime_;
  const Codelets& codelets_;
  Features features_;
  bool may_nest_;
  Calls calls_;
  std::list<NestedProgram> nested_;
};

}  // namespace

void check_random_program(Runtime& runtime, std::uint64_t seed, const Codelets& codelets) {
  RandomProgram program{runtime, seed, codelets};
  for (int step = 0; step < 150; ++step) program.step();
  program.finish();
}

}  // namespace orrery::testing

#include "support/random_tree.hpp"

#include <gtest/gtest.h>

#include <memory>
#include <random>

#include "support/random_item.hpp"

namespace orrery::testing {
namespace {

using namespace random;

enum class Right : std::uint8_t { read, write, reduce };

/// Data as the runtime has it, or as the sequential run does. A part's view lies in its whole.
struct Operand {
  Handle<Data> handle;
  View view;
  std::shared_ptr<Values> values;
  Right right = Right::write;
};

/// Makes the same random calls through a runtime, or with none, at once.
class Caller {
 public:
  Caller(Runtime* runtime, std::uint64_t seed, int depth, std::vector<Operand> operands)
      : runtime_{runtime}, random_{seed}, depth_{depth}, data_{std::move(operands)} {}

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  const std::vector<Operand>& data() const { return data_; }

  void create(std::optional<int> owner) {
    const Data::Shape shape{1 + static_cast<std::int64_t>(below(9)), 1 + static_cast<std::int64_t>(below(3))};
    Operand& made = data_.emplace_back();
    if (runtime_ != nullptr) made.handle = runtime_->create<Data>(shape, {.owner = owner});
    made.values = std::make_shared<Values>(shape.rows, shape.cols);
    made.view = made.values->view;
    call<Fill>(codelets_.fill, made);
  }

  void split(const Operand& whole, const std::vector<int>& owners) {
    const auto cut = static_cast<std::int64_t>(below(whole.view.rows));
    if (cut == 0 || whole.right == Right::reduce) return;
    const Split how{.sizes = {cut, whole.view.rows - cut}, .owners = owners};
    const auto parts = runtime_ != nullptr ? whole.handle.split(how) : std::vector<Part<Data>>(2);
    for (const std::int64_t part : {0, 1}) {
      data_.push_back({parts[part],
                       Data::slice(whole.view, {part * cut, 0}, {how.sizes[part], whole.view.cols}),
                       whole.values, whole.right});
    }
  }

  void make_calls() {
    for (auto count = below(7); count-- > 0;) {
      const auto kind = below(8);
      if (kind == 0) create(std::nullopt);
      if (kind == 1) split(any(), {});
      if (kind >= 2) make_task({});
    }
  }

  void make_task(const TaskOptions& options) {
    const Operand from = any();
    const Operand to = any();
    // An operand that is both read and changed through two handles has no defined contents.
    if (from.right == Right::reduce || to.right == Right::read || from.values == to.values) return;
    options_ = options;
    const auto kind = to.right == Right::reduce ? below(2) : below(8);
    if (kind == 0 || (kind == 1 && depth_ == 0)) return call<Accumulate>(codelets_.reduce, from, to);
    if (kind == 1) return recurse<Reduce<Data, Sum>>(from, to, Right::reduce);
    if (kind == 2) return call<Accumulate>(codelets_.commute, from, to);
    if (kind == 3) {
      if (runtime_ != nullptr) runtime_->discard(to.handle);
      return call<Combine>(codelets_.combine, from, from, to);
    }
    if (depth_ == 0) return call<Accumulate>(codelets_.commute, from, to);
    kind == 4 ? recurse<Commute<Data>>(from, to, Right::reduce)
              : recurse<InOut<Data>>(from, to, Right::write);
  }

 private:
  Operand any() { return data_[below(data_.size())]; }

  template <class Kernel, class... Operands>
  void call(const auto& codelet, const Operands&... operands) {
    const Word salt = 1 + below(1000);
    if (runtime_ == nullptr) return Kernel::run(salt, operands.view...);
    runtime_->submit(codelet(salt, operands.handle...), std::exchange(options_, {}));
  }

  template <class Mode>
  void recurse(Operand from, Operand to, Right right) {
    from.right = Right::read;
    to.right = right;
    const auto kernel = [runtime = runtime_, seed = random_(), depth = depth_ - 1, from, to](ConstView in,
                                                                                             View out) {
      Accumulate::run(seed, in, out);
      Caller{runtime, seed, depth, {from, to}}.make_calls();
    };
    if (runtime_ == nullptr) return kernel(from.view, to.view);
    runtime_->submit(task("parent", kernel, In<Data>{from.handle}, Mode{to.handle}),
                     std::exchange(options_, {}));
  }

  Runtime* runtime_;
  std::mt19937_64 random_;
  int depth_;
  std::vector<Operand> data_;
  TaskOptions options_;
  Codelets codelets_;
};

std::vector<Operand> run_roots(Runtime* runtime, std::uint64_t seed, int ranks) {
  Caller roots{runtime, seed, 4, {}};
  const auto some_rank = [&] { return static_cast<int>(roots.below(ranks)); };
  const bool is_distributed = seed % 4 != 0;
  for (int count = 0; count < 8; ++count)
    roots.create(is_distributed ? std::optional{some_rank()} : std::nullopt);
  for (int step = 0; step < 60; ++step) {
    const auto kind = roots.below(30);
    const Operand whole = roots.data()[roots.below(8)];
    if (kind == 0)
      roots.split(whole, is_distributed ? std::vector{some_rank(), some_rank()} : std::vector<int>{});
    if (kind == 1 && runtime != nullptr) runtime->wait();
    if (kind == 2 && runtime != nullptr && is_distributed) {
      HandleSet all;
      for (const Operand& operand : roots.data()) all.handles.push_back(operand.handle);
      runtime->rebalance(all);
    }
    roots.make_task({.rank = is_distributed && kind % 2 == 0 ? std::optional{any_rank} : std::nullopt});
  }
  return roots.data();
}

}  // namespace

void check_random_trees(Runtime& runtime, std::uint64_t seed) {
  const std::vector<Operand> expected = run_roots(nullptr, seed, runtime.ranks());
  const std::vector<Operand> got = run_roots(&runtime, seed, runtime.ranks());
  for (std::size_t number = 0; number < got.size(); ++number) {
    runtime.broadcast(got[number].handle);
    EXPECT_EQ(digest(*runtime.read(got[number].handle)), digest(expected[number].view)) << "data " << number;
  }
  runtime.wait();
}

}  // namespace orrery::testing

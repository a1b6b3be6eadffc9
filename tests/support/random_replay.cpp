#include "support/random_replay.hpp"

#include <gtest/gtest.h>

#include <random>

namespace orrery::testing {
namespace {

/// Data, and random calls on it. Two with one seed make the same calls.
class Loop {
 public:
  using Matrix = Handle<random::Data>;

  Loop(Runtime& runtime, std::uint64_t seed, const random::Codelets& codelets)
      : runtime_{runtime}, codelets_{codelets}, random_{seed}, body_seed_{random_()} {
    for (int whole = 0; whole < 2; ++whole) {
      const Matrix& field = wholes_.emplace_back(
          runtime.create<random::Data>({6, 5}, {.owner = 0, .host_home = whole == 0 && seed % 4 == 0}));
      runtime.submit(codelets.fill(1 + whole, field));
      const AxisSplit rows{.parts = 3, .halo = 1, .periodic = random_() % 2 == 0};
      for (const auto& part : runtime.scatter(field, {.axes = {rows, {.parts = 1 + whole}}}))
        parts_.push_back(part);
    }
    runtime.submit(
        codelets.fill(3, wholes_.emplace_back(runtime.create<random::Data>({2, 1}, {.owner = 0}))));
  }

  /// The same calls each time.
  void body() const {
    std::mt19937_64 random{body_seed_};
    const auto part = [&] { return parts_[random() % parts_.size()]; };
    const Matrix& sum = wholes_.back();
    // Only loops with no temporary data have plans.
    const bool is_plain = body_seed_ % 2 == 0;
    for (auto calls = 2 + random() % 10; calls-- > 0;) {
      const random::Word salt = 3 + 3 * (random() % 100) + 1;
      const std::array operands{part(), part(), part()};
      switch (is_plain ? std::array{0, 2, 5, 7, 7, 7, 7, 7}[random() % 8] : random() % 12) {
        case 0: runtime_.submit(codelets_.fill(salt, operands[0])); break;
        case 1: runtime_.submit(codelets_.update(salt, operands[0], operands[1], operands[2])); break;
        case 2: runtime_.submit(codelets_.commute(salt, wholes_[random() % 2], operands[0])); break;
        case 3: runtime_.discard(sum); [[fallthrough]];
        case 4:
          for (const Matrix& term : operands) runtime_.submit(codelets_.reduce(salt, term, sum));
          break;
        case 5: runtime_.submit(codelets_.combine(salt, sum, operands[0], operands[1])); break;
        case 6: {
          const Matrix temporary = runtime_.create<random::Data>({3, 3}, {.owner = 0});
          runtime_.submit(codelets_.reduce(salt, operands[0], temporary));
          runtime_.submit(codelets_.commute(salt, temporary, operands[1]));
          break;
        }
        default: runtime_.submit(codelets_.combine(salt, operands[0], operands[1], operands[2]));
      }
    }
    if (random() % 4 == 0) runtime_.discard(sum);
  }

  /// What a program may do between steps. Returns what it has seen.
  std::optional<random::Word> interrupt() {
    const Matrix part = parts_[random_() % parts_.size()];
    const Matrix whole = wholes_[random_() % wholes_.size()];
    switch (random_() % 16) {
      case 0: runtime_.submit(codelets_.fill(random::failing_salt, part)); break;
      case 1: runtime_.discard(whole); break;
      case 2: runtime_.submit(codelets_.reduce(1, part, wholes_.back())); break;
      case 3: runtime_.submit(codelets_.fill(2, whole.split(2).front())); break;
      case 4:
      case 5: return look_at(part);
      case 6:
      case 7: return look_at(whole);
      default:
        for (const Matrix& any : wholes_) runtime_.submit(codelets_.fill(5, any));
    }
    return std::nullopt;
  }

  std::vector<std::optional<random::Word>> look_at_all() const {
    std::vector<std::optional<random::Word>> seen;
    for (const Matrix& part : parts_) seen.push_back(look_at(part));
    seen.push_back(look_at(wholes_.back()));
    return seen;
  }

 private:
  std::optional<random::Word> look_at(const Matrix& data) const {
    runtime_.broadcast(data);
    try {
      return random::digest(*runtime_.read(data));
    } catch (const TaskError&) {
      return std::nullopt;
    }
  }

  Runtime& runtime_;
  const random::Codelets& codelets_;
  std::mt19937_64 random_;
  std::uint64_t body_seed_;
  std::vector<Matrix> wholes_;
  std::vector<Matrix> parts_;
};

void wait_despite_failures(Runtime& runtime) {
  try {
    runtime.wait();
  } catch (const TaskError& error) {
    EXPECT_NE(error.failure().codelet, "replay");
  }
}

}  // namespace

void check_random_replay(Runtime& runtime, std::uint64_t seed, const random::Codelets& codelets) {
  Loop submitted{runtime, seed, codelets};
  Loop replayed{runtime, seed, codelets};
  submitted.body();
  const Recording body = runtime.record([&] { replayed.body(); });
  std::mt19937_64 random{~seed};
  for (int stretch = 0; stretch < 8; ++stretch) {
    for (auto steps = random() % 9; steps-- > 0;) {
      submitted.body();
      runtime.replay(body);
    }
    if (random() % 3 == 0) {
      EXPECT_EQ(replayed.look_at_all(), submitted.look_at_all());
    }
    if (random() % 3 == 0) wait_despite_failures(runtime);
    EXPECT_EQ(replayed.interrupt(), submitted.interrupt());
  }
  EXPECT_EQ(replayed.look_at_all(), submitted.look_at_all());
  wait_despite_failures(runtime);
}

}  // namespace orrery::testing

#include <orrery/predict.hpp>

#include "docs/fixture.hpp"

namespace orrery::testing {
namespace {

TEST_F(Listings, ParallelTasksAndGroups) {
  Runtime rt{{.cpus = 4}};
  const auto x = filled(rt, 8);
#include "policies/1.inc"
#include "policies/2.inc"
  EXPECT_THAT(contents(rt, x), Each(2));
}

class Mine final : public Policy {
 public:
  void push(ReadyTask task, std::optional<int> /*from*/) noexcept override { ready_.push_back(task); }
  std::optional<ReadyTask> pop(int worker) noexcept override {
    if (ready_.empty() || !ready_.back().can_run(worker)) return std::nullopt;
    const ReadyTask newest = ready_.back();
    ready_.pop_back();
    return newest;
  }

 private:
  std::vector<ReadyTask> ready_;
};

TEST_F(Listings, APolicyOfOnesOwn) {
#include "policies/3.inc"
  EXPECT_EQ(rt.machine().policy, "mine");
  EXPECT_THAT(contents(rt, filled(rt, 3)), Each(3));
}

void smooth_on_cpu(VectorView<double> /*v*/, int /*sweeps*/) {}
#include "models/1.inc"

void solve(Runtime& rt) {
  std::vector<double> values(1000);
  rt.submit(smooth(rt.borrow(std::span{values}), 1'000'000));
  rt.wait();
}

TEST_F(Listings, APredictionFromADeclaredModel) {
  std::filesystem::copy(LISTINGS "/predict/cluster.json", ".");
#include "predict/1.inc"
  EXPECT_NEAR(prediction.seconds, 2, 0.01);
}

TEST_F(Listings, AStoredModel) {
  std::filesystem::create_directory("models");
  std::filesystem::copy(LISTINGS "/models/dgemm.0123456789abcdef.json", "models");
  const ModelStore::Contents stored = ModelStore{}.read();
  ASSERT_EQ(stored.models.size(), 1) << stored.trouble;
  EXPECT_EQ(stored.models[0].series.at(0).points.at(0).median, 0.00031);
}

}  // namespace
}  // namespace orrery::testing

// A scheduling policy of one's own: the longest task first, by the performance models.

#include <algorithm>
#include <map>
#include <vector>

#include <fmt/format.h>
#include <orrery/orrery.hpp>

namespace {

using namespace orrery;

class LongestFirst final : public Policy {
 public:
  void push(ReadyTask task, std::optional<int> /*from*/) noexcept override {
    ready_.emplace(task.seconds(0), task);
  }

  std::optional<ReadyTask> pop(int worker) noexcept override {
    const auto found =
        std::ranges::find_if(ready_, [&](const auto& entry) { return entry.second.can_run(worker); });
    if (found == ready_.end()) return std::nullopt;
    return ready_.extract(found).mapped();
  }

 private:
  std::multimap<double, ReadyTask, std::greater<>> ready_;
};

using Log = std::vector<int>;

constexpr Codelet<Out<Scalar<int>>> open_gate{.name = "open_gate", .cpu = [](auto gate) { *gate = 1; }};

/// It only notes its turn, but claims to take `length` seconds.
constexpr Codelet<In<Scalar<int>>, int, Log*> job{
    .name = "job",
    .cpu = [](auto /*gate*/, int length, Log* log) { log->push_back(length); },
    .model = {.common_cost = [](auto /*gate*/, int length, Log* /*log*/) { return length; }}};

}  // namespace

int main() {
  // One worker makes the order plain to see, and frozen models go on believing the claims.
  Runtime rt{
      {.cpus = 1,
       .policy = "longest",
       .calibrate = "freeze",
       .policies = {{"longest", [](std::span<const Worker>) { return std::make_unique<LongestFirst>(); }}}}};

  Log log;
  const auto gate = rt.create<Scalar<int>>();
  {
    const auto held = rt.overwrite(gate);  // Until this ends, no job is ready.
    rt.submit(open_gate(gate));
    for (const int length : {2, 5, 1, 4, 3}) rt.submit(job(gate, length, &log));
  }
  rt.wait();

  if (log != Log{5, 4, 3, 2, 1}) {
    fmt::print(stderr, "the jobs did not run by falling length\n");
    return 1;
  }
  fmt::print("the jobs ran by falling length\n");
}

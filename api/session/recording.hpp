#pragma once

#include <functional>
#include <mutex>
#include <variant>
#include <vector>

#include "flow/fusion.hpp"
#include "flow/references.hpp"
#include "flow/replay_plan.hpp"
#include "session.hpp"

namespace orrery::api {

/// The calls of a loop's body. A replay makes them again, or has a `Fusion` or a `ReplayPlan` do the same
/// with less work. It may outlive its session, but not be replayed then.
class Recording {
 public:
  explicit Recording(Session& session) : session_{session}, flow_{session.flow()} {}

  bool belongs_to(const Session& session) const { return session.flow() == flow_; }

  /// Also submits the task. Throws UsageError, and then keeps nothing.
  void submit(const detail::Task& task, std::span<const Reference> operands);
  // These only add calls.
  void add_discard(const Reference& datum, std::source_location site);
  void add(const Reference& datum, std::function<void(Session&, Datum*)> call);
  void add_all(const Recording& other);

  /// Any thread may call it.
  void replay();

 private:
  struct OtherCall {
    Datum* datum;
    std::function<void(Session&, Datum*)> call;
  };
  using Call = std::variant<Fusion::Call, OtherCall>;

  void repeat(const Fusion::Call& call, const TaskFlow::Observer& observer = {});
  void examine();

  Session& session_;
  std::shared_ptr<TaskFlow> flow_;
  std::vector<Reference> references_;
  std::vector<Call> calls_;
  std::once_flag is_examined_;
  /// Null if the calls could never be fused.
  std::unique_ptr<Fusion> fusion_;
  std::mutex plan_mutex_;
  /// Empty if they could never have one.
  std::optional<ReplayPlan> plan_;
};

}  // namespace orrery::api

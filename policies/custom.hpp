#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <orrery/policy.hpp>

#include "queues.hpp"
#include "scheduling/policy.hpp"

namespace orrery::policies {

/// Runs a program's own policy, and keeps threads, sleep and the runtime's own tasks out of its sight.
class Custom final : public core::Policy {
 public:
  Custom(const NamedPolicy& named, const core::PolicyContext& context);

  Traits traits() const override { return {.uses_models = true, .watches_tasks = true}; }
  core::WorkerId push(core::Node& task, core::WorkerId from) override;
  core::Node* pop(core::WorkerId worker) override;
  bool has_work(core::WorkerId worker) const override;
  bool adopt(core::Node& /*task*/, core::WorkerId /*worker*/) override { return false; }
  int width(core::Node& task) override;
  void finished(core::Node& task, core::WorkerId worker) override;
  std::optional<std::string> withholder() const override {
    return kept_ != 0 ? std::optional{name_} : std::nullopt;
  }
  void set_takers(const core::Takers& takers, core::NodeList& waiting) override;

 private:
  /// The policy's state has changed, so any worker may now get a task.
  void raise_hopes();

  std::string name_;
  std::function<void()> wake_all_;
  /// The runtime's own tasks, and those that the policy gave to a worker that cannot run them.
  Queues others_;
  std::vector<std::atomic<bool>> hopeful_;
  /// Tasks that the policy has been given, and has not given back.
  std::atomic<std::size_t> kept_{0};

  std::mutex mutex_;
  std::unique_ptr<orrery::Policy> policy_;
  bool has_warned_ = false;
};

}  // namespace orrery::policies

#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <source_location>
#include <span>
#include <string_view>
#include <thread>

#include "engine/submission.hpp"

namespace orrery::core {

/// The user's own access to a datum on the host. It ends when the hold is destroyed.
class HostAcquire final : Action {
 public:
  using Callback = std::function<void(std::shared_ptr<HostAcquire>)>;

  struct Claim {
    Access access;
    std::source_location site;
    std::span<const NodeRef> after;
    /// The program's call, for messages. By default it is the one of the C++ API that has this mode.
    const char* call = nullptr;
  };
  /// Calls back once earlier tasks are done with the data, on whichever thread brings that about. The
  /// callback must check `failure`. An exception from the callback fails the access as it would a task.
  static NodeRef request(Submission& submission, const Claim& claim, Callback callback);
  /// The caller must `await` it once the submission has ended.
  static std::shared_ptr<HostAcquire> enter(Submission& submission, const Claim& claim);
  /// Blocks until earlier tasks are done with the data. Throws TaskError if it is poisoned, and UsageError if
  /// they wait for data that this thread holds.
  static void await(const std::shared_ptr<HostAcquire>& hold, std::string_view call);

  HostAcquire(const HostAcquire&) = delete;
  HostAcquire& operator=(const HostAcquire&) = delete;
  ~HostAcquire() override;

  NodeRef node() const { return node_; }
  /// Null unless the data is poisoned, and so must not be used.
  const FailurePtr& failure() const { return failure_; }
  detail::Binding binding() const { return granted_.load()->operands[0].datum->on_host(); }

 private:
  HostAcquire(Engine& engine, Callback callback) : engine_{engine}, callback_{std::move(callback)} {}

  NodeRef submit(Submission& submission, const Claim& claim);
  bool on_host(Node& node, FailurePtr& failure) override;
  bool call_back(Node& node, FailurePtr& failure);

  Engine& engine_;
  Callback callback_;
  NodeRef node_;
  /// The thread that alone can end it, if there is one.
  std::thread::id thread_;
  FailurePtr failure_;
  std::atomic<Node*> granted_{nullptr};
  /// The hold itself, once its caller has given up: it then ends as soon as it is granted.
  std::shared_ptr<HostAcquire> abandoned_;
  /// Set by the grant or by giving up, whichever comes first.
  std::atomic<bool> is_settled_{false};
};

}  // namespace orrery::core

#include "engine/host_acquire.hpp"

#include <utility>

namespace orrery::core {
namespace {

const char* call_with(detail::Mode mode) {
  if (!includes(mode, detail::Mode::write)) return "read";
  return includes(mode, detail::Mode::read) ? "write" : "overwrite";
}

}  // namespace

NodeRef HostAcquire::submit(Submission& submission, const Claim& claim) {
  const auto awaits = [](const Node& node) {
    return Awaited{"the program to release " + node.arguments_as<DataName>().text()};
  };
  // Once it is linked, a hold with a callback may be granted and gone.
  return submission.add_with({.action = this,
                              .name = claim.call != nullptr ? claim.call : call_with(claim.access.mode),
                              .site = claim.site,
                              .accesses = {&claim.access, 1},
                              .after = claim.after,
                              .awaits = awaits},
                             claim.access.datum->name);
}

std::shared_ptr<HostAcquire> HostAcquire::enter(Submission& submission, const Claim& claim) {
  const std::shared_ptr<HostAcquire> hold{new HostAcquire{*claim.access.datum->engine, nullptr}};
  hold->thread_ = std::this_thread::get_id();
  hold->node_ = hold->submit(submission, claim);
  return hold;
}

void HostAcquire::await(const std::shared_ptr<HostAcquire>& hold, std::string_view call) {
  try {
    hold->engine_.waits().until([&] { return hold->granted_.load() != nullptr; }, {call, hold->node_.node});
  } catch (...) {
    hold->abandoned_ = hold;
    if (hold->is_settled_.exchange(true)) {
      // The grant has begun, so the hold ends as any other does.
      hold->abandoned_ = nullptr;
      while (hold->granted_ == nullptr) std::this_thread::yield();
    }
    throw;
  }
  if (!hold->failure_) return;
  hold->granted_.load()->role = detail::Role::hint;  // The exception is the whole report.
  throw TaskError{*hold->failure_};
}

NodeRef HostAcquire::request(Submission& submission, const Claim& claim, Callback callback) {
  // Its node owns it until `call_back`.
  return (new HostAcquire{*claim.access.datum->engine, std::move(callback)})->submit(submission, claim);
}

HostAcquire::~HostAcquire() {
  if (granted_ == nullptr || engine_.progress_context().is_abandoned()) return;
  engine_.waits().waiters().remove_hold(*granted_);
  engine_.complete(*granted_, failure_);
}

bool HostAcquire::on_host(Node& node, FailurePtr& failure) {
  if (!failure) failure = engine_.failures().breakdown();
  if (is_settled_.exchange(true)) {
    const std::shared_ptr<HostAcquire> self = std::move(abandoned_);
    // Staging has thrown away the contents of data that was to be overwritten.
    if (node.operands[0].reads()) {
      node.role = detail::Role::hint;
    } else {
      failure = engine_.failures().make(node, "it was given up in a deadlock");
    }
    return true;
  }
  engine_.waits().waiters().add_hold(node, thread_);
  failure_ = failure;
  if (callback_) return call_back(node, failure);
  ProgressContext& progress_context = engine_.progress_context();  // Once granted, this object may be gone.
  granted_ = &node;
  progress_context.notify();
  return false;
}

bool HostAcquire::call_back(Node& node, FailurePtr& failure) {
  node_ = {&node, node.serial};
  // If the callback does not keep the hold, the engine's own loop finishes the node. Finishing it from the
  // destructor would nest as deep as a chain of callbacks is long.
  const auto ends_here = std::make_shared<std::atomic<std::thread::id>>(std::this_thread::get_id());
  bool ended = false;
  std::shared_ptr<HostAcquire> self{this, [ends_here, &ended, &failure](HostAcquire* hold) {
                                      if (*ends_here == std::this_thread::get_id()) {
                                        hold->engine_.waits().waiters().remove_hold(*hold->granted_);
                                        hold->granted_ = nullptr;
                                        failure = hold->failure_;
                                        ended = true;
                                      }
                                      delete hold;
                                    }};
  granted_ = &node;
  try {
    std::exchange(callback_, nullptr)(self);
  } catch (...) {
    failure_ = engine_.failures().make(node, std::current_exception());
  }
  self.reset();
  *ends_here = std::thread::id{};
  return ended;
}

}  // namespace orrery::core

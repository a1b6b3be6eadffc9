#pragma once

#include <memory>

#include <orrery/error.hpp>

#include "node/node.hpp"

namespace orrery::core {

/// Null stands for success. One failure is shared by all the data that it poisons.
using FailurePtr = std::shared_ptr<const Failure>;

/// Carries out nodes that are not tasks: sends, receives, the user's own accesses. One action may serve many
/// nodes, whose arguments tell them apart. It is called from any thread, with no engine lock held, and must
/// not block.
class Action {
 public:
  virtual ~Action() = default;

  /// The predecessors have finished. Return true to have the operands brought to the host now, or else call
  /// `Engine::stage` or `Engine::complete` later. An exception fails the node.
  virtual bool on_ready(Node& /*node*/) { return true; }

  /// The operands are on the host, unless `failure` tells why not. Return true to finish the node with that
  /// outcome, or else call `Engine::complete` later.
  virtual bool on_host(Node& /*node*/, FailurePtr& /*failure*/) { return true; }
};

}  // namespace orrery::core

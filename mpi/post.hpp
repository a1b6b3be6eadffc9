#pragma once

#include <unordered_map>

#include "engine/submission.hpp"
#include "messenger.hpp"

namespace orrery::mpi {

/// Adds the nodes of messages: transfers that the program asks for itself, between any two handles of one
/// size. Those with the same tag and peer take place in the order of their submission. Any thread may call
/// it.
class Post {
 public:
  struct Message {
    const char* name;
    HandleId id;  ///< It `is_message`.
    int peer;
    core::Access access;  ///< One that reads is sent, and any other is received into.
    const WireForm* form = nullptr;
    int priority = 0;
    bool is_synchronous = false;
    Receipt* receipt = nullptr;
  };

  explicit Post(Messenger& messenger) : messenger_{messenger} {}

  core::NodeRef add(core::Submission& submission, const Message& message, core::NodeRef after = {});

 private:
  core::NodeRef& latest_like(const TransferKey& key);

  Messenger& messenger_;
  /// A key's number tells sends from receives.
  std::unordered_map<TransferKey, core::NodeRef, TransferKey::Hasher> latest_;
  std::size_t sweep_at_ = 0;
};

}  // namespace orrery::mpi

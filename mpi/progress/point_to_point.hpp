#pragma once

#include "engine/submission.hpp"
#include "progress/progress_engine.hpp"
#include "transfer/tag_order.hpp"

namespace orrery::mpi {

/// Adds the nodes of messages: transfers that the program asks for itself, between any two handles of one
/// size. Those with the same tag and peer take place in the order of their submission. Any thread may call
/// it.
class PointToPoint {
 public:
  struct Message {
    const char* name;
    HandleId id;  ///< It `is_message`.
    Rank peer;
    core::Access access;  ///< One that reads is sent, and any other is received into.
    const WireForm* form = nullptr;
    int priority = 0;
    bool is_synchronous = false;
    Receipt* receipt = nullptr;
  };

  explicit PointToPoint(ProgressEngine& progress_engine) : progress_engine_{progress_engine} {}

  core::NodeRef add(core::Submission& submission, const Message& message, core::NodeRef after = {});

 private:
  ProgressEngine& progress_engine_;
  TagOrder order_;
};

}  // namespace orrery::mpi

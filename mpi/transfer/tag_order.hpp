#pragma once

#include <unordered_map>

#include "transfer/transfer.hpp"

namespace orrery::mpi {

/// Tagged transfers are matched in the order in which they start. So each must follow the one submitted
/// before it with the same tag, peer and direction, which this class remembers until it has finished. Call it
/// under the submission lock.
class TagOrder {
 public:
  /// The caller adds its node after this one, and puts it in its place.
  core::NodeRef& latest(HandleId id, Rank peer, bool sends) {
    if (latest_.size() >= sweep_at_) {
      std::erase_if(latest_, [](const auto& entry) { return !entry.second.unfinished(); });
      sweep_at_ = 2 * latest_.size() + 64;
    }
    id.collection &= ~HandleId::with_own_tag;
    return latest_[{id, sends ? 1U : 0U, peer}];
  }

 private:
  std::unordered_map<TransferKey, core::NodeRef, TransferKey::Hasher> latest_;
  std::size_t sweep_at_ = 0;
};

}  // namespace orrery::mpi

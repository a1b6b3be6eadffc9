#include "transfer/transfer_state.hpp"

#include "trace/recorder.hpp"

namespace orrery::mpi {

void TransferState::record(const core::Node& node, bool is_send, std::uint64_t bytes) const {
  core::Recorder* recorder = local.recorder;
  if (recorder == nullptr) return;
  const TransferKey& key = key_of(node);
  const Rank me = transport.position().rank;
  core::Hash id;
  id.add(key.handle.collection).add(key.handle.index).add(key.number);
  id.add(is_send ? me : key.peer).add(is_send ? key.peer : me);
  recorder->carries(node, {is_send, key.peer, bytes, id.value()});
}

}  // namespace orrery::mpi

#include "post.hpp"

#include <array>

namespace orrery::mpi {

core::NodeRef Post::add(core::Submission& submission, const Message& message, core::NodeRef after) {
  const bool sends = includes(message.access.mode, core::Mode::read);
  core::NodeRef& latest = latest_like({message.id, sends ? 1U : 0U, message.peer});
  const Transfer transfer{.key = {message.id, 0, message.peer}, .form = message.form};
  latest = submission.add_with({.action = sends ? &messenger_.send() : &messenger_.receive(),
                                .name = message.name,
                                .accesses = {&message.access, 1},
                                .priority = message.priority,
                                .after = std::array{latest, after},
                                .awaits = sends ? awaited_by_send : awaited_by_receive},
                               MessageTransfer{transfer, message.receipt, message.is_synchronous});
  return latest;
}

core::NodeRef& Post::latest_like(const TransferKey& key) {
  if (latest_.size() >= sweep_at_) {
    std::erase_if(latest_, [](const auto& entry) { return !entry.second.unfinished(); });
    sweep_at_ = 2 * latest_.size() + 64;
  }
  return latest_[key];
}

}  // namespace orrery::mpi

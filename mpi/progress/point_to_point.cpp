#include "progress/point_to_point.hpp"

#include <array>

namespace orrery::mpi {

core::NodeRef PointToPoint::add(core::Submission& submission, const Message& message, core::NodeRef after) {
  const bool sends = includes(message.access.mode, core::Mode::read);
  core::NodeRef& latest = order_.latest(message.id, message.peer, sends);
  const Transfer transfer{.key = {message.id, 0, message.peer}, .form = message.form};
  latest = submission.add_with({.action = sends ? &progress_engine_.send() : &progress_engine_.receive(),
                                .name = message.name,
                                .accesses = {&message.access, 1},
                                .priority = message.priority,
                                .after = std::array{latest, after},
                                .awaits = sends ? awaited_by_send : awaited_by_receive},
                               MessageTransfer{transfer, message.receipt, message.is_synchronous});
  return latest;
}

}  // namespace orrery::mpi

// Calls that ranks make together, built from messages.

#include <climits>

#include <array>
#include <vector>

#include "mpi/messages.hpp"
#include "mpi/reduction.hpp"

namespace orrery::starpu {
namespace {

using Kind = Message::Kind;

void barrier(MPI_Comm comm) {
  constexpr const char* call = "starpu_mpi_barrier";
  const Communicator& within = world().communicators[comm];
  const bool waits_for_work = world().minor_version < 4;
  if (waits_for_work) wait_for_local_work(world(), call, mpi::ProgressEngine::Transfers::matched);
  starpu_data_handle_t told = nullptr;
  starpu_data_handle_t heard = nullptr;
  starpu_void_data_register(&told);
  starpu_void_data_register(&heard);
  const auto step = [&](Kind kind, starpu_data_handle_t nothing, int offset) {
    const int rank = (within.rank + offset + within.size()) % within.size();
    return post({call, kind, nothing, rank, 0, comm, INT_MAX, Communicator::Use::barriers});
  };
  if (waits_for_work) {
    // A rank's messages are matched in order, so after hearing from each, all their earlier ones have been.
    std::vector<api::Ticket> steps;
    for (int distance = 1; distance < within.size(); ++distance)
      steps.insert(steps.end(), {step(Kind::receive, heard, -distance), step(Kind::send, told, distance)});
    wait_for(call, steps);
    wait_for_local_work(world(), call, mpi::ProgressEngine::Transfers::matched);
  } else {
    // In each round a rank hears from one twice as far away, which has heard from all those in between.
    for (int distance = 1; distance < within.size(); distance *= 2)
      wait_for(call, std::array{step(Kind::receive, heard, -distance), step(Kind::send, told, distance)});
  }
  starpu_data_unregister_submit(told);
  starpu_data_unregister_submit(heard);
}

/// Settles the data for a transfer outside the cache, and returns it.
Registration& settled(const char* call, starpu_data_handle_t handle, const Communicator& within) {
  Registration& data = owned(handle, call);
  data.bind(world(), within);
  end_reduction(world(), data, 0);
  return data;
}

Message move(const char* call, Kind kind, starpu_data_handle_t handle, int rank, Registration& tagged,
             int priority = 0) {
  tagged.prepare_to_travel(world(), call);
  return {call, kind, handle, rank, tagged.tag, tagged.comm, priority, Communicator::Use::collectives};
}

enum class Direction : std::uint8_t { from_root, to_root };

int spread(const char* call, Direction direction, std::span<starpu_data_handle_t> handles, int root,
           MPI_Comm comm, Callback on_sent, Callback on_received) {
  guarded([&] {
    const Communicator& within = world().communicators[comm];
    within.peer(root);
    const bool is_root = within.rank == root;
    const bool sends = is_root == (direction == Direction::from_root);
    std::vector<Message> messages;
    for (starpu_data_handle_t handle : handles) {
      if (handle == nullptr) continue;
      Registration& data = settled(call, handle, within);
      if (direction == Direction::from_root) {
        data.flush_overlapping(world());
        flow().distribute([&](mpi::Steps& /*steps*/) { data.forget_copies(); });
      }
      if (is_root != (data.given_rank == within.rank))
        messages.push_back(
            move(call, sends ? Kind::send : Kind::receive, handle, is_root ? data.given_rank : root, data));
    }
    post(messages, sends ? on_sent : on_received);
  });
  return 0;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_barrier(MPI_Comm comm) {
  guarded([&] { barrier(comm); });
  return 0;
}

int starpu_mpi_scatter_detached(starpu_data_handle_t* handles, int count, int root, MPI_Comm comm,
                                void (*on_sent)(void*), void* sent_argument, void (*on_received)(void*),
                                void* received_argument) {
  return spread("starpu_mpi_scatter_detached", Direction::from_root, {handles, handles + count}, root, comm,
                {on_sent, sent_argument}, {on_received, received_argument});
}

int starpu_mpi_gather_detached(starpu_data_handle_t* handles, int count, int root, MPI_Comm comm,
                               void (*on_sent)(void*), void* sent_argument, void (*on_received)(void*),
                               void* received_argument) {
  return spread("starpu_mpi_gather_detached", Direction::to_root, {handles, handles + count}, root, comm,
                {on_sent, sent_argument}, {on_received, received_argument});
}

int starpu_mpi_data_cpy(starpu_data_handle_t to, starpu_data_handle_t from, MPI_Comm comm, int asynchronous,
                        void (*callback)(void*), void* argument) {
  return starpu_mpi_data_cpy_priority(to, from, comm, asynchronous, callback, argument, 0);
}

int starpu_mpi_data_cpy_priority(starpu_data_handle_t to, starpu_data_handle_t from, MPI_Comm comm,
                                 int asynchronous, void (*callback)(void*), void* argument, int priority) {
  return guarded([&] {
    constexpr const char* call = "starpu_mpi_data_cpy";
    const Communicator& within = world().communicators[comm];
    const int sender = settled(call, from, within).given_rank;
    Registration& target = settled(call, to, within);
    const bool sends = within.rank == sender;
    const bool receives = within.rank == target.given_rank;
    starpu_mpi_cache_flush(comm, to);
    target.flush_overlapping(world());
    if (sends && receives)
      return starpu_data_cpy_priority(to, from, asynchronous, callback, argument, priority);
    if (!sends && !receives) return 0;

    const std::array transfer{sends ? move(call, Kind::send, from, target.given_rank, target, priority)
                                    : move(call, Kind::receive, to, sender, target, priority)};
    if (asynchronous != 0) {
      post(transfer, {callback, argument});
    } else {
      wait_for(call, std::array{post(transfer.front())});
      if (callback != nullptr) callback(argument);
    }
    return 0;
  });
}

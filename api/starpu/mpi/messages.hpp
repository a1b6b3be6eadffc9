#pragma once

#include <atomic>
#include <span>

#include "flow/local_calls.hpp"
#include "mpi/world.hpp"

namespace orrery::starpu {

/// One send or receive that the program, or a collective, asks for.
struct Message {
  enum class Kind : std::uint8_t { send, synchronous_send, receive };

  const char* call;
  Kind kind;
  starpu_data_handle_t handle;
  /// The other end. A receive may have MPI's wildcards for this and the tag.
  int rank;
  starpu_mpi_tag_t tag;
  MPI_Comm comm;
  int priority = 0;
  Communicator::Use use = Communicator::Use::messages;
  bool is_sequential = true;
};

struct Callback {
  void (*function)(void*) = nullptr;
  void* argument = nullptr;
};

/// What the front end does before the distributor sends a handle to a rank, or receives it from there.
void prepare_move(World& ranks, const Communicator& within, const Registration& data, int rank, bool sends,
                  Site site = {});

/// Throws UsageError. The receipt must last until the node has finished.
api::Ticket post(const Message& message, mpi::Receipt* receipt = nullptr);

/// Calls back once they have all ended. If there are any, that happens on a thread that drives the messages,
/// so the caller may hold a lock that the callback takes.
void post(std::span<const Message> messages, Callback callback);

/// Calls back once those nodes have finished, and returns the node that does so. With no function it does
/// nothing.
api::Ticket call_after(const char* call, std::span<const api::Ticket> nodes, Callback callback);

/// Lets a thread test for the end of some nodes, or wait for it. It must live until then.
class Completion {
 public:
  void follow(const char* call, std::span<const api::Ticket> nodes);
  bool test() const;
  void wait(const char* call) const;

 private:
  std::atomic<bool> has_come_{false};
  api::Ticket node_;
};

void wait_for(const char* call, std::span<const api::Ticket> nodes);

}  // namespace orrery::starpu

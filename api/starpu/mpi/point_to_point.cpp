// Sends and receives, in all the ways of learning that they have ended.

#include <memory>
#include <vector>

#include "mpi/messages.hpp"

namespace orrery::starpu {
namespace {

constexpr Message::Kind sends = Message::Kind::send;
constexpr Message::Kind sends_synchronously = Message::Kind::synchronous_send;
constexpr Message::Kind receives = Message::Kind::receive;

class Request {
 public:
  explicit Request(const Message& message) : message_{message} {
    const api::Ticket node = post(message, &receipt_);
    ending.follow(message.call, {&node, 1});
  }

  void report(MPI_Status* status) const {
    if (status == MPI_STATUS_IGNORE) return;
    const bool has_received = receipt_.sender != mpi::any_sender;
    const bool names_sender = message_.rank != MPI_ANY_SOURCE;
    status->MPI_SOURCE =
        names_sender ? message_.rank : world().communicators[message_.comm].rank_of(receipt_.sender);
    status->MPI_TAG = static_cast<int>(has_received ? receipt_.tag : message_.tag);
    status->MPI_ERROR = MPI_SUCCESS;
    MPI_Status_set_elements_x(status, MPI_BYTE, static_cast<MPI_Count>(receipt_.bytes));
    MPI_Status_set_cancelled(status, 0);
  }

  Completion ending;

 private:
  Message message_;
  mpi::Receipt receipt_;
};

int blocking(const Message& message, MPI_Status* status = MPI_STATUS_IGNORE) {
  guarded([&] {
    const Request request{message};
    request.ending.wait(message.call);
    request.report(status);
  });
  return 0;
}

int immediate(const Message& message, starpu_mpi_req* request) {
  *request = guarded([&] { return new Request{message}; });
  return 0;
}

Request& request_in(starpu_mpi_req* request) {
  if (request == nullptr || *request == nullptr)
    throw UsageError{"the request was never started, or has already ended"};
  return *static_cast<Request*>(*request);
}

void end_request(starpu_mpi_req* request, MPI_Status* status) {
  std::unique_ptr<Request> { static_cast<Request*>(std::exchange(*request, nullptr)) } -> report(status);
}

int detached(const Message& message, Callback callback) {
  guarded([&] { post({&message, 1}, callback); });
  return 0;
}

Callback unlocking(starpu_tag_t tag) {
  const auto unlock = [](void* kept) {
    starpu_tag_notify_from_apps(*std::unique_ptr<starpu_tag_t>{static_cast<starpu_tag_t*>(kept)});
  };
  return {unlock, guarded([&] { return new starpu_tag_t{tag}; })};
}

/// `priorities` may be null.
int all_detached(const char* name, Message::Kind kind, unsigned count, const starpu_data_handle_t* handles,
                 const int* ranks, const starpu_mpi_tag_t* tags, const int* priorities, const MPI_Comm* comms,
                 starpu_tag_t unlocked) {
  guarded([&] {
    std::vector<Message> messages(count);
    for (unsigned i = 0; i < count; ++i)
      messages[i] = {
          name, kind, handles[i], ranks[i], tags[i], comms[i], priorities != nullptr ? priorities[i] : 0};
    post(messages, unlocking(unlocked));
  });
  return 0;
}

}  // namespace
}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_send(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm) {
  return starpu_mpi_send_prio(handle, to, tag, 0, comm);
}

int starpu_mpi_send_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                         MPI_Comm comm) {
  return blocking({"starpu_mpi_send", sends, handle, to, tag, comm, priority});
}

int starpu_mpi_recv(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, MPI_Comm comm,
                    MPI_Status* status) {
  return starpu_mpi_recv_prio(handle, from, tag, 0, comm, status);
}

int starpu_mpi_recv_prio(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, int priority,
                         MPI_Comm comm, MPI_Status* status) {
  return blocking({"starpu_mpi_recv", receives, handle, from, tag, comm, priority}, status);
}

int starpu_mpi_isend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                     MPI_Comm comm) {
  return starpu_mpi_isend_prio(handle, request, to, tag, 0, comm);
}

int starpu_mpi_isend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                          int priority, MPI_Comm comm) {
  return immediate({"starpu_mpi_isend", sends, handle, to, tag, comm, priority}, request);
}

int starpu_mpi_issend(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                      MPI_Comm comm) {
  return starpu_mpi_issend_prio(handle, request, to, tag, 0, comm);
}

int starpu_mpi_issend_prio(starpu_data_handle_t handle, starpu_mpi_req* request, int to, starpu_mpi_tag_t tag,
                           int priority, MPI_Comm comm) {
  return immediate({"starpu_mpi_issend", sends_synchronously, handle, to, tag, comm, priority}, request);
}

int starpu_mpi_irecv(starpu_data_handle_t handle, starpu_mpi_req* request, int from, starpu_mpi_tag_t tag,
                     MPI_Comm comm) {
  return immediate({"starpu_mpi_irecv", receives, handle, from, tag, comm}, request);
}

int starpu_mpi_wait(starpu_mpi_req* request, MPI_Status* status) {
  guarded([&] {
    request_in(request).ending.wait("starpu_mpi_wait");
    end_request(request, status);
  });
  return 0;
}

int starpu_mpi_test(starpu_mpi_req* request, int* has_ended, MPI_Status* status) {
  guarded([&] {
    *has_ended = request_in(request).ending.test() ? 1 : 0;
    if (*has_ended != 0) end_request(request, status);
  });
  return 0;
}

int starpu_mpi_isend_detached(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* argument) {
  return starpu_mpi_isend_detached_prio(handle, to, tag, 0, comm, callback, argument);
}

int starpu_mpi_isend_detached_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                                   MPI_Comm comm, void (*callback)(void*), void* argument) {
  return detached({"starpu_mpi_isend_detached", sends, handle, to, tag, comm, priority},
                  {callback, argument});
}

int starpu_mpi_issend_detached(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, MPI_Comm comm,
                               void (*callback)(void*), void* argument) {
  return starpu_mpi_issend_detached_prio(handle, to, tag, 0, comm, callback, argument);
}

int starpu_mpi_issend_detached_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag, int priority,
                                    MPI_Comm comm, void (*callback)(void*), void* argument) {
  return detached({"starpu_mpi_issend_detached", sends_synchronously, handle, to, tag, comm, priority},
                  {callback, argument});
}

int starpu_mpi_irecv_detached(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, MPI_Comm comm,
                              void (*callback)(void*), void* argument) {
  return starpu_mpi_irecv_detached_prio(handle, from, tag, 0, comm, callback, argument);
}

int starpu_mpi_irecv_detached_prio(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag, int priority,
                                   MPI_Comm comm, void (*callback)(void*), void* argument) {
  return detached({"starpu_mpi_irecv_detached", receives, handle, from, tag, comm, priority},
                  {callback, argument});
}

int starpu_mpi_irecv_detached_sequential_consistency(starpu_data_handle_t handle, int from,
                                                     starpu_mpi_tag_t tag, MPI_Comm comm,
                                                     void (*callback)(void*), void* argument,
                                                     int sequential) {
  Message message{"starpu_mpi_irecv_detached", receives, handle, from, tag, comm};
  message.is_sequential = sequential != 0;
  return detached(message, {callback, argument});
}

int starpu_mpi_isend_detached_unlock_tag(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag,
                                         MPI_Comm comm, starpu_tag_t unlocked) {
  return starpu_mpi_isend_array_detached_unlock_tag(1, &handle, &to, &tag, &comm, unlocked);
}

int starpu_mpi_isend_detached_unlock_tag_prio(starpu_data_handle_t handle, int to, starpu_mpi_tag_t tag,
                                              int priority, MPI_Comm comm, starpu_tag_t unlocked) {
  return starpu_mpi_isend_array_detached_unlock_tag_prio(1, &handle, &to, &tag, &priority, &comm, unlocked);
}

int starpu_mpi_irecv_detached_unlock_tag(starpu_data_handle_t handle, int from, starpu_mpi_tag_t tag,
                                         MPI_Comm comm, starpu_tag_t unlocked) {
  return starpu_mpi_irecv_array_detached_unlock_tag(1, &handle, &from, &tag, &comm, unlocked);
}

int starpu_mpi_isend_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* to,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms,
                                               starpu_tag_t unlocked) {
  return starpu_mpi_isend_array_detached_unlock_tag_prio(count, handles, to, tags, nullptr, comms, unlocked);
}

int starpu_mpi_isend_array_detached_unlock_tag_prio(unsigned count, starpu_data_handle_t* handles, int* to,
                                                    starpu_mpi_tag_t* tags, int* priorities, MPI_Comm* comms,
                                                    starpu_tag_t unlocked) {
  return all_detached("starpu_mpi_isend_detached", sends, count, handles, to, tags, priorities, comms,
                      unlocked);
}

int starpu_mpi_irecv_array_detached_unlock_tag(unsigned count, starpu_data_handle_t* handles, int* from,
                                               starpu_mpi_tag_t* tags, MPI_Comm* comms,
                                               starpu_tag_t unlocked) {
  return all_detached("starpu_mpi_irecv_detached", receives, count, handles, from, tags, nullptr, comms,
                      unlocked);
}

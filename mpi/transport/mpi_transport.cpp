#include "transport/mpi_transport.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <utility>

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

#include "transport/launcher.hpp"
#include "transport/mpi_lifetime.hpp"

namespace orrery::mpi {
namespace {

/// Channel `c` uses tag `c`.
constexpr int message_tag = Transport::channels;
constexpr int probe_tag = message_tag + 1;
constexpr int most_messages_a_poll = 64;
constexpr int most_messages_leaving = 32;
/// While all ranks use the rings, a caller that spins asks MPI only this often.
constexpr double seconds_between_probes = 4e-6;
/// Where the sender must copy, MPI moves about this much of one message at each poll, and a busy rank polls
/// rarely. So a payload goes as many messages.
constexpr std::size_t smallest_chunk = 128 << 10;
constexpr std::size_t usual_chunks = 32;

}  // namespace

MpiTransport::MpiTransport(MPI_Comm ranks, std::size_t chunk_bytes)
    : spans_job_{ranks == MPI_COMM_WORLD}, chunk_bytes_{chunk_bytes} {
  int level = 0;
  int is_main_thread = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main_thread);
  needs_caller_ = level < MPI_THREAD_SERIALIZED;
  if (needs_caller_ && is_main_thread == 0) {
    throw UsageError{"below MPI_THREAD_SERIALIZED, only the thread that initialised MPI may use Orrery"};
  }
  connect(ranks);
}

MpiTransport::MpiTransport(MPI_Comm ranks, InBackground /*unused*/) : spans_job_{ranks == MPI_COMM_WORLD} {
  connect(ranks);
}

void MpiTransport::connect(MPI_Comm ranks) {
  await_ranks(ranks);
  check(MPI_Comm_dup(ranks, &ranks_), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN);
  int rank = 0;
  MPI_Comm_rank(ranks_, &rank);
  position_.rank = Rank{rank};
  MPI_Comm_size(ranks_, &position_.ranks);
  check(MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host_), "MPI_Comm_split_type");
  int ranks_here = 0;
  MPI_Comm_size(host_, &ranks_here);
  neighbours_.resize(ranks_here);
  check(MPI_Allgather(&rank, 1, MPI_INT, neighbours_.data(), 1, MPI_INT, host_), "MPI_Allgather");
  position_.host = neighbours_.front();
  position_.launched_on_host = launcher_count({"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS"});
}

MpiTransport::~MpiTransport() {
  if (is_child_of_rank()) return;
  if (!is_finalised()) {
    MPI_Comm_free(&host_);
    MPI_Comm_free(&ranks_);
  }
  withdraw(*this);
}

bool MpiTransport::share_memory() {
  using Address = core::SharedFile::Address;
  int own = 0;
  MPI_Comm_rank(host_, &own);
  auto rings = std::make_unique<HostRings>(own, neighbours_.size());
  const Address mine = rings->address();
  std::vector<Address> all(neighbours_.size());
  check(MPI_Allgather(&mine, sizeof mine, MPI_BYTE, all.data(), sizeof mine, MPI_BYTE, host_),
        "MPI_Allgather");
  int works = rings->connect(all) ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &works, 1, MPI_INT, MPI_MIN, host_), "MPI_Allreduce");
  if (works != 0) rings_ = std::move(rings);
  return works != 0;
}

void MpiTransport::open() {
  if (!is_initialised()) throw UsageError{"MPI has not been initialised"};
  await_ranks(spans_job_ ? MPI_COMM_WORLD : ranks_);
  enrol(*this);
}

void MpiTransport::close() {
  is_closed_ = true;
  withdraw(*this);
}

bool MpiTransport::detach() {
  int level = 0;
  MPI_Query_thread(&level);
  return is_detached_ = level == MPI_THREAD_MULTIPLE;
}

void MpiTransport::close_for_finalise() {
  announce_shutdown();
  close();
}

bool MpiTransport::may_call_mpi() {
  if (!is_closed_.load(std::memory_order_relaxed)) return true;
  if (!is_finalising_at_exit()) abort("MPI was finalised while a runtime still needs it: call wait() first");
  return false;
}

bool MpiTransport::reaches([[maybe_unused]] DeviceKind kind) const {
#ifdef MPIX_CUDA_AWARE_SUPPORT
  // The macro's value is that of the build; the library at run time may be another.
  return kind == DeviceKind::cuda && MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

double MpiTransport::time_exchange(std::span<const std::byte> out, std::span<std::byte> in,
                                   bool /*on_device*/) {
  const int to = (position_.rank + position_.ranks / 2) % position_.ranks;
  const int from = (position_.rank + position_.ranks - position_.ranks / 2) % position_.ranks;
  check(MPI_Barrier(ranks_), "MPI_Barrier");
  const double start = MPI_Wtime();
  check(MPI_Sendrecv(out.data(), static_cast<int>(out.size()), MPI_BYTE, to, probe_tag, in.data(),
                     static_cast<int>(in.size()), MPI_BYTE, from, probe_tag, ranks_, MPI_STATUS_IGNORE),
        "MPI_Sendrecv");
  return MPI_Wtime() - start;
}

void MpiTransport::check(int result, const char* call) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(result, text.data(), &length);
  abort(fmt::format("{} failed on rank {}: {}", call, position_.rank, text.data()));
}

void MpiTransport::end_job(std::string_view reason) { abort_job(reason); }

MPI_Request* MpiTransport::add_request(const std::shared_ptr<Operation>& operation) {
  ++operation->open_requests;
  operations_.push_back(operation);
  return &requests_.emplace_back(MPI_REQUEST_NULL);
}

bool MpiTransport::has_ended(MPI_Request& request) {
  int ended = 0;
  check(MPI_Test(&request, &ended, MPI_STATUS_IGNORE), "MPI_Test");
  return ended != 0;
}

void MpiTransport::start_message(Rank peer, Bytes message) {
  if (!may_call_mpi()) return;
  if (message.size() > INT_MAX) abort("a collective call carries more than 2 GiB");
  const auto near = std::ranges::lower_bound(neighbours_, peer);
  const bool has_ring = rings_ && near != neighbours_.end() && *near == peer;
  const auto on_host = static_cast<int>(near - neighbours_.begin());
  if (has_ring && rings_->post(on_host, message)) return;
  Queue& queue = queues_[peer];
  queue.leaving < most_messages_leaving ? send_message(peer, queue, std::move(message))
                                        : queue.waiting.push_back(std::move(message));
  if (has_ring) rings_->note_detour(on_host);
}

void MpiTransport::send_message(Rank peer, Queue& queue, Bytes message) {
  MPI_Request request = MPI_REQUEST_NULL;
  check(MPI_Isend(message.data(), static_cast<int>(message.size()), MPI_BYTE, peer, message_tag, ranks_,
                  &request),
        "MPI_Isend");
  if (has_ended(request)) return;
  ++queue.leaving;
  *add_request(std::make_shared<Operation>(Operation{.message = std::move(message), .receiver = peer})) =
      request;
}

void MpiTransport::send_waiting(Rank peer, Queue& queue) {
  for (; !queue.waiting.empty() && queue.leaving < most_messages_leaving; queue.waiting.pop_front())
    send_message(peer, queue, std::move(queue.waiting.front()));
}

/// MPI matches the chunks of one channel in order.
template <class Byte, class Start>
void MpiTransport::start_chunks(std::span<Byte> payload, OnDone done, Start start) {
  if (!may_call_mpi()) return;
  const auto operation = std::make_shared<Operation>();
  operation->done = std::move(done);
  const std::size_t chunk =
      std::min(std::max(payload.size() / usual_chunks / smallest_chunk, std::size_t{1}) * smallest_chunk,
               chunk_bytes_);
  do {
    const std::size_t bytes = std::min(payload.size(), chunk);
    start(payload.data(), static_cast<int>(bytes), add_request(operation));
    payload = payload.subspan(bytes);
  } while (!payload.empty());
}

void MpiTransport::send(Rank peer, int channel, std::span<const std::byte> payload, OnDone done) {
  start_chunks(payload, std::move(done), [&](const std::byte* chunk, int bytes, MPI_Request* request) {
    check(MPI_Isend(chunk, bytes, MPI_BYTE, peer, channel, ranks_, request), "MPI_Isend");
  });
}

void MpiTransport::receive(Rank peer, int channel, std::span<std::byte> payload, OnDone done) {
  start_chunks(payload, std::move(done), [&](std::byte* chunk, int bytes, MPI_Request* request) {
    check(
        MPI_Irecv(chunk, bytes, MPI_BYTE, peer == any_peer ? MPI_ANY_SOURCE : peer, channel, ranks_, request),
        "MPI_Irecv");
  });
}

bool MpiTransport::accept_messages(const OnMessage& on_message) {
  // A caller that spins has no backlog, so a second probe would only delay the task that the message is for.
  const double now = MPI_Wtime();
  const int most = now - std::exchange(last_empty_probe_, 0) < 2e-6 ? 1 : most_messages_a_poll;
  for (int accepted = 0; accepted < most; ++accepted) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Status status;
    check(MPI_Improbe(MPI_ANY_SOURCE, message_tag, ranks_, &found, &message, &status), "MPI_Improbe");
    if (found == 0) last_empty_probe_ = now;
    if (found == 0) return accepted != 0;
    int bytes = 0;
    MPI_Get_count(&status, MPI_BYTE, &bytes);
    arriving_.resize(bytes);
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Imrecv(arriving_.data(), bytes, MPI_BYTE, &message, &request), "MPI_Imrecv");
    if (has_ended(request)) {
      on_message(Rank{status.MPI_SOURCE}, arriving_);
    } else {
      *add_request(std::make_shared<Operation>(
          Operation{.message = std::exchange(arriving_, {}), .sender = Rank{status.MPI_SOURCE}})) = request;
    }
  }
  return true;
}

/// MPI is never left out for long: a detour may be noted before its message can be seen, and the program's
/// own messages advance only while somebody calls MPI.
bool MpiTransport::is_probe_due() {
  if (!rings_ || std::ssize(neighbours_) < position_.ranks) return true;
  return rings_->take_detours() || MPI_Wtime() - last_empty_probe_ >= seconds_between_probes;
}

bool MpiTransport::poll(const OnMessage& on_message) {
  if (!may_call_mpi()) return false;
  bool accepted = rings_ && rings_->poll([&](int sender, std::span<const std::byte> message) {
    on_message(Rank{neighbours_[sender]}, message);
  });
  if (is_probe_due() && accept_messages(on_message)) accepted = true;
  if (requests_.empty()) return accepted;

  int count = 0;
  ended_.resize(requests_.size());
  statuses_.resize(requests_.size());
  check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, ended_.data(),
                     statuses_.data()),
        "MPI_Testsome");
  if (count <= 0) return accepted;

  std::vector<std::shared_ptr<Operation>> complete;
  for (const int position : std::span{ended_}.first(count)) {
    std::shared_ptr<Operation> operation = std::move(operations_[position]);
    if (--operation->open_requests == 0) complete.push_back(std::move(operation));
  }
  std::erase(requests_, MPI_REQUEST_NULL);
  std::erase(operations_, nullptr);
  for (const auto& operation : complete) {
    if (operation->receiver >= 0) {
      Queue& queue = queues_[operation->receiver];
      --queue.leaving;
      send_waiting(operation->receiver, queue);
    }
    if (operation->sender >= 0) on_message(operation->sender, operation->message);
    if (operation->done) operation->done();
  }
  return true;
}

}  // namespace orrery::mpi

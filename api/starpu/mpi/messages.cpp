#include "mpi/messages.hpp"

#include <fmt/format.h>
#include <vector>

#include <thread>

#include "data/handle.hpp"

namespace orrery::starpu {
namespace {

/// A thread that waits drives the messages itself for this long, which spares it two wake-ups.
constexpr double seconds_of_polling = 2e-3;

api::Work work_for(Callback callback) {
  return [callback](auto /*operands*/) {
    const MustNotBlock scope;
    callback.function(callback.argument);
  };
}

/// Nothing if the message is for no rank.
std::optional<mpi::PointToPoint::Message> prepare(const Message& message, mpi::Receipt* receipt) {
  if (message.handle == nullptr) throw UsageError{fmt::format("{} uses a null handle", message.call)};
  if (message.rank == MPI_PROC_NULL) return std::nullopt;
  World& ranks = world();
  const Communicator& within = ranks.communicators[message.comm];
  const bool receives = message.kind == Message::Kind::receive;
  const mpi::Rank peer =
      receives && message.rank == MPI_ANY_SOURCE ? mpi::any_sender : within.peer(message.rank);
  const starpu_mpi_tag_t tag = receives && message.tag == MPI_ANY_TAG ? mpi::any_tag : message.tag;

  mpi::HandleId id = within.id(message.use, tag);
  if (message.use == Communicator::Use::messages && tag == starpu_mpi_data_get_tag(message.handle))
    id.collection |= mpi::HandleId::with_own_tag;

  wait_for_room();
  ranks.communicators.connect(within, message.rank, !receives);
  return mpi::PointToPoint::Message{
      .name = message.call,
      .id = id,
      .peer = peer,
      .access = prepare_access(message.handle, receives ? STARPU_W : STARPU_R, message.is_sequential, {}),
      .form = form_for(message.handle),
      .priority = message.priority,
      .is_synchronous = message.kind == Message::Kind::synchronous_send,
      .receipt = receipt};
}

}  // namespace

void prepare_move(World& ranks, const Communicator& within, const Registration& data, int rank, bool sends,
                  Site site) {
  ranks.communicators.connect(within, rank, sends);
  const core::Access access = prepare_access(data.handle, sends ? STARPU_R : STARPU_W, true, site, true);
  if (api::TaskExpander::concerns(access)) ranks.flow.distribute([](mpi::Steps&) {}, {&access, 1}, site);
}

api::Ticket post(const Message& message, mpi::Receipt* receipt) {
  const auto prepared = prepare(message, receipt);
  if (!prepared) return {};
  return api::post(flow(), world().post, *prepared);
}

void post(std::span<const Message> messages, Callback callback) {
  const std::size_t ungated =
      callback.function == nullptr || messages.empty() ? messages.size() : messages.size() - 1;
  std::vector<api::Ticket> nodes;
  for (const Message& message : messages.first(ungated)) nodes.push_back(post(message));
  if (callback.function == nullptr) return;

  const auto last = messages.empty() ? std::nullopt : prepare(messages.back(), nullptr);
  last ? api::post(flow(), world().post, *last, work_for(callback), nodes)
       : call_after("a callback", nodes, callback);
}

api::Ticket call_after(const char* call, std::span<const api::Ticket> nodes, Callback callback) {
  if (callback.function == nullptr) return {};
  return api::run_on_host(flow(), {.name = call, .after = nodes}, work_for(callback));
}

void Completion::follow(const char* call, std::span<const api::Ticket> nodes) {
  const auto announce = [](void* flag) {
    core::ProgressContext& progress_context = session().progress_context();
    *static_cast<std::atomic<bool>*>(flag) = true;
    progress_context.notify();
  };
  node_ = call_after(call, nodes, {announce, &has_come_});
}

bool Completion::test() const {
  if (!has_come_) world().progress_engine.step();
  return has_come_;
}

void Completion::wait(const char* call) const {
  const core::Clock& clock = session().progress_context().driver();
  const double deadline = clock.now() + seconds_of_polling;
  while (!test() && world().progress_engine.has_work() && clock.now() < deadline) std::this_thread::yield();
  wait_until(call, [this] { return has_come_.load(); }, node_);
}

void wait_for(const char* call, std::span<const api::Ticket> nodes) {
  Completion ending;
  ending.follow(call, nodes);
  ending.wait(call);
}

}  // namespace orrery::starpu

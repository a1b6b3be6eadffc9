// How a session joins the other ranks, and leaves them.

#include <algorithm>
#include <climits>

#include "device_buffers.hpp"
#include "run_trace.hpp"
#include "session.hpp"
#include "uncaught.hpp"

namespace orrery::api {

void Session::join_cluster(const Peers& peers) {
  // Both ends of a transfer must reckon with one limit, and whichever rank finds a stall may end the job.
  const std::size_t set = messenger_->least(mpi::Purpose::start, chosen_.remote_cache.value_or(SIZE_MAX));
  const std::size_t cache =
      set != SIZE_MAX ? set : messenger_->least(mpi::Purpose::start, machine_.memory / 4);
  const std::size_t abort = messenger_->least(mpi::Purpose::start, chosen_.stall_abort.value_or(INT_MAX));
  const std::string wish = chosen_.device_buffers.value_or("auto");
  const auto device = mpi::choose_direct_device(*engine_, *transport_, *messenger_, wish);
  peers.together([&] {
    if (wish == "direct" && !device && chosen_.cuda != 0)
      throw SettingError{
          "ORRERY_DEVICE_BUFFERS=direct needs a CUDA-aware MPI, and one GPU for each rank: use auto or "
          "staged"};
  });
  distributor_ = std::make_unique<mpi::Distributor>(
      *engine_, *messenger_, position_, mpi::RemoteCache::Limit{cache, set == SIZE_MAX}, chosen_.quiet != 0);

  const std::size_t all_credit = std::min<std::size_t>(cache / 8, 16 << 20);
  messenger_->attach(*engine_,
                     {.credit = std::min<std::size_t>(all_credit / std::max(ranks() - 1, 1), 1 << 20),
                      .detach_budget = std::min<std::size_t>(cache, 64 << 20),
                      .direct_device = device,
                      .stall_abort = abort != INT_MAX ? std::optional<double>{abort} : std::nullopt,
                      .deadlock_ends_job = keeps_tasks_local_,
                      .last_call = [distributor = distributor_.get()] { return distributor->last_call(); }});
}

void Session::join(std::unique_ptr<mpi::Transport> transport) {
  if (machine_.is_predicted) throw SettingError{std::string{no_predicted_ranks}};
  transport_ = std::move(transport);
  position_ = transport_->position();
  transport_->before_abort(flush_traces);
  report_uncaught_errors(rank());
  engine_->failures().set_rank(rank());
  messenger_ = std::make_unique<mpi::Messenger>(*transport_, *lobby_);
  const Peers peers{messenger_.get(), position_};
  trace_->agree(peers);
  join_cluster(peers);
  trace_->start(engine_->recorder(), machine_);
}

void Session::leave() {
  if (const std::string stray = messenger_->leave(std::nullopt); !stray.empty())
    transport_->abort("the ranks disagree: " + stray);
  // Open MPI's launcher may crash if one rank ends the job while others are finalising.
  messenger_->sum(mpi::Purpose::leave, 0);
  lobby_->set_background(nullptr);
  former_clusters_.push_back({std::move(transport_), std::move(messenger_), std::move(distributor_)});
}

}  // namespace orrery::api

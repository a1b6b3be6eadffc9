// How a session joins the other ranks, what it decides with them, and how it leaves them.

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cstdio>

#include "cpu/openmp_binding.hpp"
#include "open_sessions.hpp"
#include "placement/verdict.hpp"
#include "progress/device_buffers.hpp"
#include "run_trace.hpp"
#include "scheduling/eligibility.hpp"
#include "session.hpp"
#include "uncaught.hpp"

namespace orrery::api {

void Session::join_cluster(const Peers& peers) {
  // Both ends of a transfer must reckon with one limit, and whichever rank finds a stall may end the job.
  const std::size_t set =
      progress_engine_->least(mpi::Purpose::start, chosen_.remote_cache.value_or(SIZE_MAX));
  const std::size_t cache =
      set != SIZE_MAX ? set : progress_engine_->least(mpi::Purpose::start, machine_.memory / 4);
  const std::size_t abort =
      progress_engine_->least(mpi::Purpose::start, chosen_.stall_abort.value_or(INT_MAX));
  const std::string wish = chosen_.device_buffers.value_or("auto");
  auto devices = mpi::choose_direct_devices(*engine_, *transport_, *progress_engine_, wish);
  peers.together([&] {
    if (wish == "direct" && devices.empty() && chosen_.cuda != 0)
      throw SettingError{
          "ORRERY_DEVICE_BUFFERS=direct needs a CUDA-aware MPI, and a GPU for each rank: use auto or "
          "staged"};
  });
  std::vector<mpi::Rank> neighbours =
      placer_.emplace(mpi::Snapshot{cost_model(), position_.host, progress_engine_.get()})
          .snapshot()
          .ranks_on(position_.host);
  share_memory(neighbours);
  distributor_ =
      std::make_unique<mpi::Distributor>(rank(), ranks(), mpi::RemoteCache::Limit{cache, set == SIZE_MAX});
  flow_->set_cluster({rank(), ranks(), distributor_->bounds()}, distributor_.get(), progress_engine_.get(),
                     chosen_.quiet != 0);

  const std::size_t all_credit = std::min<std::size_t>(cache / 8, 16 << 20);
  progress_engine_->attach(
      *engine_, {.credit = std::min<std::size_t>(all_credit / std::max(ranks() - 1, 1), 1 << 20),
                 .detach_budget = std::min<std::size_t>(cache, 64 << 20),
                 .neighbours = std::move(neighbours),
                 .direct_devices = std::move(devices),
                 .stall_abort = abort != INT_MAX ? std::optional<double>{abort} : std::nullopt,
                 .deadlock_ends_job = deadlock_ends_job_,
                 .last_call = [distributor = distributor_.get()] { return distributor->last_call(); }});
  transport_->before_shutdown([this] { leave_early(); });
  has_peers_ = ranks() > 1;
}

void Session::share_memory(std::span<const mpi::Rank> neighbours) {
  const auto holds_everywhere = [this](bool holds) {
    return progress_engine_->least(mpi::Purpose::start, holds ? 1 : 0) != 0;
  };
  if (!holds_everywhere(chosen_.shared_memory != 0)) return;
  bool is_possible = true;
  if (neighbours.size() > 1) {
    progress_engine_->exclusively([&] { is_possible = transport_->share_memory(); });
    if (is_possible) memories().host_memory.start_sharing();
    is_possible = memories().host_memory.shared() != nullptr;
  }
  machine_.shares_memory = holds_everywhere(is_possible);
}

void Session::join(std::unique_ptr<mpi::Transport> transport) {
  if (machine_.is_predicted) throw SettingError{std::string{no_predicted_ranks}};
  const devices::WithoutOpenMpBinding unbound;
  transport_ = std::move(transport);
  position_ = transport_->position();
  transport_->before_abort(end_traces);
  report_uncaught_errors(rank());
  transport_->open();
  engine_->failures().set_rank(rank());
  progress_engine_ = std::make_unique<mpi::ProgressEngine>(*transport_, *progress_context_);
  const Peers peers{progress_engine_.get(), position_};
  peers.together([this] { progress_engine_->start_helper(); });
  trace_->agree(peers);
  advise_on_cores(peers, chosen_.quiet != 0);
  join_cluster(peers);
  trace_->start(engine_->recorder(), machine_);
}

detail::Task Session::placed(detail::Task task) {
  for (const core::Access& access : task.accesses) flow_->checked(access.datum);
  if (task.options.worker) core::refuse(task, "cannot name a worker and leave its rank open");
  waits().refuse_inside_task("submitting a task for any rank");
  task.options.rank = distributor_ ? std::nullopt : std::optional{0};
  if (!distributor_) return task;
  placer_->place(task, mpi::choose_rank(task));
  distributor_->compared({task.name, task.site}, mpi::choose_rank(task), {});
  return task;
}

std::vector<double> Session::speeds(const detail::Task& task) {
  for (const core::Access& access : task.accesses) flow_->checked(access.datum);
  waits().refuse_inside_task("speeds()");
  return mpi::Snapshot{cost_model(), position_.host, progress_engine_.get()}.speeds(task);
}

core::FailurePtr Session::end_period(const core::Failures::Report& report) {
  // Both start afresh before the comparison, which throws if the ranks disagree.
  mpi::Distributor::Period period;
  flow_->distribute([&](mpi::Steps& /*steps*/) { period = distributor_->end_period(); });
  const bool has_placed = placer_->restart();
  const core::FailurePtr failure = mpi::agree_on_outcome(*progress_engine_, rank(), period, report);
  if (has_placed) placer_.emplace(mpi::Snapshot{cost_model(), position_.host, progress_engine_.get()});
  const core::FailurePtr deadlock = progress_engine_->deadlock();
  return deadlock ? deadlock : failure;
}

void Session::leave() {
  if (const std::string stray = progress_engine_->leave(std::nullopt); !stray.empty())
    transport_->abort("the ranks disagree: " + stray);
  part_from_peers(false);
  transport_->close();
  position_ = {};
  flow_->set_cluster({}, nullptr, nullptr);
  progress_context_->set_progress_hook(nullptr);
  former_clusters_.push_back({std::move(transport_), std::move(progress_engine_), std::move(distributor_)});
}

void Session::leave_early() {
  const bool interrupts_work = progress_context_->is_abandoned() || engine_->must_not_block();
  if (has_peers() && (interrupts_work || !transport_->is_usable_here())) {
    std::fflush(nullptr);
    transport_->abort(
        fmt::format("rank {} has ended {}: ending the job", rank(),
                    interrupts_work ? "inside a task or a callback" : "on a thread that may not call MPI"));
  }
  if (interrupts_work) return;
  if (has_peers()) {
    // The launcher kills this process if the others fail for want of it.
    std::fflush(stdout);
    engine_->waits().note_end_of_program();
    engine_->waits().end_pause_for_exit();
    const bool expects_more = progress_engine_->has_transfers();
    if (const std::string stray = progress_engine_->leave(std::nullopt); !stray.empty() && !expects_more)
      transport_->abort(fmt::format("rank {} has ended, but {}", rank(), stray));
    part_from_peers(false);
  }
  progress_engine_->exclusively([this] { transport_->close(); });
  if (is_exit_ending()) halt();
}

// No rank passes this exchange before all have, which matters in itself: Open MPI's launcher may crash if one
// rank ends the job while others are finalising.
void Session::part_from_peers(bool is_excused) {
  struct Calls {
    std::uint64_t digest;
    std::int64_t rank;
    /// A rank whose digest differs from that one's, or -1.
    std::int64_t dissenter;
    std::int64_t excuses;
  };
  is_excused = is_excused || has_disagreed_ || progress_engine_->deadlock();
  const auto combine = [](mpi::Bytes& lower, std::span<const std::byte> higher) {
    auto both = mpi::Reader{lower}.get<Calls>();
    const auto theirs = mpi::Reader{higher}.get<Calls>();
    if (both.dissenter < 0) both.dissenter = both.digest != theirs.digest ? theirs.rank : theirs.dissenter;
    both.excuses += theirs.excuses;
    lower = mpi::Writer{}.put(both).take();
  };
  const Calls mine{distributor_->period().calls.digest(), rank(), -1, is_excused ? 1 : 0};
  const mpi::Bytes agreed =
      progress_engine_->all_reduce(mpi::Purpose::leave, mpi::Writer{}.put(mine).take(), combine);
  if (const auto all = mpi::Reader{agreed}.get<Calls>(); all.dissenter >= 0 && all.excuses == 0) {
    if (rank() == 0) {
      transport_->abort(fmt::format(
          "the ranks disagree: ranks 0 and {} have ended with different tasks submitted since the last wait",
          all.dissenter));
    }
    progress_engine_->sum(mpi::Purpose::leave, 0);
  }
  has_peers_ = false;
}

}  // namespace orrery::api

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
namespace {

/// Groups and rank-local data are each rank's own, and foreign data may travel in a form of its own.
bool is_same_on_every_rank(const detail::Task& task) {
  return !task.options.group && std::ranges::all_of(task.accesses, [](const Access& access) {
    return (access.datum->has_owner || access.mode == Mode::scratch) && !access.datum->is_foreign;
  });
}

core::Places places_if_any(const core::Engine& engine, const detail::Task& task) {
  try {
    return engine.check(task);
  } catch (const std::exception&) {
    return 0;
  }
}

}  // namespace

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
  // A rank that polls only in the program's calls would keep others waiting, and so would one whose memory
  // a stolen task holds. A prediction knows all costs. The exchange also tells that every rank is attached.
  const bool may_steal = chosen_.stealing != 0 && !progress_engine_->needs_caller() &&
                         engine_->spiller() == nullptr && !machine_.is_predicted;
  allows_stealing_ = progress_engine_->least(mpi::Purpose::start, may_steal ? 1 : 0) != 0;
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

void Session::submit_anywhere(detail::Task task, bool waits_for_room) {
  for (const core::Access& access : task.accesses) flow_->checked(access.datum);
  if (task.options.worker) core::refuse(task, "cannot name a worker and leave its rank open");
  waits().refuse_inside_task("submitting a task for any rank");
  task.options.rank = distributor_ ? std::nullopt : std::optional{0};
  if (!distributor_) return flow_->submit(task, waits_for_room);
  auto prospect = placer_->place(task, mpi::choose_rank(task));
  distributor_->compared({task.name, task.site}, mpi::choose_rank(task), {});
  const std::uint64_t number = tasks_placed_++;
  if (!allows_stealing_ || !is_same_on_every_rank(task)) return flow_->submit(task, waits_for_room);

  Ticket node;
  task.stealable = &node;
  flow_->submit(task, waits_for_room);
  if (node.node != nullptr) {
    progress_engine_->allow_theft_of({node, number, mpi::signature_of(task), std::move(prospect)});
    return;
  }
  // The values might hold a handle to borrowed memory, and then the program's own drop of it would not wait.
  if (task.options.rank == rank() ||
      (task.kernel->destroy_arguments != nullptr && flow_->borrowed_handles != 0))
    return;
  if (const core::Places places = places_if_any(*engine_, task)) {
    progress_engine_->shadows().add(number, std::make_unique<mpi::Shadow>(task, places));
  }
}

std::vector<double> Session::speeds(const detail::Task& task) {
  for (const core::Access& access : task.accesses) flow_->checked(access.datum);
  waits().refuse_inside_task("speeds()");
  return mpi::Snapshot{cost_model(), position_.host, progress_engine_.get(), task.name}.speeds(task);
}

core::FailurePtr Session::end_period(const core::Failures::Report& report) {
  // Both start afresh before the comparison, which throws if the ranks disagree.
  mpi::Distributor::Period period;
  flow_->distribute([&](mpi::Steps& /*steps*/) { period = distributor_->end_period(); });
  const bool has_placed = placer_->restart();
  const std::unique_ptr<mpi::Shadows, decltype([](mpi::Shadows* shadows) { shadows->clear(); })> clearing{
      &progress_engine_->shadows()};
  core::FailurePtr failure = mpi::agree_on_outcome(*progress_engine_, rank(), period, report);
  if (has_placed && allows_stealing_) {
    // This rank may have stolen tasks while it waited for the others, and their failures were not in its
    // report.
    complete_all("wait()", core::Waits::OnTrouble::throw_error);
    const core::Failures::Report late = engine_->failures().take();
    const bool tells_more = late.failure && (!report.failure || (report.inherited && !late.inherited));
    failure = mpi::agree_on_outcome(*progress_engine_, rank(), {}, tells_more ? late : report);
  }
  if (has_placed) placer_.emplace(mpi::Snapshot{cost_model(), position_.host, progress_engine_.get()});
  const core::FailurePtr deadlock = progress_engine_->deadlock();
  return deadlock ? deadlock : failure;
}

void Session::leave() {
  progress_engine_->stop_stealing();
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
    progress_engine_->stop_stealing();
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

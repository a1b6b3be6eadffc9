#include "mpi/exchange.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "data/handle.hpp"
#include "mpi/messages.hpp"
#include "mpi/reduction.hpp"
#include "support/messages.hpp"

namespace orrery::starpu {

TaskExchange::TaskExchange(MPI_Comm comm, const Task& task, const InsertExtras& extras)
    : within_{ranks_.communicators[comm]}, task_{task} {
  for (const starpu_data_descr& operand : task.operands) {
    if (is_guest(operand.handle) && datum_of(operand.handle).has_owner)
      ranks_.flow.check_owner(datum_of(operand.handle));
    if (operand.handle != nullptr && (reads(operand) || writes(operand)) &&
        starpu_mpi_data_get_rank(operand.handle) == Registration::no_rank)
      owned(operand.handle, label());
  }
  rank_ = select_rank(within_, task.operands, extras);
  check();
}

void TaskExchange::check() const {
  if (rank_ != unknown_rank && rank_ != STARPU_MPI_PER_NODE && (rank_ < 0 || rank_ >= within_.size()))
    refuse(fmt::format("is for rank {}, but there are only {}", rank_, within_.size()));
  for (const starpu_data_descr& operand : task_.operands) {
    if (operand.handle == nullptr && is_used(operand) && runs_here())
      refuse("runs on this rank, which gives it a null handle");
    const int owner = is_used(operand) ? starpu_mpi_data_get_rank(operand.handle) : Registration::no_rank;
    if (owner < 0) continue;
    if (is_guest(operand.handle) && (rank_ == unknown_rank || within_.peer(owner) != owner))
      refuse("uses data of the C++ API, so it needs the communicator of starpu_mpi_init, and no null handle");
    if (rank_ == STARPU_MPI_PER_NODE)
      refuse("runs on every rank, so all its data must be STARPU_MPI_PER_NODE");
    if (rank_ == unknown_rank && owner == within_.rank)
      refuse(
          "needs data of this rank, which cannot tell where it runs: register the written handle here, or "
          "use STARPU_EXECUTE_ON_NODE");
    const auto also_uses = [&](const starpu_data_descr& other) {
      return other.handle == operand.handle && (reads(other) || writes(other));
    };
    if (reduces(operand) && std::ranges::any_of(task_.operands, also_uses))
      refuse("cannot both use distributed data and reduce into it");
  }
}

Registration* TaskExchange::distributed(const starpu_data_descr& operand) {
  Registration* registration = is_used(operand) ? registration_if_any(operand.handle) : nullptr;
  return registration != nullptr && registration->given_rank >= 0 ? registration : nullptr;
}

std::vector<core::Access> TaskExchange::concerns() {
  std::vector<core::Access> accesses;
  accesses.reserve(task_.operands.size());
  for (const starpu_data_descr& operand : task_.operands) {
    if (Registration* registration = reduces(operand) ? nullptr : distributed(operand)) {
      if (!travels(*registration) && !(writes(operand) && registration->has_travelled)) continue;
      registration->bind(ranks_, within_);
      if (registration->tag == Registration::no_tag || !registration->has_travelled)
        registration->prepare_to_travel(ranks_, label());
    } else if (!is_used(operand) || !is_guest(operand.handle) || !datum_of(operand.handle).has_owner) {
      continue;
    }
    // A task reduces into a guest in place.
    const auto mode =
        reduces(operand) ? core::Mode::read_write : static_cast<core::Mode>(operand.mode & STARPU_RW);
    core::Datum* datum = &datum_of(operand.handle);
    if (const auto same = std::ranges::find(accesses, datum, &core::Access::datum); same != accesses.end()) {
      same->mode = same->mode | mode;
    } else {
      accesses.push_back({datum, mode});
    }
  }
  return accesses;
}

void TaskExchange::begin() {
  wait_for_room();
  for (const starpu_data_descr& operand : task_.operands) {
    if (Registration* registration = distributed(operand)) {
      reduces(operand) ? contribute(ranks_, within_, *registration, rank_)
                       : end_reduction(ranks_, *registration, task_.priority);
    }
  }
  for (const core::Access& access : concerns()) {
    const Registration* registration = registration_if_any(handle_of(*access.datum));
    if (registration != nullptr && travels(*registration) && includes(access.mode, core::Mode::read) &&
        !registration->is_at(runner()))
      prepare_move(ranks_, within_, *registration, partner_for(*registration), !runs_here(), task_.site);
    // One at a time, so that ranks agree on what the cache evicts, whichever operands each of them knows.
    ranks_.flow.distribute([&](mpi::Steps& steps) {
      ranks_.distributor.bring_inputs(steps, origin_, {&access, 1}, runner());
      mpi::directory_entry_of(*access.datum)->awaits_task = runs_here();
    });
  }
}

void TaskExchange::end() {
  const std::vector<core::Access> accesses = concerns();
  for (const core::Access& access : accesses) {
    const Registration* registration = registration_if_any(handle_of(*access.datum));
    if (registration != nullptr && travels(*registration) && includes(access.mode, core::Mode::write))
      prepare_move(ranks_, within_, *registration, partner_for(*registration), runs_here(), task_.site);
  }
  const auto publish = [&](mpi::Steps& steps) {
    ranks_.distributor.publish_results(steps, origin_, accesses, runner());
    for (const core::Access& access : accesses) {
      mpi::DirectoryEntry& entry = *mpi::directory_entry_of(*access.datum);
      // The cache may have evicted the copy while the task still needed it.
      if (std::exchange(entry.awaits_task, false) && !entry.is_here() && entry.give_up_contents())
        steps.emplace_back(mpi::DiscardStep{access.datum, task_.site});
      if (!is_caching() || includes(access.mode, core::Mode::write))
        mpi::Distributor::drop_copies(steps, *access.datum, task_.site);
    }
  };
  if (!accesses.empty()) ranks_.flow.distribute(publish);
  for (const starpu_data_descr& operand : task_.operands) {
    if (const Registration* written = writes(operand) || reduces(operand) ? distributed(operand) : nullptr)
      written->flush_overlapping(ranks_);
  }
}

mpi::Rank TaskExchange::runner() const {
  // With no known rank only copies are dropped, and any rank but this one serves for that.
  return rank_ != unknown_rank ? within_.peer(rank_) : mpi::Rank{ranks_.me + 1};
}

std::string TaskExchange::label() const {
  const std::string place =
      task_.site.line() != 0 ? fmt::format(" ({})", core::place_in_source(task_.site)) : "";
  return fmt::format("the distributed task '{}'{} on rank {}", task_.name, place, within_.rank);
}

void TaskExchange::refuse(std::string_view reason) const {
  throw UsageError{fmt::format("{} {}", label(), reason)};
}

}  // namespace orrery::starpu

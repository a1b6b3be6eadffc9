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
    const Registration* registration = distributed(operand);
    if (registration == nullptr) continue;
    if (rank_ == STARPU_MPI_PER_NODE)
      refuse("runs on every rank, so all its data must be STARPU_MPI_PER_NODE");
    if (rank_ == unknown_rank && registration->given_rank == within_.rank)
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
  for (const starpu_data_descr& operand : task_.operands) {
    Registration* registration = reduces(operand) ? nullptr : distributed(operand);
    if (registration == nullptr) continue;
    if (!travels(*registration) && !(writes(operand) && registration->has_travelled)) continue;
    registration->bind(ranks_, within_);
    if (registration->tag == Registration::no_tag || !registration->has_travelled)
      registration->prepare_to_travel(ranks_, label());
    const auto mode = (reads(operand) ? core::Mode::read : core::Mode::none) |
                      (writes(operand) ? core::Mode::write : core::Mode::none);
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
  ranks_.wait_for_room();
  for (const starpu_data_descr& operand : task_.operands) {
    if (Registration* registration = distributed(operand)) {
      reduces(operand) ? contribute(ranks_, within_, *registration, rank_)
                       : end_reduction(ranks_, *registration, task_.priority);
    }
  }
  for (const core::Access& access : concerns()) {
    const auto& registration = static_cast<const Registration&>(*access.datum->extension);
    if (travels(registration) && includes(access.mode, core::Mode::read) &&
        !registration.is_at(within_.peer(rank_)))
      prepare_move(ranks_, within_, registration, partner_for(registration), !runs_here(), task_.site);
    ranks_.distributor.begin(exchange_of({&access, 1}));
  }
}

void TaskExchange::end() {
  const std::vector<core::Access> accesses = concerns();
  for (const core::Access& access : accesses) {
    const auto& registration = static_cast<const Registration&>(*access.datum->extension);
    if (travels(registration) && includes(access.mode, core::Mode::write))
      prepare_move(ranks_, within_, registration, partner_for(registration), runs_here(), task_.site);
  }
  if (!accesses.empty()) ranks_.distributor.end(exchange_of(accesses));
  for (const starpu_data_descr& operand : task_.operands) {
    if (const Registration* written = writes(operand) || reduces(operand) ? distributed(operand) : nullptr)
      written->flush_overlapping(ranks_);
  }
}

mpi::Distributor::Exchange TaskExchange::exchange_of(std::span<const core::Access> accesses) const {
  // With no known rank only copies are dropped, and any rank but this one serves for that.
  const int peer = rank_ != unknown_rank ? within_.peer(rank_) : ranks_.me + 1;
  return {task_.name, task_.site, task_.priority, peer, accesses, is_caching()};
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

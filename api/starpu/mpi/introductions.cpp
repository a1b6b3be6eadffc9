#include "mpi/introductions.hpp"

#include <starpu_mpi.h>

#include <algorithm>
#include <utility>

#include "transport/mpi_lifetime.hpp"

namespace orrery::starpu {

Introductions::Introductions(mpi::ProgressEngine& progress_engine) : progress_engine_{progress_engine} {
  progress_engine.set_translator(
      [this](int sender, std::uint64_t number) { return translate(sender, number); });
}

Introductions::~Introductions() {
  progress_engine_.set_translator({});
  if (!mpi::is_finalised())
    progress_engine_.exclusively([this] { std::ranges::for_each(pending_, abandon); });
}

void Introductions::send(const Partner& partner) {
  progress_engine_.exclusively([&] {
    forget_freed();
    collect_ended();
    Request& added = pending_.emplace_back(partner, false, partner.number);
    MPI_Isend(&added.payload, 1, MPI_UINT64_T, partner.rank, starpu_mpi_get_communication_tag(), partner.comm,
              &added.request);
  });
}

void Introductions::expect(const Partner& partner) {
  progress_engine_.exclusively([&] {
    forget_freed();
    Request& added = pending_.emplace_back(partner, true, 0);
    MPI_Irecv(&added.payload, 1, MPI_UINT64_T, partner.rank, starpu_mpi_get_communication_tag(), partner.comm,
              &added.request);
  });
}

void Introductions::note_freed(std::uint64_t number) {
  const std::scoped_lock lock{freed_mutex_};
  freed_.push_back(number);
}

std::optional<std::uint64_t> Introductions::translate(int sender, std::uint64_t number) {
  if (number < first_own_number) return number;
  if (!numbers_.contains({sender, number})) collect_ended();
  const auto found = numbers_.find({sender, number});
  return found != numbers_.end() ? std::optional{found->second} : std::nullopt;
}

void Introductions::collect_ended() {
  pending_.remove_if([this](Request& pending) {
    int has_ended = 0;
    MPI_Test(&pending.request, &has_ended, MPI_STATUS_IGNORE);
    if (has_ended != 0 && pending.is_receive)
      numbers_[{pending.partner.peer, pending.payload}] = pending.partner.number;
    return has_ended != 0;
  });
}

void Introductions::forget_freed() {
  std::vector<std::uint64_t> freed;
  {
    const std::scoped_lock lock{freed_mutex_};
    if (!progress_engine_.has_transfers()) freed = std::exchange(freed_, {});
  }
  const auto is_freed = [&](std::uint64_t number) { return std::ranges::count(freed, number) != 0; };
  std::erase_if(numbers_, [&](const auto& entry) { return is_freed(entry.second); });
  pending_.remove_if([&](Request& pending) {
    if (!is_freed(pending.partner.number)) return false;
    abandon(pending);
    return true;
  });
}

void Introductions::abandon(Request& pending) {
  // A send of a few bytes ends whether or not it is received.
  if (pending.is_receive) MPI_Cancel(&pending.request);
  MPI_Wait(&pending.request, MPI_STATUS_IGNORE);
}

}  // namespace orrery::starpu

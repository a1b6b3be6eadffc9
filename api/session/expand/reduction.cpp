#include "expand/reduction.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/handles.hpp"

namespace orrery::api {
namespace {

/// An all-reduce halves the latency of a tree and a broadcast, but moves more bytes.
constexpr std::size_t most_bytes_all_reduced = 64 << 10;

/// An accelerator that can run a task, and that has all its data. Tasks that update one accumulator run one
/// after another, which would keep those that need uploads from overlapping them.
std::optional<core::DeviceId> device_with_data(const Cause& cause, std::span<const Access> accesses) {
  core::Memories& memories = cause.data.engine().memories();
  if ((cause.users & ~core::on_cpus) == 0) return std::nullopt;
  const auto lock = memories.directory.lock();
  for (std::size_t number = 0; number < memories.devices.size(); ++number) {
    const core::DeviceId device{number};
    bool has_any = cause.users == core::place_of(device);
    bool has_all = (cause.users & core::place_of(device)) != 0;
    for (const Access& access : accesses) {
      if (access.mode != Mode::read && access.mode != Mode::read_write) continue;
      has_any = true;
      has_all &= access.datum->copies.replicas[device].block != nullptr;
    }
    if (has_any && has_all) return device;
  }
  return std::nullopt;
}

}  // namespace

Datum& Reduction::new_temporary(const Cause& cause, const Datum& target) {
  return *temporaries_.emplace_back(&cause.data.create_like(target, std::nullopt));
}

void Reduction::set_identity(const Cause& cause, Datum& fresh) const {
  if (reducer_->summed != detail::Number::none && !fresh.is_foreign && fresh.bytes != 0) {
    fresh.written = fresh.is_blank =
        DataFactory::owner(fresh).value_or(cause.data.ranks.own) == cause.data.ranks.own;
    return;
  }
  write_identity(cause, fresh);
}

void Reduction::write_identity(const Cause& cause, Datum& fresh) const {
  auto clear = [reducer = reducer_](const detail::Binding* operands) { reducer->set_identity(operands[0]); };
  cause.batch.add_task("start of a reduction", clear, std::array{Access{&fresh, Mode::write}}, site_);
}

Datum& Reduction::lone_accumulator(const Cause& cause, Datum& target) const {
  Datum& fresh = cause.data.create_like(target, std::nullopt);
  core::stand_in(fresh, core::identity_of(target), reducer_);
  set_identity(cause, fresh);
  return fresh;
}

Datum& Reduction::new_accumulator(const Cause& cause, Datum& target) {
  return *temporaries_.emplace_back(&lone_accumulator(cause, target));
}

Access Reduction::next_accumulator(const Cause& cause, Datum& target, std::optional<int> rank,
                                   std::span<const Access> accesses) {
  if (reducer_->is_reproducible) {
    Datum& own = *partials_.emplace_back(Partial{&cause.data.create_like(target, rank), 1}).datum;
    core::stand_in(own, core::identity_of(target), reducer_);
    set_identity(cause, own);
    return {&own, Mode::commute};
  }
  if (rank) contributors_.insert(*rank);
  if (rank && *rank != cause.data.ranks.own) return {&cause.data.elsewhere, Mode::commute};
  if (const auto device = device_with_data(cause, accesses)) {
    Datum*& accumulator = of_devices_[*device];
    if (accumulator == nullptr) accumulator = &new_accumulator(cause, target);
    return {accumulator, Mode::read_write};
  }
  const std::size_t turn = turns_taken_++ % cause.data.engine().workers().size();
  if (turn == of_workers_.size()) of_workers_.push_back(&new_accumulator(cause, target));
  return {of_workers_[turn], Mode::commute};
}

void Reduction::merge_pairs(const Cause& cause) {
  const Cause anywhere{cause.batch, cause.data, site_, 0, ~core::Places{0}};
  const auto first_pair = [this] { return std::ranges::adjacent_find(partials_, {}, &Partial::tasks); };
  for (auto older = first_pair(); older != partials_.end(); older = first_pair()) {
    merge(anywhere, *older[1].datum, *older->datum, *reducer_);
    cause.batch.expanded.emplace_back(mpi::DropCopiesStep{older[1].datum, site_});
    cause.batch.add_deletion(*older[1].datum);
    older->tasks *= 2;
    partials_.erase(older + 1);
  }
}

void Reduction::merge_into(const Cause& cause, Datum& target) {
  // The partial results may stay wherever they are.
  const Cause anywhere{cause.batch, cause.data, site_, 0, ~core::Places{0}};
  Accumulators accumulators = temporaries_;
  for (const Partial& partial : partials_) accumulators.push_back(partial.datum);
  Datum* total = merge_all(anywhere, accumulators);
  if (const auto owner = DataFactory::owner(target); owner && !contributors_.empty()) {
    if (suits_all_reduce(cause, target)) {
      // It cannot start blank, since two readers would race to store the zeros.
      if (total == nullptr) write_identity(cause, *(total = &new_temporary(cause, target)));
      return all_reduce(anywhere, *total, target, *owner);
    }
    total = &reduce_to_owner(anywhere, total, target, *owner);
  }
  merge({cause.batch, cause.data, site_, 0, cause.users}, *total, target, *reducer_);
}

void Reduction::send(const Cause& cause, Datum& partial, Datum& target, int rank) const {
  cause.batch.expanded.emplace_back(
      mpi::PartialResultStep{{&partial, Mode::read}, &target, mpi::Rank{rank}, site_});
}

Datum& Reduction::receive(const Cause& cause, Datum& target, int rank) {
  Datum& partial = new_temporary(cause, target);
  cause.batch.expanded.emplace_back(
      mpi::PartialResultStep{{&partial, Mode::write}, &target, mpi::Rank{rank}, site_});
  return partial;
}

/// By a binomial tree over the owner and the contributors.
Datum& Reduction::reduce_to_owner(const Cause& cause, Datum* partial, Datum& target, int owner) {
  std::vector<int> ranks{owner};
  std::ranges::remove_copy(contributors_, std::back_inserter(ranks), owner);
  const auto own = static_cast<std::size_t>(std::ranges::find(ranks, cause.data.ranks.own) - ranks.begin());
  for (std::size_t distance = 1; own < ranks.size() && distance < ranks.size(); distance *= 2) {
    if ((own & distance) != 0) {
      send(cause, *partial, target, ranks[own - distance]);
      break;
    }
    if (own + distance >= ranks.size()) continue;
    Datum& theirs = receive(cause, target, ranks[own + distance]);
    if (partial != nullptr) merge(cause, theirs, *partial, *reducer_);
    if (partial == nullptr) partial = &theirs;
  }
  return own == 0 ? *partial : cause.data.elsewhere;
}

bool Reduction::suits_all_reduce(const Cause& cause, const Datum& target) const {
  const auto contributors = static_cast<int>(contributors_.size());
  return cause.is_for_every_rank && contributors > 1 && 2 * contributors >= cause.data.ranks.count &&
         target.layout->variable_shape().empty() && target.layout->declared_bytes() != 0 &&
         target.layout->declared_bytes() <= most_bytes_all_reduced;
}

/// By recursive doubling. Both ranks of a pair merge the higher one's result into the lower one's, so all end
/// with the same bits.
void Reduction::all_reduce(const Cause& cause, Datum& partial, Datum& target, int owner) {
  const int own = cause.data.ranks.own;
  const int ranks = cause.data.ranks.count;
  // The target's former contents count as a part of its owner's result.
  merge(cause, own == owner ? partial : cause.data.elsewhere, target, *reducer_);
  if (own == owner) copy_whole_here(cause, target, partial);

  Datum* total = &partial;
  const auto paired = static_cast<int>(std::bit_floor<unsigned>(ranks));
  if (own >= paired) {
    send(cause, partial, target, own - paired);
    total = &receive(cause, target, own - paired);
  } else {
    if (own + paired < ranks) merge(cause, receive(cause, target, own + paired), partial, *reducer_);
    for (int distance = 1; distance < paired; distance *= 2) {
      send(cause, *total, target, own ^ distance);
      Datum* higher = &receive(cause, target, own ^ distance);
      if ((own & distance) != 0) std::swap(total, higher);
      merge(cause, *higher, *total, *reducer_);
    }
    if (own + paired < ranks) send(cause, *total, target, own + paired);
  }
  copy_whole_here(cause, *total, target);
  cause.batch.expanded.emplace_back(mpi::ReplicatedStep{&target});
}

void Reduction::delete_accumulators(Batch& batch) const {
  for (const Partial& partial : partials_) batch.add_deletion(*partial.datum);
  for (Datum* temporary : temporaries_) batch.add_deletion(*temporary);
}

Datum* Reduction::merge_all(const Cause& cause, const Accumulators& accumulators) const {
  for (std::size_t step = 1; step < accumulators.size(); step *= 2) {
    for (std::size_t into = 0; into + step < accumulators.size(); into += 2 * step) {
      merge(cause, *accumulators[into + step], *accumulators[into], *reducer_);
    }
  }
  return accumulators.empty() ? nullptr : accumulators.front();
}

}  // namespace orrery::api

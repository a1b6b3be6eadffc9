#include "placement/placer.hpp"

#include <algorithm>
#include <cmath>

#include "scheduling/eligibility.hpp"

namespace orrery::mpi {
namespace {

using core::Mode;

/// Bounds the memory of a program that never waits.
constexpr std::size_t most_versions = 1 << 18;

std::uint8_t length_of(std::int64_t nanoseconds) {
  return static_cast<std::uint8_t>(1 + 4 * std::log2(nanoseconds));
}

std::int64_t later_by(std::int64_t time, std::int64_t duration) {
  return std::min(time + duration, std::int64_t{1} << 62);
}

}  // namespace

Placer::Placer(Snapshot snapshot) : snapshot_{std::make_shared<const Snapshot>(std::move(snapshot))} {}

bool Placer::restart() {
  versions_.clear();
  return !std::exchange(loads_, {}).empty();
}

std::vector<Placer::Input> Placer::inputs_of(const detail::Task& task) {
  if (versions_.size() > most_versions) versions_.clear();
  std::vector<Input> inputs;
  for (const auto& [datum, mode, order, stays_on_host, reducer] : task.accesses) {
    const DirectoryEntry* directory_entry = directory_entry_of(*datum);
    if (directory_entry == nullptr || mode >= Mode::scratch) continue;
    if (const auto repeat = std::ranges::find(inputs, directory_entry, &Input::directory_entry);
        repeat != inputs.end()) {
      repeat->mode = repeat->mode | mode;
    } else {
      inputs.push_back({directory_entry, &versions_[directory_entry->id], mode});
    }
  }
  return inputs;
}

Placer::Time Placer::arrival(const Input& input, int rank, Time received_by) const {
  const auto& [directory_entry, version, mode] = input;
  if (const auto here = version->used_on.find(rank); here != version->used_on.end()) return here->second;
  if (rank == directory_entry->owner || !includes(mode, Mode::read)) return version->at_owner;
  return later_by(std::max({version->at_owner, loads_[directory_entry->owner].sent_by, received_by}),
                  snapshot_->link(directory_entry->owner, rank).time(directory_entry->bytes));
}

Placer::Plan Placer::plan(int rank, std::span<const Input> inputs,
                          std::span<const std::optional<Time>> times) const {
  Time ready = 0;
  Time received_by = loads_[rank].received_by;
  Time returning = 0;
  std::size_t new_bytes = 0;
  for (const Input& input : inputs) {
    const DirectoryEntry& directory_entry = *input.directory_entry;
    const Time here = arrival(input, rank, received_by);
    ready = std::max(ready, here);
    if (!input.version->used_on.contains(rank)) {
      new_bytes += directory_entry.bytes;
      if (rank != directory_entry.owner) received_by = std::max(received_by, here);
    }
    if (includes(input.mode, Mode::write) && rank != directory_entry.owner)
      returning =
          later_by(returning, snapshot_->link(rank, directory_entry.owner).time(directory_entry.bytes));
  }

  Plan best;
  const auto& groups = snapshot_->ranks()[rank].groups;
  for (std::size_t number = 0; number < groups.size(); ++number) {
    const auto& [hardware, workers, upload] = groups[number];
    const std::optional<Time> kernel = times[hardware];
    if (!kernel) continue;
    // An accelerator's copies overlap with its kernels.
    const Time busy = std::max(*kernel, upload && new_bytes != 0 ? upload->time(new_bytes) : 0);
    const Time idle = later_by(std::max(ready, loads_[rank].idle_at[number].top()), busy);
    if (best.rank < 0 || idle < best.idle) best = {rank, number, idle, later_by(idle, returning)};
  }
  return best;
}

void Placer::commit(const Plan& plan, std::span<const Input> inputs) {
  RankLoad& load = loads_[plan.rank];
  load.idle_at[plan.group].pop();
  load.idle_at[plan.group].push(plan.idle);
  for (const Input& input : inputs) {
    const auto& [directory_entry, version, mode] = input;
    const Time here = arrival(input, plan.rank, load.received_by);
    const bool is_new = version->used_on.emplace(plan.rank, here).second;
    if (is_new && plan.rank != directory_entry->owner && includes(mode, Mode::read))
      load.received_by = loads_[directory_entry->owner].sent_by = here;
    if (includes(mode, Mode::write))
      *version = {plan.rank == directory_entry->owner ? plan.idle : plan.end, {{plan.rank, plan.idle}}};
  }
}

std::function<Victim::Prospect(Rank)> Placer::place(detail::Task& task, int usual) {
  auto times = snapshot_->times(task);
  if (std::ranges::none_of(times, &std::optional<Time>::has_value)) core::refuse(task, "can run on no rank");
  if (loads_.empty()) {
    for (const Snapshot::Rank& rank : snapshot_->ranks()) {
      RankLoad& load = loads_.emplace_back();
      for (const Snapshot::Group& group : rank.groups)
        load.idle_at.emplace_back(std::greater<>{}, std::vector<Time>(group.workers));
    }
  }

  const std::vector<Input> inputs = inputs_of(task);
  Plan best;
  for (int rank = 0; rank < std::ssize(loads_); ++rank) {
    const Plan here = plan(rank, inputs, times);
    if (here.rank >= 0 && (best.rank < 0 || here.end < best.end || (here.end == best.end && rank == usual)))
      best = here;
  }
  commit(best, inputs);
  task.options.rank = best.rank;
  const Time own = times[snapshot_->ranks()[best.rank].groups[best.group].hardware].value_or(1);
  task.length = length_of(own);
  return [snapshot = snapshot_, times = std::move(times), own, runner = best.rank](Rank thief) {
    const Snapshot::Link& link = snapshot->link(runner, thief);
    Victim::Prospect prospect{HUGE_VAL, HUGE_VAL, 1e-9 * static_cast<double>(link.latency),
                              static_cast<double>(link.bytes_per_second)};
    for (const Snapshot::Group& group : snapshot->ranks()[thief].groups) {
      double& slowdown = group.upload ? prospect.slowdown_on_accelerators : prospect.slowdown_on_cpus;
      if (const std::optional<Time> time = times[group.hardware])
        slowdown = std::min(slowdown, static_cast<double>(*time) / static_cast<double>(own));
    }
    return prospect;
  };
}

}  // namespace orrery::mpi

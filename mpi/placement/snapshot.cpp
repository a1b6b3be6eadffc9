#include "placement/snapshot.hpp"

#include <algorithm>
#include <tuple>

#include "placement/curves.hpp"
#include "progress/rank_links.hpp"
#include "scheduling/eligibility.hpp"

namespace orrery::mpi {
namespace {

using core::Hardware;
using core::saturated;

Snapshot::Link measured(const core::CostModel& cost_model, const core::Link& prior) {
  const core::Link link = cost_model.estimator().predict(prior);
  return {saturated(link.latency * 1e9), std::max<std::int64_t>(1, saturated(link.bytes_per_second))};
}

void put_hardware(Writer& writer, const Hardware& hardware) {
  const Worker& worker = hardware.worker;
  writer.put(worker.kind).put_list(worker.model).put(worker.memory).put(worker.largest_operand);
  writer.put(worker.double_precision).put(worker.ordinal).put(hardware.sharing_ranks);
  for (const double figure : {hardware.flops_per_second, hardware.memory_bytes_per_second,
                              hardware.reference_flops_per_second, hardware.task_latency * 1e9}) {
    writer.put(saturated(figure));
  }
}

Hardware get_hardware(Reader& reader) {
  Hardware hardware{.worker = {.kind = reader.get<DeviceKind>(),
                               .model = reader.get_list<std::string>(),
                               .memory = reader.get<std::size_t>(),
                               .largest_operand = reader.get<std::size_t>(),
                               .double_precision = reader.get<bool>(),
                               .ordinal = reader.get<int>()},
                    .sharing_ranks = reader.get<int>()};
  for (double* rate : {&hardware.flops_per_second, &hardware.memory_bytes_per_second,
                       &hardware.reference_flops_per_second}) {
    *rate = std::max(1.0, static_cast<double>(reader.get<std::int64_t>()));
  }
  hardware.task_latency = static_cast<double>(reader.get<std::int64_t>()) * 1e-9;
  return hardware;
}

Bytes describe_rank(const core::CostModel& cost_model, int host) {
  Writer writer;
  writer.put(host).put(measured(cost_model, rank_link(true))).put(measured(cost_model, rank_link(false)));
  if (cost_model.cpus() != 0)
    put_hardware(writer.put(static_cast<int>(cost_model.cpus())), cost_model.workers()[0]);
  for (std::size_t device = 0; cost_model.cpus() + device < cost_model.workers().size(); ++device) {
    put_hardware(writer.put(1), cost_model.workers()[cost_model.cpus() + device]);
    writer.put(measured(cost_model, cost_model.upload(core::DeviceId{device})));
  }
  return writer.take();
}

auto identity(const Hardware& hardware) {
  const Worker& worker = hardware.worker;
  return std::tie(worker.kind, worker.model, worker.memory, worker.largest_operand, worker.double_precision,
                  worker.ordinal, hardware.sharing_ranks);
}

/// Ranks probe while others are starting. Noise only slows a probe, so like hardware gets the best figures.
void level_probes(std::vector<Hardware>& all, const Hardware& probed) {
  for (Hardware& hardware : all) {
    if (hardware.worker.model != probed.worker.model) continue;
    hardware.flops_per_second = std::max(hardware.flops_per_second, probed.flops_per_second);
    hardware.memory_bytes_per_second =
        std::max(hardware.memory_bytes_per_second, probed.memory_bytes_per_second);
  }
}

}  // namespace

Snapshot::Nanoseconds Snapshot::Link::time(std::size_t bytes) const {
  return latency + saturated(static_cast<double>(bytes) * 1e9 / static_cast<double>(bytes_per_second));
}

Snapshot::Snapshot(const core::CostModel& cost_model, int host, ProgressEngine* progress_engine,
                   std::optional<std::string_view> codelet) {
  std::vector<Bytes> descriptions{describe_rank(cost_model, host)};
  Bytes curves = encode(cost_model.estimator().curves(cost_model.workers(), codelet));
  if (progress_engine != nullptr) {
    descriptions = progress_engine->all_gather(Purpose::models, descriptions[0]);
    curves = progress_engine->all_reduce(Purpose::models, std::move(curves), merge_curves);
  }
  for (const Bytes& description : descriptions) ranks_.push_back(read_rank(Reader{description}));
  for (const Hardware& probed : std::vector{hardware_}) level_probes(hardware_, probed);
  // A common cost is in seconds of one core, which on several ranks must be one and the same.
  const auto core =
      std::ranges::find(hardware_, DeviceKind::cpu, [](const Hardware& one) { return one.worker.kind; });
  const double reference =
      core != hardware_.end() ? core->flops_per_second : hardware_[0].reference_flops_per_second;
  for (Hardware& hardware : hardware_) hardware.reference_flops_per_second = reference;
  curves_ = decode_curves(curves);
}

Snapshot::Rank Snapshot::read_rank(Reader reader) {
  Rank rank{reader.get<int>(), reader.get<Link>(), reader.get<Link>(), {}};
  while (!reader.rest().empty()) {
    const int workers = reader.get<int>();
    const Hardware hardware = get_hardware(reader);
    const auto known = static_cast<std::size_t>(std::ranges::find(hardware_, identity(hardware), identity) -
                                                hardware_.begin());
    if (known == hardware_.size()) hardware_.push_back(hardware);
    level_probes(hardware_, hardware);
    rank.groups.push_back({known, workers, std::nullopt});
    if (hardware.worker.kind != DeviceKind::cpu) rank.groups.back().upload = reader.get<Link>();
  }
  return rank;
}

const Snapshot::Link& Snapshot::link(int from, int to) const {
  return ranks_[from].host == ranks_[to].host ? ranks_[to].within_host : ranks_[to].between_hosts;
}

std::vector<Rank> Snapshot::ranks_on(int host) const {
  std::vector<mpi::Rank> found;
  for (int rank = 0; rank < std::ssize(ranks_); ++rank) {
    if (ranks_[rank].host == host) found.emplace_back(rank);
  }
  return found;
}

Snapshot::Nanoseconds Snapshot::predict(const core::Work& work, const Hardware& hardware, int variant) const {
  const auto curve = curves_.find(core::curve_key(work.name, hardware.worker.model));
  const Nanoseconds prior =
      saturated(core::prior_seconds(work, hardware, {variant}) * 1e9 * hardware.sharing_ranks);
  return curve != curves_.end() ? nanoseconds_on(curve->second, work, prior) : prior;
}

std::vector<std::optional<Snapshot::Nanoseconds>> Snapshot::times(const detail::Task& task) const {
  const core::Work work{task};
  std::vector<std::optional<Nanoseconds>> times(hardware_.size());
  for (std::size_t i = 0; i < times.size(); ++i) {
    std::string why_not;
    if (const auto variant = core::first_variant(task, hardware_[i].worker, why_not))
      times[i] = std::max<Nanoseconds>(1, predict(work, hardware_[i], *variant));
  }
  return times;
}

std::vector<double> Snapshot::speeds(const detail::Task& task) const {
  const auto by_hardware = times(task);
  std::vector<double> speeds;
  for (const Rank& rank : ranks_) {
    double& speed = speeds.emplace_back();
    for (const Group& group : rank.groups) {
      if (const auto time = by_hardware[group.hardware])
        speed += group.workers * 1e9 / static_cast<double>(*time);
    }
  }
  return speeds;
}

}  // namespace orrery::mpi

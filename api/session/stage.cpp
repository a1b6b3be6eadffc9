#include "stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "progress/rank_links.hpp"
#include "resource_set.hpp"
#include "run_models.hpp"
#include "store.hpp"

namespace orrery::api {
namespace {

using Description = MachineDescription;

void require(bool holds, std::string_view rule) {
  if (!holds) throw SettingError{fmt::format("a prediction needs {}", rule)};
}

/// The fastest that the store has seen that hardware compute.
double stored_rate(const std::vector<models::Record>& stored, const std::string& model) {
  double rate = 0;
  std::set<std::string_view> known;
  for (const models::Record& record : stored) {
    if (record.subject.codelet == ModelStore::links) continue;
    known.insert(record.subject.hardware);
    if (record.subject.hardware != model) continue;
    const double seconds = std::ranges::min(record.batches.back().seconds) * record.subject.width;
    rate = std::max({rate, record.flops / seconds, 1e9});
  }
  require(rate != 0, fmt::format("the rate of {:?}, since the stored models are {}{:?}", model,
                                 known.empty() ? "none" : "for ", fmt::join(known, ", ")));
  return rate;
}

core::Hardware hardware_of(const Description::Processor& processor,
                           const std::vector<models::Record>& stored) {
  const double rate =
      processor.flops_per_second ? *processor.flops_per_second : stored_rate(stored, processor.model);
  require(rate > 0 && processor.memory_bytes_per_second > 0 && processor.task_latency >= 0, "positive rates");
  return {.worker = {.model = processor.model},
          .flops_per_second = rate,
          .memory_bytes_per_second = processor.memory_bytes_per_second,
          .task_latency = processor.task_latency,
          .link_bytes_per_second = 25e9,  // PCIe 4.
          .link_latency = 1e-5};
}

devices::Items numbers_below(std::size_t count) {
  devices::Items numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

}  // namespace

Stage::Stage(Description machine, int ranks, const Settings& settings, const core::Environment& environment)
    : machine_{std::move(machine)}, ranks_{ranks}, chosen_{core::read_settings(settings, environment)} {
  require(ranks >= 1 && ranks <= Prediction::most_ranks,
          fmt::format("1 to {} ranks", Prediction::most_ranks));
  require(machine_.nodes.value_or(1) >= 1 && machine_.ranks_per_node >= 1 && machine_.cores >= 1,
          "at least one node, one rank a node and one core");
  const auto home = chosen_.home ? chosen_.home : core::default_home(environment);
  const auto [stored, outlines, trouble] =
      home ? models::Store{models::Store::folder_in(*home)}.load() : models::Store::Loaded{};
  store_trouble_ = trouble;

  std::erase_if(machine_.gpus, [&](const Description::Gpu& gpu) { return wanted_of(gpu.kind) == 0; });
  hardware_.push_back(hardware_of(machine_.core, stored));
  for (const Description::Gpu& gpu : machine_.gpus) hardware_.push_back(hardware_of(gpu.processor, stored));
  for (core::Hardware& each : hardware_) each.reference_flops_per_second = hardware_.front().flops_per_second;
  paces_.emplace(stored, hardware_);
  learner_ = std::make_shared<models::Learner>(stored, calibration_of(chosen_));

  for (std::size_t number = 0; number < machine_.gpus.size(); ++number) {
    const Description::Gpu& gpu = machine_.gpus[number];
    require(gpu.kind != DeviceKind::cpu && gpu.memory != 0, "the kind and the memory of each GPU");
    core::Hardware& hardware = hardware_[1 + number];
    const core::Link link = resolve(gpu.link, core::upload_link(hardware), is_gpu_link_guessed_);
    hardware.worker.kind = gpu.kind;
    hardware.worker.memory = gpu.memory;
    hardware.link_latency = link.latency;
    hardware.link_bytes_per_second = link.bytes_per_second;
  }

  const core::Link between = resolve(machine_.network, mpi::rank_link(false), is_network_guessed_);
  const core::Link within = resolve({}, mpi::rank_link(true), is_host_link_guessed_);
  const int fewest_per_node = (ranks - 1) / machine_.nodes.value_or(ranks) + 1;
  network_ = {.latency = between.latency,
              .bytes_per_second = between.bytes_per_second,
              .ranks_per_host = std::clamp(machine_.ranks_per_node, fewest_per_node, ranks),
              .latency_within_host = within.latency,
              .bytes_per_second_within_host = within.bytes_per_second,
              .is_hollow = true};
}

core::Link Stage::resolve(const Description::Link& described, const core::Link& prior, bool& is_guess) {
  core::Link link = paces_->link(prior);
  is_guess |= !described.bytes_per_second && link.bytes_per_second == prior.bytes_per_second;
  link.latency = described.latency.value_or(link.latency);
  link.bytes_per_second = described.bytes_per_second.value_or(link.bytes_per_second);
  require(link.latency >= 0 && link.bytes_per_second > 0, "links with positive rates");
  return link;
}

std::optional<int> Stage::wanted_of(DeviceKind kind) const {
  const auto backend = std::ranges::find(devices::backends(), kind, &devices::Backend::kind);
  return backend != devices::backends().end() ? chosen_.*backend->count : chosen_.cuda;
}

int Stage::fewest_workers(int ranks) const { return ranks * chosen_.cpus.value_or(1); }

void Stage::seat(int rank, Platform& platform) {
  const int node = rank / network_.ranks_per_host;
  const int first = node * network_.ranks_per_host;
  const int ranks_here = std::min(network_.ranks_per_host, ranks_ - first);
  HostView view{.cores = numbers_below(machine_.cores),
                .gpus = {GpuView{numbers_below(machine_.gpus.size())}}};
  view.shares_gpus = chosen_.share_gpus != 0;
  if (!machine_.gpus.empty() && machine_.gpus.front().kind == machine_.gpus.back().kind)
    view.gpus.front().wanted = wanted_of(machine_.gpus.front().kind);
  const ResourceSet resource_set = allot(std::vector(ranks_here, view), rank - first);

  const double crowding = std::max(1.0, static_cast<double>(fewest_workers(ranks_here)) / machine_.cores);
  platform.cpu_pace = [this, crowding](const core::Node& task) {
    return crowding * paces_->seconds(task, hardware_[0]);
  };
  for (const auto [number, sharing_ranks] : resource_set.gpus.front()) {
    const core::Hardware& whole = hardware_[1 + number];
    // The models give each kernel its share of the device, latency included, so they run one at a time.
    devices::SimulatedSpec spec{.hardware = whole, .compute_streams = 1, .is_hollow = true};
    spec.pace = [this, &whole, sharers = sharing_ranks](const core::Node& task) {
      return sharers * paces_->seconds(task, whole) - whole.task_latency;
    };
    spec.hardware.sharing_ranks = sharing_ranks;
    spec.hardware.worker.memory /= sharing_ranks;
    spec.hardware.link_bytes_per_second /= sharing_ranks;
    platform.simulated_devices.push_back(std::move(spec));
  }
  platform.gpu_identity = resource_set.gpu_identity;
  platform.predicted = {.core = hardware_[0],
                        .machine = {.host = fmt::format("simulated node {}", node),
                                    .cores = static_cast<int>(resource_set.cores.size()),
                                    .memory = machine_.memory.value_or(std::size_t{1} << 50) / ranks_here},
                        .learner = learner_,
                        .on_end = [this](const Statistics& statistics) { add_counters(statistics); }};
}

void Stage::add_counters(const Statistics& statistics) {
  for (const WorkerStatistics& worker : statistics.workers) counted_.flops += worker.flops;
  counted_.messages += statistics.messages_sent;
  counted_.bytes_sent += statistics.bytes_sent;
  counted_.bytes_copied += statistics.bytes_to_devices + statistics.bytes_from_devices;
  counted_.peak_host_bytes = std::max(counted_.peak_host_bytes, statistics.peak_host_bytes);
}

Prediction Stage::prediction(double seconds) const {
  Prediction prediction = counted_;
  const int per_node = network_.ranks_per_host;
  prediction.seconds = seconds;
  prediction.nodes = (ranks_ - 1) / per_node + 1;
  prediction.unmeasured = paces_->unmeasured();
  prediction.caveats = paces_->caveats();
  const auto add_if = [&](bool holds, std::string caveat) {
    if (holds) prediction.caveats.push_back(std::move(caveat));
  };
  const auto add_link = [&](bool is_guess, std::string_view link, double rate) {
    add_if(is_guess, fmt::format("{} rests on no measurement: it is taken as {:.3g} GB/s", link, rate / 1e9));
  };
  const bool sends = prediction.messages != 0;
  add_link(sends && is_network_guessed_ && prediction.nodes > 1, "the network", network_.bytes_per_second);
  add_link(sends && is_host_link_guessed_ && per_node > 1, "the link between ranks of one node",
           network_.bytes_per_second_within_host);
  add_link(prediction.bytes_copied != 0 && is_gpu_link_guessed_, "the link to a GPU",
           hardware_.back().link_bytes_per_second);
  add_if(fewest_workers(per_node) > machine_.cores,
         fmt::format("{} workers share the {} cores of a node, which is taken to cost only their time",
                     fewest_workers(per_node), machine_.cores));
  const std::uint64_t limit = chosen_.host_memory.value_or(SIZE_MAX);
  add_if(prediction.peak_host_bytes > limit, "data would spill to disk, which is taken to cost no time");
  prediction.peak_host_bytes = std::min(prediction.peak_host_bytes, limit);
  prediction.fits_memory = prediction.peak_host_bytes <= machine_.memory.value_or(SIZE_MAX) / per_node;
  add_if(!prediction.fits_memory, "a rank needs more than its share of the node's memory");
  add_if(!store_trouble_.empty(), store_trouble_);
  return prediction;
}

}  // namespace orrery::api

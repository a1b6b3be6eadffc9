#include "history.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <ranges>
#include <set>
#include <utility>

#include "data/coherence.hpp"
#include "support/hash.hpp"

namespace orrery::models {
namespace {

constexpr std::size_t fewest_samples = 3;
constexpr std::size_t most_samples = 15;
/// Bounds the memory and the files of a program whose tasks all differ in size.
constexpr std::size_t most_entries = 8192;

template <class Sizes>
std::uint64_t key_of(std::string_view codelet, std::string_view hardware, const Sizes& operand_bytes,
                     double flops) {
  core::Hash hash;
  hash.add(codelet).add(hardware).add(std::bit_cast<std::uint64_t>(flops));
  for (const std::uint64_t bytes : operand_bytes) hash.add(bytes);
  return hash.value();
}

auto operand_bytes(const core::Node& task) {
  return std::span{task.operands.begin(), task.operands.end()} |
         std::views::transform([](const core::Operand& operand) { return operand.datum->bytes; });
}

std::uint64_t key_of(const core::Node& task, const core::Hardware& hardware) {
  return key_of(task.name, hardware.worker.model, operand_bytes(task), task.flops);
}

}  // namespace

void History::Entry::add(double seconds) {
  auto& samples = record.seconds;
  if (samples.size() == most_samples) samples.erase(samples.begin());
  samples.push_back(seconds);
  if (samples.size() < fewest_samples) return;
  std::array<double, most_samples> sorted{};
  auto* const middle = sorted.begin() + (samples.size() - 1) / 2;
  std::nth_element(sorted.begin(), middle, std::ranges::copy(samples, sorted.begin()).out);
  median = *middle;
}

History::History(const std::vector<Record>& stored) {
  for (const Record& record : stored) {
    const auto [entry, is_new] =
        entries_.try_emplace(key_of(record.codelet, record.hardware, record.operand_bytes, record.flops));
    if (is_new)
      entry->second.record = {record.codelet, record.hardware, record.operand_bytes, record.flops, {}};
    for (const double seconds : record.seconds) entry->second.add(seconds);
  }
}

double History::predict(const core::Node& task, const core::Hardware& hardware) {
  const std::uint64_t key = key_of(task, hardware);
  {
    const std::scoped_lock lock{mutex_};
    if (const auto found = entries_.find(key); found != entries_.end()) {
      if (const auto median = found->second.median) return *median;
    }
  }
  return hardware.task_latency +
         std::max(task.flops / hardware.flops_per_second,
                  static_cast<double>(core::footprint(task)) / hardware.memory_bytes_per_second);
}

void History::record(const core::Node& task, const core::Hardware& hardware, double seconds) {
  const std::uint64_t key = key_of(task, hardware);
  const std::scoped_lock lock{mutex_};
  if (!entries_.contains(key)) {
    if (entries_.size() >= most_entries) return;
    const auto bytes = operand_bytes(task);
    entries_[key].record = {task.name, hardware.worker.model, {bytes.begin(), bytes.end()}, task.flops, {}};
  }
  Entry& entry = entries_[key];
  if (!std::exchange(entry.warm, true)) return;
  entry.add(seconds);
  entry.changed = true;
}

std::vector<Record> History::changed() const {
  const std::scoped_lock lock{mutex_};
  std::set<std::string_view> codelets;
  for (const auto& [key, entry] : entries_) {
    if (entry.changed) codelets.insert(entry.record.codelet);
  }
  std::vector<Record> records;
  for (const auto& [key, entry] : entries_) {
    if (codelets.contains(entry.record.codelet) && !entry.record.seconds.empty())
      records.push_back(entry.record);
  }
  return records;
}

}  // namespace orrery::models

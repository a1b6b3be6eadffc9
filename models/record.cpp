#include "record.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "support/hash.hpp"

namespace orrery::models {
namespace {

std::int64_t last_measured(const Record& record) { return record.batches.back().time; }

void tidy(std::vector<Batch>& batches) {
  std::ranges::sort(batches, {}, [](const Batch& batch) { return std::pair{batch.time, batch.run}; });
  batches.erase(std::ranges::unique(batches, {}, &Batch::run).begin(), batches.end());
  if (batches.size() > most_batches) batches.erase(batches.begin(), batches.end() - most_batches);
}

void absorb(Record& record, Record other) {
  if (last_measured(other) > last_measured(record)) record.fit = other.fit;
  std::ranges::move(other.batches, std::back_inserter(record.batches));
  tidy(record.batches);
}

}  // namespace

std::uint64_t Footprint::key() const {
  core::Hash hash;
  hash.add(std::bit_cast<std::uint64_t>(flops)).add(std::bit_cast<std::uint64_t>(size));
  for (const std::uint64_t bytes : operand_bytes) hash.add(bytes);
  for (const Term& term : terms) hash.add(term.name).add(std::bit_cast<std::uint64_t>(term.value));
  return hash.value();
}

std::vector<Record> merged(std::vector<Record> records) {
  std::map<Subject, std::map<std::uint64_t, Record>> subjects;
  for (Record& record : records) {
    tidy(record.batches);
    auto& points = subjects[record.subject];
    const std::uint64_t key = record.footprint().key();
    if (const auto found = points.find(key); found != points.end()) {
      absorb(found->second, std::move(record));
    } else {
      points.emplace(key, std::move(record));
    }
  }

  std::vector<Record> result;
  for (auto& [subject, points] : subjects) {
    std::vector<Record> series;
    for (auto& [key, record] : points) series.push_back(std::move(record));
    std::ranges::stable_sort(series, std::greater{}, last_measured);
    series.resize(std::min(series.size(), most_points));
    std::ranges::stable_sort(series, {}, &Record::size);
    std::ranges::move(series, std::back_inserter(result));
  }
  return result;
}

}  // namespace orrery::models

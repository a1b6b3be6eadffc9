#include "report/analyse/verdict.hpp"

#include <fmt/format.h>

#include <map>

#include "report/analyse/units.hpp"

namespace orrery::report {
namespace {

using Sentences = std::vector<std::string>;

std::string name_ranks(std::span<const int> ranks) {
  constexpr std::size_t most = 8;
  if (ranks.size() > most)
    return fmt::format("ranks {} and {} more", fmt::join(ranks.first(most), ", "), ranks.size() - most);
  return fmt::format("rank{} {}", ranks.size() > 1 ? "s" : "", fmt::join(ranks, ", "));
}

void add_lost_ranks(const Recording& recording, Sentences& caveats) {
  std::vector<int> unfinished;
  std::vector<int> missing;
  for (int number = 0; number < std::ssize(recording.ranks); ++number) {
    const Rank& rank = recording.ranks[number];
    if (!rank.ended) (rank.described ? unfinished : missing).push_back(number);
  }
  if (!unfinished.empty()) {
    caveats.push_back(fmt::format("The run did not finish on {}. The figures cover only what was recorded.",
                                  name_ranks(unfinished)));
  }
  if (!missing.empty()) caveats.push_back(fmt::format("The trace is missing {}.", name_ranks(missing)));
}

void add_failures(const Recording& recording, Sentences& caveats) {
  const Node* first = nullptr;
  std::size_t count = 0;
  for (const Node& node : recording.nodes) {
    if (!node.runs() || node.failure == no_text) continue;
    ++count;
    if (first == nullptr || node.time.end < first->time.end) first = &node;
  }
  if (first == nullptr) return;
  const std::string place = first->source == no_text ? "" : " at " + recording.texts[first->source];
  caveats.push_back(fmt::format("{} failed. The first was '{}'{} on rank {}: {}", counted(count, "task"),
                                recording.texts[first->name], place, first->rank,
                                recording.texts[first->failure]));
}

void add_unused_workers(const Recording& recording, const Analysis& analysis, Sentences& caveats) {
  std::map<TextId, std::size_t> by_kind;
  for (Index worker = 0; worker < recording.workers.size(); ++worker) {
    if (analysis.weights[worker] == 0) ++by_kind[recording.workers[worker].kind];
  }
  for (const auto& [kind, count] : by_kind) {
    caveats.push_back(fmt::format("The figures leave out {}, which ran no task.",
                                  counted(count, recording.texts[kind] + " worker")));
  }
}

}  // namespace

Sentences list_caveats(const Recording& recording, const Analysis& analysis) {
  Sentences caveats;
  if (recording.simulated) caveats.emplace_back("This run was simulated: no figure here was measured.");
  add_lost_ranks(recording, caveats);
  add_failures(recording, caveats);
  if (analysis.tasks.count > 0) add_unused_workers(recording, analysis, caveats);
  return caveats;
}

}  // namespace orrery::report

#include "report/analyse/causes.hpp"

#include <map>
#include <tuple>

namespace orrery::report {
namespace {

/// In microseconds. Beside a longer task, the cost of starting one cannot be what keeps a worker idle.
constexpr double longest_small_task = 200;
/// In microseconds. A program that submits this often is paced by the runtime, not by work of its own.
constexpr double brisk_submission = 5;
/// A pause of this share of the run is a phase of the program's, and not its pace of submission.
constexpr double shortest_set_up = 0.1;
constexpr double bytes_copied_in_a_microsecond = 5e3;

/// Moves that share of one cause to another, on every rank.
void move(Analysis& analysis, Use from, Use to, double share = 1) {
  const auto apply = [&](TimeUse& use) {
    const double moved = std::clamp(share, 0.0, 1.0) * use[from];
    use[from] -= moved;
    use[to] += moved;
  };
  apply(analysis.use);
  for (RankUse& rank : analysis.ranks) apply(rank.use);
}

/// Raises a cause to that time, at the expense of the others that only make workers wait.
void raise_to(Analysis& analysis, Use cause, double time, std::span<const Use> others) {
  double available = 0;
  for (const Use other : others) available += analysis.use[other];
  const double missing = time - analysis.use[cause];
  if (missing <= 0 || available <= 0) return;
  for (const Use other : others) move(analysis, other, cause, missing / available);
}

/// Whether every worker of several ranks has a task of its own for each task of the critical path. The path
/// is then long only because its tasks are longer than their peers.
bool runs_in_lockstep(const Recording& recording, const Analysis& analysis) {
  const CriticalPath& path = analysis.path;
  if (analysis.ranks.size() < 2 || path.main_codelet_time < 0.9 * path.length) return false;
  const auto is_alike = [&](const Node& node) {
    return node.kind == NodeKind::task && node.name == path.main_codelet && analysis.period.meets(node.time);
  };
  const auto steps =
      std::ranges::count_if(path.tasks, [&](Index at) { return is_alike(recording.nodes[at]); });
  const auto workers = std::ranges::count_if(analysis.weights, [](double weight) { return weight > 0; });
  const auto each = static_cast<double>(std::ranges::count_if(recording.nodes, is_alike)) /
                    static_cast<double>(steps * workers);
  return each >= 0.9 && each <= 2.1;
}

void apply_bounds(const Recording& recording, Analysis& analysis) {
  using enum Use;
  // While workers are idle for want of ready tasks, some task of the critical path is running. The rest of
  // that time is the tail of a round, which ends in a wait.
  const double path = runs_in_lockstep(recording, analysis) ? 0 : analysis.path.length;
  if (const double waiting = analysis.use[dependencies]; waiting > path)
    move(analysis, dependencies, imbalance, 1 - path / waiting);

  // Removing all the other causes would still leave the run as long as its path, and as its busiest rank.
  const double area = analysis.area_bound();
  raise_to(analysis, dependencies, path - area, std::array{imbalance, network, copies, submission, overhead});
  const double excess = analysis.busiest_rank().use.busy() - std::max(area, path);
  raise_to(analysis, imbalance, excess, std::array{network, copies, submission, overhead});
  if (const double waiting = analysis.use[dependencies]; waiting > 0)
    move(analysis, dependencies, imbalance,
         std::min(excess - analysis.use[imbalance], waiting - (path - area)) / waiting);
}

void find_slow_rank(const Recording& recording, Analysis& analysis) {
  struct Times {
    double count = 0;
    double sum = 0;
  };
  const RankUse& busiest = analysis.busiest_rank();
  // For each codelet, kind of worker and flops: its tasks on the other ranks, and on the busiest.
  std::map<std::tuple<TextId, TextId, double>, std::array<Times, 2>> like;
  double all = 0;
  for (const Node& node : recording.nodes) {
    if (node.kind != NodeKind::task || !analysis.period.meets(node.time)) continue;
    const bool is_there = node.rank == busiest.rank;
    Times& times = like[{node.name, recording.workers[node.worker].kind, node.flops}][is_there ? 1 : 0];
    ++times.count;
    times.sum += node.cost;
    all += is_there ? node.cost : 0;
  }
  double excess = 0;
  double excess_with_flops = 0;
  for (const auto& [key, times] : like) {
    const auto& [elsewhere, there] = times;
    const double own = elsewhere.count > 0 ? there.sum - there.count * elsewhere.sum / elsewhere.count : 0;
    excess += own;
    excess_with_flops += std::get<2>(key) > 0 ? own : 0;
  }
  if (all <= std::max(excess, excess_with_flops)) return;
  analysis.task_time_ratio = all / (all - excess);
  analysis.slowdown = all / (all - excess_with_flops);
  const double busy = busiest.use.busy();
  if (analysis.slowdown > 1.15 && busy - busy / analysis.slowdown > (busy - analysis.area_bound()) / 2)
    move(analysis, Use::imbalance, Use::slow_rank);
}

void divide_copies(const Recording& recording, Analysis& analysis) {
  double all = 0;
  double on_disk = 0;
  double uploading = 0;
  double reloading = 0;
  for (const Activity& copy : recording.activities) {
    if (copy.kind != ActivityKind::copy) continue;
    const double time = analysis.period.clip(copy.time).length();
    all += time;
    on_disk += copy.is_to_or_from_disk ? time : 0;
    uploading += copy.is_upload ? time : 0;
    reloading += copy.is_reload ? time : 0;
  }
  if (on_disk > 0) move(analysis, Use::copies, Use::spilling, on_disk / all);
  // The downloads that make room belong to it too, and so the share is not exact.
  if (reloading > 0 && reloading >= 0.4 * uploading) move(analysis, Use::copies, Use::eviction);
}

void find_set_up(const Recording& recording, Analysis& analysis) {
  const Period& period = analysis.period;
  std::vector<Interval> lives{{period.end, period.end}};
  for (const Node& node : recording.nodes) {
    // A task may wait for one that is submitted late, so only its own run counts.
    if (node.runs()) lives.push_back(period.clip({std::min(node.ready, node.time.start), node.time.end}));
  }
  std::ranges::sort(lives, {}, &Interval::start);
  double paused = 0;
  double covered = period.start;
  for (const Interval& life : lives) {
    const Interval pause{covered, life.start};
    if (pause.length() >= shortest_set_up * period.length()) paused += pause.length();
    if (pause.length() > analysis.longest_pause.length()) analysis.longest_pause = pause;
    covered = std::max(covered, life.end);
  }
  if (const double late = analysis.use[Use::submission]; late > 0)
    move(analysis, Use::submission, Use::set_up, paused / late);
}

void divide_overhead(Analysis& analysis) {
  // Before a worker writes data that another rank of its host still reads, it copies that data.
  const auto workers = std::ranges::count_if(analysis.weights, [](double weight) { return weight > 0; });
  const double copying =
      analysis.traffic.bytes / bytes_copied_in_a_microsecond / static_cast<double>(workers);
  if (const double gaps = analysis.use[Use::overhead]; gaps > 0)
    move(analysis, Use::overhead, Use::network, copying / gaps);

  if (analysis.mean_task_time() >= longest_small_task)
    return move(analysis, Use::overhead, Use::shared_cores);
  const double gap = analysis.tasks.submission_gap;
  const double submitting =
      gap * static_cast<double>(analysis.tasks.count) / static_cast<double>(analysis.ranks.size());
  if (gap < brisk_submission && analysis.share_of(submitting) > 0.5)
    move(analysis, Use::submission, Use::overhead);
}

}  // namespace

void refine_causes(const Recording& recording, Analysis& analysis) {
  apply_bounds(recording, analysis);
  find_slow_rank(recording, analysis);
  divide_copies(recording, analysis);
  find_set_up(recording, analysis);
  divide_overhead(analysis);
}

}  // namespace orrery::report

#include "report/analyse/verdict.hpp"

#include <fmt/core.h>

#include <map>

#include "report/analyse/units.hpp"

namespace orrery::report {
namespace {

using fmt::format;

/// Words one diagnosis.
class Writer {
 public:
  Writer(const Recording& recording, const Analysis& analysis)
      : recording_{recording}, run_{analysis}, causes_{rank_causes(analysis)} {}

  Verdict write() {
    verdict_ = {.bottleneck = diagnose(run_), .caveats = list_caveats(recording_, run_)};
    if (run_.tasks.count == 0) {
      verdict_.headline = "No task ran, so there is nothing to judge.";
      return verdict_;
    }
    say(format("The run took {}, and its workers were busy for {} of it.", as_time(run_.period.length()),
               share(run_.area_bound())));
    switch (verdict_.bottleneck) {
      case Bottleneck::none: healthy(); break;
      case Bottleneck::no_single_cause: several_causes(); break;
      case Bottleneck::critical_path: critical_path(); break;
      case Bottleneck::imbalance: imbalance(); break;
      case Bottleneck::slow_rank: slow_rank(); break;
      case Bottleneck::shared_cores: shared_cores(); break;
      case Bottleneck::network: network(); break;
      case Bottleneck::copies: copies(); break;
      case Bottleneck::eviction: eviction(); break;
      case Bottleneck::spilling: spilling(); break;
      case Bottleneck::submission: submission(); break;
      case Bottleneck::set_up: set_up(); break;
      case Bottleneck::small_tasks: small_tasks(); break;
    }
    return verdict_;
  }

 private:
  std::string share(double time) const { return as_percent(run_.share_of(time)); }
  /// The time of the largest cause.
  double idle() const { return run_.use[causes_[0]]; }
  void say(std::string sentence) { verdict_.evidence.push_back(std::move(sentence)); }
  void advise(std::string sentence) { verdict_.advice.push_back(std::move(sentence)); }
  void blame(std::string_view headline, std::string_view when) {
    verdict_.headline = headline;
    say(format("For {} they were idle {}.", share(idle()), when));
  }

  void healthy() {
    verdict_.headline = "The run keeps its workers busy.";
    say(format("No single cause holds it back: a perfect schedule would save at most {}.",
               as_time(std::max(run_.period.length() - std::max(run_.area_bound(), run_.path.length), 0.0))));
    if (!run_.kernels.empty()) {
      const KernelTally& kernel = run_.kernels.front();
      advise(format("Speed up the kernels. '{}' on {} takes the most time.", recording_.texts[kernel.codelet],
                    recording_.texts[kernel.hardware]));
    }
    if (run_.use[Use::chores] > run_.area_bound() / 10) {
      advise(format("Split, rejoin and reduce data less often: the runtime's own tasks take {} of the run.",
                    share(run_.use[Use::chores])));
    }
    if (run_.path.length < run_.area_bound() / 2)
      advise(
          format("Add workers or ranks: the critical path is only {} of the run.", share(run_.path.length)));
  }

  void several_causes() {
    verdict_.headline = "The run's idle time has no single cause.";
    say(format("The largest are {} with {}, {} with {}, and {} with {}.", name_of(causes_[0]),
               share(run_.use[causes_[0]]), name_of(causes_[1]), share(run_.use[causes_[1]]),
               name_of(causes_[2]), share(run_.use[causes_[2]])));
    advise("Mark the program's phases with spans, and judge each by itself with --span.");
    advise(format("Start with {}, but expect to save no more than {} by that alone.", name_of(causes_[0]),
                  as_time(idle())));
  }

  void critical_path() {
    const CriticalPath& path = run_.path;
    blame("The run is bound by its critical path.", "because the remaining tasks depended on those running");
    say(format("The longest chain, of {}, takes {}, or {} of the run.", counted(path.tasks.size(), "task"),
               as_time(path.length), share(path.length)));
    if (path.length > 0) {
      advise(
          format("Split or speed up '{}', which is {} of the chain: use smaller tiles, or a parallel task.",
                 recording_.texts[path.main_codelet], as_percent(path.main_codelet_time / path.length)));
    }
    advise("Drop false dependencies: use In for what is only read, and Commute or Reduce for sums.");
    if (run_.share_of(path.length) > 0.8) return advise("Use fewer workers: more cannot shorten the chain.");
    advise("Give the chain's tasks a higher priority, so that they never queue.");
    if (run_.waits.count > 2 * run_.ranks.size())
      advise(format("Wait less often: each of the program's {} also orders tasks.",
                    counted(run_.waits.count, "wait")));
  }

  /// Returns the difference.
  double compare_ranks() {
    const auto [least, most] =
        std::ranges::minmax(run_.ranks, {}, [](const RankUse& rank) { return rank.use.busy(); });
    say(format("The busiest rank, {}, worked for {} of the run, and the least busy, {}, for {}.", most.rank,
               share(most.use.busy()), least.rank, share(least.use.busy())));
    return most.use.busy() - least.use.busy();
  }

  void imbalance() {
    blame("The run is bound by load imbalance.", "while other workers had more to do");
    if (run_.ranks.size() == 1) {
      advise("Cut the longest tasks into smaller ones, or submit them first.");
      advise("Let more workers run each task: pin none, and give codelets a kernel for each kind of worker.");
      advise("Try another ORRERY_POLICY: lws for cores alone, and dmdas or heteroprio with accelerators.");
    } else if (compare_ranks() > idle() / 2) {
      if (run_.task_time_ratio > 1.3) {
        say(
            format("Its tasks took {:.1f} times as long as those of the same codelets on other ranks. If "
                   "they do the same work, "
                   "that rank is slower; give the codelets their flops, and the report can tell.",
                   run_.task_time_ratio));
      }
      advise(
          "Spread the data more evenly, since a task runs where its output lives. rebalance() does so by "
          "measured times.");
      advise("Submit independent tasks with any_rank, so that idle ranks steal them.");
    } else {
      say("The ranks have like amounts of work, but not at the same time.");
      advise("Submit independent tasks with any_rank, so that idle ranks steal them.");
      advise(
          "Deal the data out cyclically, in smaller tiles, and give priority to tasks that other ranks wait "
          "for.");
    }
    if (run_.ranks.size() > 1)
      advise(
          "If they have any_rank already: only tasks on distributed data can be stolen, and no children of "
          "tasks.");
    if (run_.waits.count > 4 * run_.ranks.size())
      advise("Wait less often, so that one round can begin before the last has ended.");
  }

  void slow_rank() {
    const int rank = run_.busiest_rank().rank;
    blame("The run is bound by a slow rank.", "while that rank caught up");
    compare_ranks();
    say(format("Rank {}, on {}, took {:.1f} times as long as the others for tasks with the same flops.", rank,
               recording_.texts[recording_.ranks[rank].host], run_.slowdown));
    advise(
        "Give it less work: call rebalance(), submit tasks with any_rank, or use a balanced distribution.");
    advise("Check that host for throttled cores, slower hardware, or another BLAS.");
  }

  void shared_cores() {
    blame("The run is bound by shared cores.", "for want of a core, which another thread or process had");
    std::map<TextId, std::array<std::size_t, 2>> by_host;
    for (const Rank& rank : recording_.ranks) {
      ++by_host[rank.host][0];
      by_host[rank.host][1] += rank.workers;
    }
    const auto& [host, counts] =
        *std::ranges::max_element(by_host, {}, [](const auto& entry) { return entry.second[1]; });
    say(format("The host {} has {} with {} in all.", recording_.texts[host], counted(counts[0], "rank"),
               counted(counts[1], "worker")));
    advise("Start no more ranks and workers on a host than it has cores: see mpirun -np and ORRERY_CPUS.");
    advise(
        "Give each worker a core to itself: see ORRERY_BIND, mpirun's binding, and what else runs on the "
        "host.");
  }

  void network() {
    const Traffic& traffic = run_.traffic;
    blame("The run is bound by the network.", "while data was on its way between ranks");
    say(format("{} carried {}, and the median one took {}.", counted(traffic.messages, "message"),
               as_bytes(traffic.bytes), as_time(traffic.median_transit)));
    advise("Send less: use a squarer grid of ranks, or fewer ranks with more workers each.");
    advise("Use larger tiles, which means fewer messages and more work for each byte.");
    advise("If ORRERY_REMOTE_CACHE is set, raise it, so that data travels only once.");
  }

  void describe_copies() {
    say(format("{} moved {} in {}.", counted(run_.copies.count, "copy", "copies"),
               as_bytes(run_.copies.bytes), as_time(run_.copies.time)));
  }

  void copies() {
    blame("The run is bound by device copies.", "while data was copied between a rank's memories");
    describe_copies();
    advise("Keep data on the device: give every codelet a kernel there, and read results back less often.");
    advise("Use larger tiles, which means more work for each byte.");
    advise("Use ORRERY_POLICY=dmdas or dmdar, which count the copies.");
  }

  void eviction() {
    blame("The run is bound by eviction from a device.",
          "while data that had been evicted was copied to the device again");
    describe_copies();
    advise("If ORRERY_DEVICE_MEMORY is set, raise it. Otherwise use more devices, or fewer ranks on each.");
    advise("Reorder the loops, so that the tasks on a piece of data follow each other.");
    advise("Free room sooner: discard data that is no longer needed, or call will_not_use.");
  }

  void spilling() {
    blame("The run is bound by spilling to disk.", "while data was written to the disk or read back");
    describe_copies();
    advise("Raise ORRERY_HOST_MEMORY, or use more hosts.");
    advise("Reorder the loops, so that the tasks on a piece of data follow each other.");
    advise("Put the spill folder on a faster disk.");
  }

  void set_up() {
    blame("The run is bound by set-up code.", "while the program worked outside tasks");
    const Interval pause = run_.longest_pause;
    say(format("The longest such stretch begins {} into the run, and takes {}.",
               as_time(pause.start - run_.period.start), as_time(pause.length())));
    const Activity* closest = nullptr;
    for (const Activity& span : recording_.activities) {
      const bool explains =
          span.kind == ActivityKind::span && Period{pause}.clip(span.time).length() > pause.length() / 2;
      if (explains && (closest == nullptr || span.time.length() < closest->time.length())) closest = &span;
    }
    if (closest != nullptr && closest->name != run_.period.span)
      say(format("Most of it lies in '{}'.", recording_.texts[closest->name]));
    advise(
        "Make that work faster, or turn it into tasks, so that it runs in parallel and beside the other "
        "tasks.");
    advise("To judge only what follows it, open a span named 'run' after it.");
  }

  void submission() {
    blame("The run is bound by submission.", "because the program had not yet submitted the next tasks");
    say(format("It took {} to submit a task, and a task ran for {}, on average.",
               as_time(run_.tasks.submission_gap), as_time(run_.mean_task_time())));
    const double blocked = run_.waits_for_room.time / std::max<std::size_t>(run_.ranks.size(), 1);
    if (blocked > idle() / 4) {
      say(format("The window was full for {} of the run.", share(blocked)));
      advise("Raise ORRERY_WINDOW, or submit independent tasks closer together.");
      return;
    }
    advise("Move the work that the program does between submissions into tasks.");
    advise("Submit fewer and larger tasks, and release data that the program holds sooner.");
  }

  void small_tasks() {
    blame("The tasks are too small.", "while the runtime submitted and started tasks");
    say(format("{} ran for {} each, on average.", counted(run_.tasks.count, "task"),
               as_time(run_.mean_task_time())));
    // Idle time for each task stays the same, so it is a tenth of the time once the tasks are this much
    // longer.
    const double growth = 9 * idle() / run_.area_bound();
    advise(
        run_.area_bound() > 0
            ? format(
                  "Use larger tiles, merge tasks, or stop a recursion sooner, until each takes {} or more.",
                  as_time(growth * run_.mean_task_time()))
            : "Use larger tiles, or merge tasks.");
    if (recording_.texts[recording_.ranks[run_.ranks.front().rank].policy] != "lws")
      advise("On cores alone, use ORRERY_POLICY=lws or ws, which need no prediction for each task.");
  }

  const Recording& recording_;
  const Analysis& run_;
  std::array<Use, idle_causes.size()> causes_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Recording& recording, const Analysis& analysis) {
  return Writer{recording, analysis}.write();
}

}  // namespace orrery::report

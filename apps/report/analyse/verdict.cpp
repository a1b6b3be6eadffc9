#include "report/analyse/verdict.hpp"

#include <fmt/core.h>

#include "report/analyse/units.hpp"

namespace orrery::report {
namespace {

using fmt::format;

/// Words one diagnosis.
class Writer {
 public:
  Writer(const Recording& recording, const Analysis& analysis)
      : recording_{recording}, run_{analysis}, diagnosis_{diagnose(analysis)} {}

  Verdict write() {
    verdict_ = {.bottleneck = diagnosis_.bottleneck, .caveats = list_caveats(recording_, run_)};
    if (run_.tasks.count == 0) {
      verdict_.headline = "No task ran, so there is nothing to judge.";
      return verdict_;
    }
    say(format("The run took {}, and its workers were busy for {} of it.", as_time(run_.period.length()),
               share(run_.area_bound())));
    switch (diagnosis_.bottleneck) {
      case Bottleneck::none: healthy(); break;
      case Bottleneck::critical_path: critical_path(); break;
      case Bottleneck::imbalance: imbalance(); break;
      case Bottleneck::network: network(); break;
      case Bottleneck::copies: copies(); break;
      case Bottleneck::submission: submission(); break;
      case Bottleneck::small_tasks: small_tasks(); break;
    }
    return verdict_;
  }

 private:
  std::string share(double time) const { return as_percent(run_.share_of(time)); }
  void say(std::string sentence) { verdict_.evidence.push_back(std::move(sentence)); }
  void advise(std::string sentence) { verdict_.advice.push_back(std::move(sentence)); }
  void blame(std::string_view headline, std::string_view when) {
    verdict_.headline = headline;
    say(format("For {} they were idle {}.", share(diagnosis_.idle.total()), when));
  }

  void healthy() {
    verdict_.headline = "The run keeps its workers busy.";
    say(format("A perfect schedule would save at most {}.",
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

  void imbalance() {
    blame("The run is bound by load imbalance.", "while ready tasks stood in queues");
    if (diagnosis_.idle[Use::overhead] > diagnosis_.idle[Use::imbalance]) {
      say(format(
          "For {} of the run, listed as overhead, the worker that would run such a task was itself idle.",
          share(diagnosis_.idle[Use::overhead])));
      advise(
          "Give each worker a core to itself: see ORRERY_CPUS, ORRERY_BIND, and what else runs on the host.");
    }
    if (run_.ranks.size() > 1) {
      const auto [least, most] =
          std::ranges::minmax(run_.ranks, {}, [](const RankUse& rank) { return rank.use.busy(); });
      say(format("The busiest rank, {}, worked for {} of the run, and the least busy, {}, for {}.", most.rank,
                 share(most.use.busy()), least.rank, share(least.use.busy())));
      advise(run_.share_of(most.use.busy() - least.use.busy()) > run_.share_of(diagnosis_.idle.total()) / 2
                 ? "Spread the data more evenly over the ranks: a task runs where its output lives."
                 : "The ranks have like amounts of work, but not at the same time. Deal the data out "
                   "cyclically, in smaller tiles, and give priority to tasks that other ranks wait for.");
    }
    advise("Let more workers run each task: pin none, and give codelets a kernel for each kind of worker.");
    advise("Try another ORRERY_POLICY: lws for cores alone, and dmdas or heteroprio with accelerators.");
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

  void copies() {
    blame("The run is bound by device copies.", "while data was copied between a rank's memories");
    say(format("{} moved {} in {}.", counted(run_.copies.count, "copy", "copies"),
               as_bytes(run_.copies.bytes), as_time(run_.copies.time)));
    advise("Keep data on the device: give every codelet a kernel there, and read results back less often.");
    advise("Use larger tiles, which means more work for each byte.");
    advise("If a memory is full, raise ORRERY_DEVICE_MEMORY or ORRERY_HOST_MEMORY, or use more ranks.");
    advise("Use ORRERY_POLICY=dmdas or dmdar, which count the copies.");
  }

  void submission() {
    blame("The run is bound by submission.", "because the program had not yet submitted the next tasks");
    say(format("It took {} to submit a task, and a task ran for {}, on average.",
               as_time(run_.tasks.submission_gap), as_time(run_.mean_task_time())));
    const double blocked = run_.waits_for_room.time / std::max<std::size_t>(run_.ranks.size(), 1);
    if (blocked > diagnosis_.idle.total() / 4) {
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
    const double growth = 9 * diagnosis_.idle.total() / run_.area_bound();
    advise(run_.area_bound() > 0 ? format("Use larger tiles, or merge tasks, until each takes {} or more.",
                                          as_time(growth * run_.mean_task_time()))
                                 : "Use larger tiles, or merge tasks.");
    advise("On cores alone, use ORRERY_POLICY=lws or ws, which need no prediction for each task.");
  }

  const Recording& recording_;
  const Analysis& run_;
  Diagnosis diagnosis_;
  Verdict verdict_;
};

}  // namespace

Verdict judge(const Recording& recording, const Analysis& analysis) {
  return Writer{recording, analysis}.write();
}

}  // namespace orrery::report

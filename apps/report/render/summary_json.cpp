#include <nlohmann/json.hpp>

#include "report/render/summary.hpp"

namespace orrery::report {
namespace {

using Json = nlohmann::ordered_json;

double seconds(double microseconds) { return microseconds / 1e6; }

Json figures_of(const Analysis& analysis) {
  double peak_memory = 0;
  for (const MemoryCurve& curve : analysis.memory) peak_memory = std::max(peak_memory, curve.peak);
  return {{"busy", analysis.share_of(analysis.area_bound())},
          {"tasks", analysis.tasks.count},
          {"flops", analysis.tasks.flops},
          {"mean_task_seconds", seconds(analysis.mean_task_time())},
          {"mean_submission_seconds", seconds(analysis.tasks.submission_gap)},
          {"window_full_seconds", seconds(analysis.waits_for_room.time)},
          {"critical_path_tasks", analysis.path.tasks.size()},
          {"critical_path_crossings", analysis.path.crossings},
          {"messages", analysis.traffic.messages},
          {"message_bytes", analysis.traffic.bytes},
          {"median_message_seconds", seconds(analysis.traffic.median_transit)},
          {"copies", analysis.copies.count},
          {"copy_bytes", analysis.copies.bytes},
          {"peak_memory_bytes", peak_memory}};
}

Json json_of(const KernelTally& kernel, const Texts& texts) {
  const bool predicted = kernel.predictions > 0;
  return {{"codelet", texts[kernel.codelet]},
          {"hardware", texts[kernel.hardware]},
          {"tasks", kernel.count},
          {"flops", kernel.flops},
          {"mean_seconds", seconds(kernel.time / kernel.count)},
          {"mean_predicted_seconds",
           predicted ? Json(seconds(kernel.predicted_time / kernel.predictions)) : Json()},
          {"median_error", predicted ? Json(kernel.median_error) : Json()},
          {"calibrated_tasks", kernel.calibrated}};
}

}  // namespace

Json summary_as_json(const Recording& recording, const Analysis& analysis, const Verdict& verdict) {
  Json idle = Json::object();
  for (const Use cause : idle_causes) idle[std::string{name_of(cause)}] = seconds(analysis.use[cause]);
  Json kernels = Json::array();
  for (const KernelTally& kernel : analysis.kernels) kernels.push_back(json_of(kernel, recording.texts));
  const TextId span = analysis.period.span;
  return {{"verdict", key_of(verdict.bottleneck)},
          {"headline", verdict.headline},
          {"evidence", verdict.evidence},
          {"advice", verdict.advice},
          {"notes", verdict.caveats},
          {"simulated", recording.simulated},
          {"finished", std::ranges::all_of(recording.ranks, &Rank::ended)},
          {"ranks", recording.ranks.size()},
          {"workers", recording.workers.size()},
          {"span", span == no_text ? Json() : Json(recording.texts[span])},
          {"seconds", seconds(analysis.period.length())},
          {"bounds",
           {{"area", seconds(analysis.area_bound())}, {"critical path", seconds(analysis.path.length)}}},
          {"idle", idle},
          {"figures", figures_of(analysis)},
          {"kernels", kernels}};
}

std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

}  // namespace orrery::report

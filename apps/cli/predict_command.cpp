#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "commands.hpp"
#include "io/input_error.hpp"
#include "predicted_run.hpp"

namespace orrery::cli {
namespace {

using Json = nlohmann::ordered_json;
using Runs = std::vector<PredictedRun>;

const char* command_of(const Options& options) {
  return options.algorithm == linalg::Algorithm::gemm ? "gemm" : "cholesky";
}

std::string size_in_words(std::uint64_t bytes) {
  const double mib = static_cast<double>(bytes) / 0x1p20;
  return mib < 1024 ? fmt::format("{:.1f} MiB", mib) : fmt::format("{:.1f} GiB", mib / 1024);
}

/// The fastest of those that fit the memory, if any does. More ranks must gain more than a hundredth.
const PredictedRun& best_of(const Runs& runs) {
  const PredictedRun* best = &runs.front();
  for (const PredictedRun& run : runs) {
    const bool is_faster =
        run.prediction.seconds * (run.ranks > best->ranks ? 1.01 : 1) < best->prediction.seconds;
    if (run.prediction.fits_memory == best->prediction.fits_memory ? is_faster : run.prediction.fits_memory)
      best = &run;
  }
  return *best;
}

Json as_json(const PredictedRun& run) {
  const Prediction& prediction = run.prediction;
  Json json{{"ranks", run.ranks},
            {"nodes", prediction.nodes},
            {"distribution", to_string(run.distribution.kind())}};
  if (const auto grid = run.distribution.grid()) json["grid"] = fmt::format("{}x{}", grid->p, grid->q);
  json.update({{"tile", run.tile},
               {"policy", run.policy},
               {"seconds", prediction.seconds},
               {"gflops", run.gflops()},
               {"messages", prediction.messages},
               {"bytes_sent", prediction.bytes_sent},
               {"bytes_copied", prediction.bytes_copied},
               {"peak_bytes_per_rank", prediction.peak_host_bytes},
               {"fits_memory", prediction.fits_memory},
               {"unmeasured", prediction.unmeasured},
               {"caveats", prediction.caveats}});
  return json;
}

std::string as_json(const Options& options, const Runs& runs) {
  Json json{{"command", command_of(options)},
            {"simulated", true},
            {"n", options.n.value()},
            {"precision", options.precision_name()}};
  const PredictedRun& best = best_of(runs);
  json.update(as_json(best));
  for (const PredictedRun& run : runs) json["choices"].emplace_back(as_json(run))["best"] = &run == &best;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string as_lines(const PredictedRun& run) {
  const Prediction& prediction = run.prediction;
  std::string text = fmt::format(
      "ranks     {} on {} node{}, tile {}, distribution {}, policy {}\n"
      "time      {:.4g} s\n"
      "rate      {:.1f} GFlop/s\n"
      "traffic   {} in {} messages{}\n"
      "memory    {} a rank at the peak\n",
      run.ranks, prediction.nodes, prediction.nodes == 1 ? "" : "s", run.tile, describe(run.distribution),
      run.policy, prediction.seconds, run.gflops(), size_in_words(prediction.bytes_sent), prediction.messages,
      prediction.bytes_copied == 0
          ? ""
          : fmt::format(", and {} to and from GPUs", size_in_words(prediction.bytes_copied)),
      size_in_words(prediction.peak_host_bytes));
  for (const std::string& caveat : prediction.caveats) text += fmt::format("note      {}\n", caveat);
  return text;
}

std::string as_table(const Runs& runs) {
  const PredictedRun& best = best_of(runs);
  std::string text =
      "ranks  nodes   tile     seconds     GFlop/s  speed-up       traffic  memory a rank  notes\n";
  std::vector<std::string> notes;
  for (const PredictedRun& run : runs) {
    const Prediction& prediction = run.prediction;
    std::vector<std::string> marks;
    if (&run == &best) marks.emplace_back("best");
    for (const std::string& caveat : prediction.caveats) {
      const auto number = std::ranges::find(notes, caveat) - notes.begin();
      if (number == std::ssize(notes)) notes.push_back(caveat);
      marks.push_back(fmt::format("[{}]", number + 1));
    }
    text += fmt::format("{:>5} {:>6} {:>6} {:>11.4g} {:>11.1f} {:>9.2f} {:>13} {:>14}{}{}\n", run.ranks,
                        prediction.nodes, run.tile, prediction.seconds, run.gflops(),
                        runs.front().prediction.seconds / prediction.seconds,
                        size_in_words(prediction.bytes_sent), size_in_words(prediction.peak_host_bytes),
                        marks.empty() ? "" : "  ", fmt::join(marks, " "));
  }
  for (std::size_t number = 0; number < notes.size(); ++number)
    text += fmt::format("[{}] {}\n", number + 1, notes[number]);
  return text;
}

}  // namespace

void run_predict(const Options& options) {
  const std::set<std::int64_t> ranks{options.ranks.begin(), options.ranks.end()};
  std::set<std::optional<std::int64_t>> tiles{options.tiles.begin(), options.tiles.end()};
  if (tiles.empty()) tiles.emplace();
  if (options.trace && ranks.size() * tiles.size() > 1)
    throw io::InputError{"--trace is for one run: give one count of ranks and one tile"};
  if (*ranks.rbegin() > Prediction::most_ranks)
    throw io::InputError{fmt::format("a prediction takes at most {} ranks", Prediction::most_ranks)};
  if (std::error_code absent; options.trace && options.machine &&
                              std::filesystem::equivalent(*options.trace, *options.machine, absent))
    throw io::InputError{"--trace would overwrite the machine file"};
  for (const std::int64_t count : ranks) require_fitting(options.distribution, static_cast<int>(count));
  for (const std::int64_t tile : options.tiles) require_predictable(options, tile);

  const MachineDescription machine =
      options.machine ? read_machine_file(*options.machine) : describe_this_machine();
  Runs runs;
  for (const std::int64_t count : ranks) {
    for (const auto tile : tiles)
      runs.push_back(predict_run(options, machine, static_cast<int>(count), tile));
  }
  if (options.json) return fmt::print("{}", as_json(options, runs));
  fmt::print("{}: n = {}, {} precision; all figures are simulated\n{}", command_of(options),
             options.n.value(), options.precision_name(),
             runs.size() == 1 ? as_lines(runs.front()) : as_table(runs));
}

}  // namespace orrery::cli

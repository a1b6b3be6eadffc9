#include "report.hpp"

#include <fmt/format.h>
#include <sys/resource.h>

#include <nlohmann/json.hpp>

namespace orrery::cli {

using Json = nlohmann::ordered_json;

std::string describe(const Distribution& distribution) {
  const auto grid = distribution.grid();
  return fmt::format("{}{}", to_string(distribution.kind()),
                     grid ? fmt::format(", grid {}x{}", grid->p, grid->q) : "");
}

void Report::gather_work(Runtime& runtime, const Statistics& before) {
  const Statistics after = runtime.statistics();
  messages = after.messages_sent - before.messages_sent;
  runtime.all_reduce(std::span{&messages, 1});

  Json mine = Json::array();
  for (std::size_t worker = 0; worker < after.workers.size(); ++worker) {
    mine.push_back({to_string(runtime.machine().workers[worker].kind),
                    after.workers[worker].tasks - before.workers[worker].tasks,
                    after.workers[worker].flops - before.workers[worker].flops});
  }
  const std::vector<std::string> all = runtime.all_gather(mine.dump());
  workers.clear();
  for (int rank = 0; rank < runtime.ranks(); ++rank) {
    for (const Json& worker : Json::parse(all[rank]))
      workers.push_back({rank, worker[0], worker[1], worker[2]});
  }
}

void Report::gather_peak_memory(Runtime& runtime) {
  rusage usage{};
  if (runtime.machine().memory_limit != 0) getrusage(RUSAGE_SELF, &usage);
  peak_resident_bytes = std::int64_t{usage.ru_maxrss} * 1024;
  runtime.all_reduce(std::span{&peak_resident_bytes, 1}, [](auto a, auto b) { return std::max(a, b); });
}

std::string Report::to_json() const {
  Json json{{"command", command}, {"n", n}};
  if (m) json["m"] = *m;
  if (k) json["k"] = *k;
  json.update({{"precision", precision},
               {"complex", is_complex},
               {"ranks", ranks},
               {"distribution", to_string(distribution.kind())}});
  if (const auto grid = distribution.grid()) json["grid"] = fmt::format("{}x{}", grid->p, grid->q);
  json.update({{"tile", tile},
               {"policy", policy},
               {"seconds", seconds},
               {"setup_seconds", setup_seconds},
               {"gflops", flops / seconds / 1e9},
               {"residual", residual}});
  if (!figure_name.empty()) json[figure_name] = figure;
  if (sign) json["sign"] = is_complex ? Json{sign->real(), sign->imag()} : Json(sign->real());
  json["messages"] = messages;
  if (mixed) json.update({{"iterations", mixed->iterations}, {"refined", mixed->fallback.empty()}});
  if (rcond) json["rcond"] = *rcond;
  if (resumed_after) json["resumed_after_step"] = *resumed_after;
  if (peak_resident_bytes != 0) json["peak_resident_bytes"] = peak_resident_bytes;
  for (const Work& worker : workers) {
    json["workers"].push_back(
        {{"rank", worker.rank}, {"kind", worker.kind}, {"tasks", worker.tasks}, {"flops", worker.flops}});
  }
  return json.dump() + '\n';
}

std::string Report::to_text() const {
  const std::string sizes = m && k ? fmt::format("{} x {} times {} x {}", *m, *k, *k, n)
                            : m    ? fmt::format("{} x {}", *m, n)
                                   : fmt::format("n = {}", n);
  std::string figures = rcond ? fmt::format("rcond     {:.3g}\n", *rcond) : "";
  if (!figure_name.empty()) figures += fmt::format("{:<9} {:.15g}\n", figure_name, figure);
  if (sign && is_complex) figures += fmt::format("sign      {:.15g}{:+.15g}j\n", sign->real(), sign->imag());
  if (sign && !is_complex) figures += fmt::format("sign      {}\n", sign->real());
  if (mixed && mixed->fallback.empty())
    figures += fmt::format("refined   in {} iterations\n", mixed->iterations);
  std::string text = fmt::format(
      "{}: {}, {} precision, tile {}, distribution {}, policy {}\n"
      "time      {:.4g} s (set-up {:.3g} s)\n"
      "rate      {:.1f} GFlop/s\n"
      "residual  {:.3g} (passed)\n"
      "{}"
      "messages  {}\n\n"
      "rank  worker       tasks       GFlop\n",
      command, sizes, (is_complex ? "complex, " : "") + precision, tile, describe(distribution), policy,
      seconds, setup_seconds, flops / seconds / 1e9, residual, figures, messages);
  for (const Work& worker : workers) {
    text += fmt::format("{:>4}  {:<6} {:>11} {:>11.3f}\n", worker.rank, worker.kind, worker.tasks,
                        worker.flops / 1e9);
  }
  return text;
}

}  // namespace orrery::cli

#include "options.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <charconv>
#include <cmath>
#include <functional>
#include <utility>

#include "io/input_error.hpp"

namespace orrery::cli {
namespace {

/// Always decimal: CLI11 itself would read 0100 as 64.
template <class Number>
std::optional<Number> positive(std::string_view text) {
  Number value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc{} && end == text.data() + text.size() && value > 0 ? std::optional{value}
                                                                               : std::nullopt;
}

std::int64_t parse_count(std::string_view option, std::string_view text) {
  const std::int64_t value = positive<std::int64_t>(text).value_or(0);
  if (value == 0)
    throw io::InputError{fmt::format("{} needs a positive whole number, not {}", option, io::excerpt(text))};
  return value;
}

/// An option that sets `target` to what `parse` makes of its text.
template <class Target>
CLI::Option* add_parsed(CLI::App& command, const std::string& name, Target& target, auto parse,
                        const std::string& help) {
  const auto read = [&target, parse = std::move(parse)](const std::string& text) { target = parse(text); };
  return command.add_option_function<std::string>(name, read, help);
}

template <class Target>
CLI::Option* add_count(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  return add_parsed(command, name, target, std::bind_front(parse_count, name), help);
}

CLI::Option* add_counts(CLI::App& command, const std::string& name, std::vector<std::int64_t>& target,
                        const std::string& help) {
  const auto read = [name, &target](const std::vector<std::string>& texts) {
    target.clear();
    for (const std::string& text : texts) {
      if (!text.empty()) target.push_back(parse_count(name, text));
    }
    if (target.empty())
      throw io::InputError{fmt::format("{} needs a positive whole number, or several with commas", name)};
  };
  return command.add_option_function<std::vector<std::string>>(name, read, help)->delimiter(',');
}

template <class Target>
CLI::Option* add_file(CLI::App& command, const std::string& name, Target& target, const std::string& help) {
  const auto read = [name, &target](const std::string& text) {
    if (text.empty()) throw io::InputError{fmt::format("{} needs a file name", name)};
    target = text;
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("FILE");
}

BlockCyclic parse_grid(std::string_view text) {
  const auto cross = text.find_first_of("xX");
  const auto p = positive<int>(text.substr(0, cross));
  const auto q = cross != std::string_view::npos ? positive<int>(text.substr(cross + 1)) : std::nullopt;
  if (!p || !q)
    throw io::InputError{fmt::format("--grid needs the form PxQ, such as 2x3, not {}", io::excerpt(text))};
  return {*p, *q};
}

Distribution::Kind parse_distribution(std::string_view text) {
  using enum Distribution::Kind;
  for (const Distribution::Kind kind : {cyclic, symmetric, balanced}) {
    if (text == to_string(kind)) return kind;
  }
  throw io::InputError{
      fmt::format("--distribution needs cyclic, symmetric or balanced, not {}", io::excerpt(text))};
}

double parse_interval(std::string_view text) {
  const double seconds = positive<double>(text).value_or(HUGE_VAL);
  if (std::isinf(seconds))
    throw io::InputError{
        fmt::format("--checkpoint-every needs a positive number of seconds, not {}", io::excerpt(text))};
  return seconds;
}

/// For runs and their predictions.
void add_plan(CLI::App& command, Options& options) {
  add_parsed(command, "--grid", options.distribution.grid, parse_grid, "Grid of ranks (default: chosen)")
      ->type_name("PxQ");
  add_parsed(command, "--distribution", options.distribution.kind, parse_distribution,
             "How tiles are dealt to ranks (default: chosen, or cyclic with --grid)")
      ->type_name("cyclic|symmetric|balanced");
  const auto parse_precision = [](const std::string& text) {
    return text == "single" ? Precision::single : text == "mixed" ? Precision::mixed : Precision::full;
  };
  std::vector<std::string> precisions{"single", "double"};
  if (command.get_name() == "cholesky" || command.get_name() == "lu") precisions.emplace_back("mixed");
  add_parsed(command, "--precision", options.precision, parse_precision, "Precision (default: double)")
      ->check(CLI::IsMember(precisions));
  command.add_flag("--json", options.json, "Print one JSON object");
}

void add_common(CLI::App& command, Options& options) {
  add_count(command, "--tile", options.tile, "Tile size (default: chosen)")->type_name("NB");
  add_plan(command, options);
  command.add_flag("--complex", options.complex, "Use complex numbers, as a complex file also does");
  add_count(command, "--repeat", options.repeat, "Report the fastest of R runs")->type_name("R");
  auto* folder = add_file(command, "--checkpoint", options.checkpoint,
                          "Save the work in this folder, and continue from what is there")
                     ->type_name("DIR");
  add_parsed(command, "--checkpoint-every", options.checkpoint_every, parse_interval,
             fmt::format("Time between checkpoints (default: {})", options.checkpoint_every))
      ->type_name("SECONDS")
      ->needs(folder);
}

CLI::App& add_factorisation(CLI::App& app, Options& options, const char* name, const char* help,
                            const char* factor) {
  CLI::App& command = *app.add_subcommand(name, help);
  auto* order = add_count(command, "--n", options.n, "Generate a matrix of this order")->type_name("N");
  add_file(command, "--input", options.a, "Read the matrix (Matrix Market, NumPy, HDF5 or a table)")
      ->excludes(order);
  auto* rhs = add_file(command, "--rhs", options.rhs, "Solve for these right-hand sides");
  add_count(command, "--nrhs", options.nrhs, "Solve for K generated right-hand sides")
      ->type_name("K")
      ->excludes(rhs);
  add_file(command, "--output", options.output,
           fmt::format("Write {}, or the solution if there are right-hand sides", factor));
  add_common(command, options);
  return command;
}

const CLI::App& add_models(CLI::App& app, Options& options) {
  CLI::App& models = *app.add_subcommand("models", "Show or forget the stored performance models");
  models.require_subcommand(0, 1);
  const auto add_action = [&](ModelsAction action, const char* name, const char* help) {
    return models.add_subcommand(name, help)->callback([&options, action] {
      options.models_action = action;
    });
  };
  const auto add_name = [&](CLI::App* action) {
    return add_parsed(*action, "NAME", options.model, std::identity{}, "A model, as list names it");
  };
  CLI::App* list = add_action(ModelsAction::list, "list", "Name the models and their hardware");
  CLI::App* show = add_action(ModelsAction::show, "show", "Print a model's samples, its fit and its error");
  CLI::App* plot = add_action(ModelsAction::plot, "plot", "Draw a model's samples and its fit as SVG");
  add_name(show)->required();
  add_name(plot)->required();
  add_name(add_action(ModelsAction::reset, "reset", "Forget one model, or all"));
  add_file(*plot, "-o,--output", options.output, "Write this file (default: NAME.svg)");
  for (CLI::App* action : {list, show}) action->add_flag("--json", options.json, "Print one JSON object");
  return models;
}

const CLI::App& add_predict(CLI::App& app, Options& options) {
  CLI::App& predict = *app.add_subcommand("predict", "Simulate a run on the stored performance models");
  const auto parse = [](const std::string& name) {
    return name == "gemm" ? linalg::Algorithm::gemm : linalg::Algorithm::cholesky;
  };
  add_parsed(predict, "COMMAND", options.algorithm, parse, "What to predict")
      ->check(CLI::IsMember({"cholesky", "gemm"}))
      ->required();
  add_count(predict, "--n", options.n, "The order of the matrices")->type_name("N")->required();
  add_counts(predict, "--ranks", options.ranks, "Counts of ranks (default: 1)")->type_name("P,...");
  add_counts(predict, "--tile", options.tiles, "Tile sizes (default: chosen)")->type_name("NB,...");
  add_file(predict, "--machine", options.machine, "The machine, in JSON (default: the ranks share this one)");
  add_file(predict, "--trace", options.trace, "Write the trace of the simulated run");
  add_plan(predict, options);
  return predict;
}

const CLI::App& add_report(CLI::App& app, Options& options) {
  CLI::App& report = *app.add_subcommand("report", "Say why a traced run took as long as it did");
  add_file(report, "TRACE", options.trace, "What ORRERY_TRACE has written")->required();
  add_file(report, "-o,--output", options.output, "Write a page with the verdict, a timeline and charts");
  add_file(report, "--dot", options.dot, "Write the task graph for Graphviz");
  add_parsed(report, "--span", options.span, std::identity{},
             "Judge the last span of this name (default: \"run\", or else all tasks)")
      ->type_name("NAME");
  report.add_flag("--json", options.json, "Print one JSON object");
  return report;
}

}  // namespace

Options parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app{
      "Distributed linear algebra on the Orrery task runtime. Start it alone, or with mpirun or srun.",
      "orrery"};
  app.set_version_flag("--version", "orrery " ORRERY_VERSION);
  app.require_subcommand(0, 1);

  const CLI::App& cholesky = add_factorisation(
      app, options, "cholesky", "Factor a positive definite matrix, and solve with it", "the factor");
  CLI::App& lu =
      add_factorisation(app, options, "lu", "Factor a square matrix with partial pivoting, and solve with it",
                        "L and U as one matrix");
  add_file(lu, "--permutation", options.permutation,
           "Write which row of the matrix, from 0, each row of L U is");
  CLI::App& qr = add_factorisation(app, options, "qr",
                                   "Factor a matrix of any shape, and solve in the least-squares sense", "R");
  add_count(qr, "--m", options.m, "Give the generated matrix M rows (default: N)")
      ->type_name("M")
      ->needs("--n");

  CLI::App& gemm = *app.add_subcommand("gemm", "Multiply two matrices");
  auto* gemm_order = add_count(gemm, "--n", options.n, "Generate two matrices of this order")->type_name("N");
  add_file(gemm, "--a", options.a, "Read the left factor (Matrix Market, NumPy, HDF5 or a table)")
      ->excludes(gemm_order);
  add_file(gemm, "--b", options.b, "Read the right factor")->excludes(gemm_order);
  gemm.add_flag("--transpose-a", options.transpose_a, "Use the transpose of the left factor");
  gemm.add_flag("--transpose-b", options.transpose_b, "Use the transpose of the right factor");
  add_file(gemm, "--output", options.output, "Write the product");
  add_common(gemm, options);

  const CLI::App& info = *app.add_subcommand("info", "Show the ranks, devices and settings in force");
  const CLI::App& models = add_models(app, options);
  const CLI::App& predict = add_predict(app, options);
  const CLI::App& report = add_report(app, options);
  // With a program, `main` does not come here.
  const CLI::App& with_scalapack = *app.add_subcommand(
      "with-scalapack", "Run PROGRAM [ARGUMENT...] with its large ScaLAPACK calls served by Orrery");

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForVersion& version) {
    return {.help = fmt::format("{}\n", version.what())};
  } catch (const CLI::Success&) {
    return {.help = app.help()};
  } catch (const CLI::ParseError& error) {
    throw io::InputError{fmt::format("{} (see orrery --help)", error.what())};
  }

  if (options.distribution.kind == Distribution::Kind::symmetric && options.distribution.grid)
    throw io::InputError{"--distribution symmetric has no grid: leave out --grid"};
  if (options.checkpoint && options.repeat > 1)
    throw io::InputError{"--checkpoint is for one run: leave out --repeat"};
  if (cholesky.parsed() || lu.parsed() || qr.parsed()) {
    if (!options.n && options.a.empty())
      throw io::InputError{app.get_subcommands().front()->get_name() + " needs --n N or --input FILE"};
    options.command = cholesky.parsed() ? Command::cholesky : lu.parsed() ? Command::lu : Command::qr;
  } else if (gemm.parsed()) {
    if (!options.n && (options.a.empty() || options.b.empty()))
      throw io::InputError{"gemm needs --n N, or both --a FILE and --b FILE"};
    options.command = Command::gemm;
  } else if (info.parsed()) {
    options.command = Command::info;
  } else if (models.parsed()) {
    if (models.get_subcommands().empty())
      throw io::InputError{"models needs list, show NAME, plot NAME or reset [NAME]"};
    options.command = Command::models;
  } else if (predict.parsed()) {
    options.command = Command::predict;
  } else if (report.parsed()) {
    options.command = Command::report;
  } else if (with_scalapack.parsed()) {
    throw io::InputError{"with-scalapack needs a program, as in: orrery with-scalapack ./program"};
  } else {
    throw io::InputError{
        "give a command: cholesky, lu, qr, gemm, info, models, predict, report or with-scalapack (see orrery "
        "--help)"};
  }
  return options;
}

}  // namespace orrery::cli

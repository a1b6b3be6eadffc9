#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <orrery/linalg.hpp>

namespace orrery::cli {

enum class Command : std::uint8_t { cholesky, lu, qr, gemm, info, models, predict, report, help };
enum class Precision : std::uint8_t { single, full, mixed };
enum class ModelsAction : std::uint8_t { list, show, plot, reset };

struct Options {
  Command command = Command::help;
  std::string help;  ///< What to print, for that command.

  /// Without it, the matrices come from files.
  std::optional<std::int64_t> n;
  /// The rows for `qr`, if they are not `n`.
  std::optional<std::int64_t> m;
  std::string a;  ///< Also `--input`.
  std::string b;
  std::optional<std::string> rhs;
  /// The number of right-hand sides to generate.
  std::optional<std::int64_t> nrhs;
  std::optional<std::string> output;
  std::optional<std::string> permutation;
  bool transpose_a = false;
  bool transpose_b = false;

  std::optional<std::int64_t> tile;
  linalg::DistributionWish distribution;
  Precision precision = Precision::full;
  bool complex = false;
  std::int64_t repeat = 1;
  bool json = false;
  std::optional<std::string> checkpoint;
  double checkpoint_every = 600;  ///< In seconds.

  ModelsAction models_action = ModelsAction::list;
  std::optional<std::string> model;

  /// What `predict` is for: each of these counts of ranks with each of these tiles.
  linalg::Algorithm algorithm = linalg::Algorithm::cholesky;
  std::vector<std::int64_t> ranks{1};
  std::vector<std::int64_t> tiles;
  std::optional<std::string> machine;
  /// What `predict` writes, or `report` reads.
  std::optional<std::string> trace;
  std::optional<std::string> dot;
  std::optional<std::string> span;

  bool is_single() const { return precision == Precision::single; }
  bool is_mixed() const { return precision == Precision::mixed; }
  const char* precision_name() const {
    return std::array{"single", "double", "mixed"}[static_cast<std::size_t>(precision)];
  }
  /// Of a real number.
  double entry_bytes() const { return is_single() ? sizeof(float) : sizeof(double); }
};

/// Throws InputError.
Options parse_options(int argc, const char* const* argv);

}  // namespace orrery::cli

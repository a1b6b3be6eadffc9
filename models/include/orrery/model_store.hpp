#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <orrery/export.hpp>
#include <orrery/model.hpp>
#include <orrery/settings.hpp>

namespace orrery {

/// A formula for the running time in seconds, fitted to measured tasks. It is a n^b + c for the two power
/// laws, where n is the task's size. For `Fit::linear` it is c, plus a coefficient times each term.
struct ORRERY_API Regression {
  /// The formula: `Fit::power`, `Fit::power_plus_constant` or `Fit::linear`.
  Fit form = Fit::power;
  /// The factor of a power law.
  double a = 0;
  /// The exponent of a power law.
  double b = 0;
  /// The constant, in seconds.
  double c = 0;
  /// For `Fit::linear`, the seconds that one unit of each term takes.
  Terms coefficients;
  /// The median relative error over the fitted points, |fitted - measured| / measured.
  double error = 0;

  /// Evaluates the formula for one task.
  /// @param size The task's size n. Only the power laws use it.
  /// @param terms The task's terms. Only `Fit::linear` uses them.
  /// @return The predicted seconds. For `Fit::linear` it is NaN unless `terms` has the same names as
  ///   `coefficients`, in the same order.
  double seconds(double size, const Terms& terms) const;
};

/// The history of a set of equivalent tasks, which have the same operand sizes, flops, size and terms.
struct ModelPoint {
  /// The size of each operand.
  std::vector<std::uint64_t> operand_bytes;
  double flops = 0;
  /// The problem size n; see `Codelet::model`.
  double size = 0;
  Terms terms;
  /// The number of such tasks that the stored runs measured.
  std::uint64_t count = 0;
  /// The samples that were stored, with the newest last. It is never empty.
  std::vector<double> seconds;
  /// The median of the latest 15 samples, which is the time that the history predicts.
  double median = 0;
};

/// The measurements of one variant of a codelet, at one width, on one model of hardware.
struct ModelSeries {
  /// The `Worker::model` of the hardware, or the name of a link.
  std::string hardware;
  int variant = 0;
  /// The number of cores, for a parallel task.
  int width = 1;
  /// The histories, in the order of their sizes. It is never empty.
  std::vector<ModelPoint> points;
  /// The fitted formula. It is empty if there are too few points, or if the codelet's `Fit` has no
  /// regression.
  std::optional<Regression> regression;
};

/// The performance model of one codelet, or of the links between memories.
///
/// The model named `ModelStore::links` has one series for each link. Its sizes are in bytes, and its
/// regression is linear in the term "bytes", with the latency as `c`.
struct StoredModel {
  /// The name of the codelet, or `ModelStore::links`.
  std::string name;
  std::vector<ModelSeries> series;
};

/// Gives access to the performance models that runs have stored. It needs no runtime, none of its calls is
/// collective, and jobs may use the store at the same time.
class ORRERY_API ModelStore {
 public:
  /// The name of the model that holds the latencies and bandwidths of links.
  static constexpr std::string_view links = "links";

  /// Finds the store that a runtime with these settings would use. Its folder need not exist.
  /// @throws SettingError If a setting is invalid, or if neither `Settings::home` nor the environment gives a
  ///   folder.
  explicit ModelStore(const Settings& settings = {});
  /// Returns the folder that holds the model files.
  const std::filesystem::path& folder() const { return folder_; }

  /// The result of `read`.
  struct Contents {
    /// The models, in the order of their names.
    std::vector<StoredModel> models;
    /// A one-line message about files that could not be read. It is empty if there were none.
    std::string trouble;
  };
  /// Reads all the models. Files that cannot be read are left out, and reported in `Contents::trouble`.
  Contents read() const;

  /// Removes stored models, including their damaged files.
  /// @param name The model to remove. If it is not given, all models are removed.
  /// @return The number of files that were removed.
  /// @throws Error If a file cannot be removed.
  std::size_t reset(std::optional<std::string_view> name = {}) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace orrery

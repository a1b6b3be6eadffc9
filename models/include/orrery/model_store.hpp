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

/// A fit of seconds to tasks.
struct ORRERY_API Regression {
  Fit form = Fit::power;  ///< `power`, `power_plus_constant` or `linear`.
  double a = 0;
  double b = 0;
  double c = 0;
  Terms coefficients;  ///< For `linear`: the seconds for one unit of each term.
  /// The median over the fitted points of |fitted - measured| / measured.
  double error = 0;

  double seconds(double size, const Terms& terms) const;
};

/// The measurements of like tasks.
struct ModelPoint {
  std::vector<std::uint64_t> operand_bytes;
  double flops = 0;
  double size = 0;
  Terms terms;
  std::uint64_t count = 0;      ///< The measurements that the kept runs made.
  std::vector<double> seconds;  ///< Those of them that were kept, the newest last; never empty.
  double median = 0;            ///< Of the newest few: the prediction.
};

/// One implementation on one kind of hardware.
struct ModelSeries {
  std::string hardware;
  int variant = 0;
  int width = 1;                   ///< The cores of a parallel task.
  std::vector<ModelPoint> points;  ///< By size; never empty.
  /// Absent if the points are too few to determine one, or the codelet wants none.
  std::optional<Regression> regression;
};

/// The model of a codelet. Links are the model named `ModelStore::links`: a series for each link, whose sizes
/// are bytes, and whose regression is linear in the term "bytes", with the latency as `c`.
struct StoredModel {
  std::string name;
  std::vector<ModelSeries> series;
};

/// The performance models that runs have stored. It needs no runtime, and jobs may run meanwhile.
class ORRERY_API ModelStore {
 public:
  static constexpr std::string_view links = "links";

  /// In the home that a runtime with these settings would have. Throws SettingError if there is none.
  explicit ModelStore(const Settings& settings = {});
  const std::filesystem::path& folder() const { return folder_; }

  struct Contents {
    std::vector<StoredModel> models;  ///< By name.
    std::string trouble;              ///< One line on the files that were left out; empty if there are none.
  };
  Contents read() const;

  /// Removes the files of one model or all, damaged ones too, and returns how many. Throws Error.
  std::size_t reset(std::optional<std::string_view> name = {}) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace orrery

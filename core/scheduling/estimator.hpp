#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "scheduling/work.hpp"

namespace orrery::core {

enum class Calibration : std::uint8_t {
  automatic,
  forced,  ///< Every task is timed, and tried wherever it can run.
  frozen,  ///< Nothing is recorded, and nothing is tried for the sake of a measurement.
};

struct Estimate {
  double seconds = 0;
  /// Whether it rests on measurements, and not on `prior_seconds`.
  bool measured = false;
};

/// One direction between two memories or ranks.
struct Link {
  std::string name;
  double latency = 0;
  double bytes_per_second = 1;

  double seconds(std::size_t bytes) const {
    return bytes == 0 ? 0 : latency + static_cast<double>(bytes) / bytes_per_second;
  }
};

/// An accelerator's links with the host, as they were probed.
inline Link upload_link(const Hardware& device) {
  return {"host to " + device.worker.model, device.link_latency, device.link_bytes_per_second};
}
inline Link download_link(const Hardware& device) {
  return {device.worker.model + " to host", device.link_latency, device.link_bytes_per_second};
}

/// A codelet's model on one core or accelerator, in integers, so that ranks can share it exactly.
struct Curve {
  struct Point {
    std::int64_t size;
    std::int64_t nanoseconds;
  };

  std::uint64_t key = 0;      ///< See `curve_key`.
  std::vector<Point> points;  ///< By size.
  /// Of a linear fit: the constant, and then one for each term.
  std::vector<std::int64_t> femtoseconds;
};

/// Predicts how long tasks and copies take. Any thread may call it.
class Estimator {
 public:
  virtual ~Estimator() = default;
  virtual Calibration calibration() const = 0;

  /// Always gives an answer, however little is known.
  virtual Estimate predict(const Work& work, const Hardware& hardware, Way way) = 0;
  virtual void record(const Work& work, const Hardware& hardware, Way way, double seconds) = 0;

  /// The link as it has been measured, with no name; `prior` stands in for what has not been.
  virtual Link predict(const Link& prior) = 0;
  /// Of a copy that had the link to itself.
  virtual void record(const Link& link, std::size_t bytes, double seconds) = 0;

  /// Of that codelet, or else of all.
  virtual std::vector<Curve> curves(std::span<const Hardware> workers,
                                    std::optional<std::string_view> codelet) = 0;
};

}  // namespace orrery::core

// How long a call would take in ScaLAPACK and in Orrery. Nothing here communicates or reads a clock.
#pragma once

#include <map>
#include <optional>
#include <tuple>

#include "server.hpp"

namespace orrery::scalapack {

enum class Party : std::uint8_t { scalapack, orrery };

/// Whether any hardware could gain by serving the call. It is false for a call that takes milliseconds.
/// It depends only on the arguments.
bool could_gain(const Problem& problem, int ranks);

/// The bytes of the entries that the operands store.
double stored_bytes(const Problem& problem);

/// What is assumed until a runtime has looked.
Hardware guess_hardware(Type type, int ranks, int cores, bool has_gpu);

/// Predicts by formulas, which it corrects by the durations of earlier calls.
class Forecast {
 public:
  /// What a call's duration depends on.
  struct Work {
    explicit Work(const Problem& problem);

    Operation operation;
    Type type;
    double flops;
    double bytes;
    double dimension;
    double block;
  };

  /// Orrery's includes the copies, and is infinite for work that it is known to be bad at.
  double seconds(Party party, const Work& work, const Hardware& hardware) const;
  /// The seconds that serving would save, or 0 unless that is clearly more than the error of the formulas.
  double gain(const Work& work, const Hardware& hardware) const;
  /// Whether a gain pays for starting a runtime in a process that has run for so long. What this call does
  /// not earn back is a bet on later calls, and may cost only a small part of the run.
  static bool earns_start(double gain, const Hardware& hardware, double seconds_of_process);

  void learn(Party party, const Work& work, double seconds);

 private:
  struct Sample {
    Work work;
    double seconds;
  };

  /// The measured time over the formula's, for the most similar call.
  std::optional<double> correction(Party party, const Work& work, const Hardware& hardware) const;

  /// For each party, operation and type: the fastest call of each size, by the logarithm of its flops.
  std::map<std::tuple<Party, Operation, Type>, std::map<int, Sample>> samples_;
};

}  // namespace orrery::scalapack

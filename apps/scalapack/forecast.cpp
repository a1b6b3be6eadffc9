// The constants are fitted to runs on 2 and 16 cores, and on an H100 and an H200. They err in ScaLAPACK's
// favour.

#include "forecast.hpp"

#include <algorithm>
#include <cmath>

namespace orrery::scalapack {
namespace {

using Work = Forecast::Work;

double flops_of(const Problem& problem) { return (is_complex(problem.type) ? 4 : 1) * problem.flops; }

/// It rises from 0 to 1, and is a half at `half`.
double saturation(double size, double half) { return size / (size + half); }

/// A complex entry has the work of four real ones, so its matrices act as if they were larger.
double side_on_a_core(double side, const Work& work, const Hardware& hardware) {
  return (is_complex(work.type) ? 2 : 1) * side / std::sqrt(hardware.cores);
}

/// One core works alone on a diagonal block. That triples the time if the blocks are as large as they can be,
/// as in Quantum ESPRESSO.
double imbalance(const Work& work, const Hardware& hardware) {
  const double side = std::sqrt(hardware.cores);
  const double share = std::min(work.block * side / work.mean, 1.0);
  return 1 + 2.67 * (1 - 1 / side) * share * share;
}

double scalapack_seconds(const Work& work, const Hardware& hardware) {
  // A product sweeps C once for each thin panel, so its rate stops rising when C outgrows the caches.
  const double side = std::min(side_on_a_core(work.mean, work, hardware),
                               work.operation == Operation::gemm ? 1280 : HUGE_VAL);
  double efficiency = std::min(std::pow(2.0 / hardware.cores, 0.3), 1.0) * saturation(side, 400);
  const double block = (is_complex(work.type) ? 2 : 1) * work.block;
  switch (work.operation) {
    // Half of the reduction is products with a vector.
    case Operation::eigh: efficiency *= 0.4 / imbalance(work, hardware); break;
    // PBLAS chooses its own blocks.
    case Operation::add:
    case Operation::gemm:
    case Operation::rank_k:
    case Operation::rank_2k:
    case Operation::trmm:
    case Operation::trsm:
    case Operation::potrs:
    case Operation::getrs: efficiency *= 1.08; break;
    case Operation::trtri:
    case Operation::potri:
    case Operation::getri: efficiency *= 1.08 * saturation(block, 40) / imbalance(work, hardware); break;
    // A factorisation's small blocks cost more where many cores share the memory bus.
    default:
      efficiency *= 1.08 * saturation(block, std::min(10 * std::sqrt(hardware.cores), 40.0)) /
                    imbalance(work, hardware);
  }
  const double messages =
      finds_pivots(work.operation) ? 4e-6 * work.dimension * std::log2(hardware.ranks) : 0;
  return messages + work.flops / (hardware.cores * hardware.core_rate * efficiency);
}

double orrery_seconds(const Work& work, const Hardware& hardware) {
  // In bytes a second, for the way in and the way out together. The pages are new in each call.
  constexpr double copies_of_a_core = 1e9;
  constexpr double link_to_a_gpu = 8e9;
  // Least squares first wait for two norms.
  const bool is_gels = work.operation == Operation::gels;
  const double any_call =
      (is_gels ? 3 : 1) * (hardware.gpu_rate != 0 ? 2.8e-3 : 1.4e-3) * std::sqrt(hardware.ranks);
  const double search_for_a_pivot = hardware.gpu_rate != 0 ? 8e-6 : 20e-6;
  const double sweeps = work.operation == Operation::posv ? 3 : work.operation == Operation::potrs ? 2 : 1;
  const double critical_path =
      (finds_pivots(work.operation) ? search_for_a_pivot : sweeps * 5e-6) * work.dimension;
  const double overhead =
      any_call + critical_path + work.bytes / (std::min(hardware.cores, hardware.ranks) * copies_of_a_core);
  const bool is_eigh = work.operation == Operation::eigh;
  if (is_eigh && work.dimension > static_cast<double>(hardware.largest_gpu_eigh)) return HUGE_VAL;
  if (hardware.gpu_rate != 0) {
    const double efficiency = (is_eigh ? 0.15 : 1) * saturation(work.dimension, 8000);
    return overhead + work.bytes / link_to_a_gpu + work.flops / (hardware.gpu_rate * efficiency);
  }
  // Ranks that take turns on cores keep each other waiting.
  if (hardware.ranks > hardware.cores) return HUGE_VAL;
  const double efficiency =
      (is_gels ? 0.48 : 0.88) * saturation(side_on_a_core(work.dimension, work, hardware), 800);
  // One core factors each panel, at a third of its rate. Only a square matrix has enough other work to hide
  // that.
  constexpr double panel_width = 256;
  const double panel_flops =
      is_gels || work.operation == Operation::getrf
          ? 3 * panel_width * work.flops / work.dimension * (1 - work.dimension / work.longest)
          : 0;
  return overhead + (panel_flops + work.flops / (hardware.cores * efficiency)) / hardware.core_rate;
}

double by_formula(Party party, const Work& work, const Hardware& hardware) {
  return party == Party::scalapack ? scalapack_seconds(work, hardware) : orrery_seconds(work, hardware);
}

/// Each is a factor of 2 in the flops.
int size_class(const Work& work) { return std::ilogb(work.flops); }

}  // namespace

bool could_gain(const Problem& problem, int ranks) {
  constexpr double shortest_seconds = 0.03;
  return problem.operation != Operation::add && problem.dimension >= 256 &&
         scalapack_seconds(Work{problem}, guess_hardware(problem.type, ranks, ranks, false)) >=
             shortest_seconds;
}

double stored_bytes(const Problem& problem) {
  double entries = 0;
  for (const auto& [local, descriptor, region, access] : problem.operands())
    entries += static_cast<double>(region.rows) * static_cast<double>(region.cols) /
               (region.form.is_general() ? 1 : 2);
  return entries * bytes_of(problem.type);
}

Hardware guess_hardware(Type type, int ranks, int cores, bool has_gpu) {
  const double lanes = is_single(type) ? 2 : 1;
  return {.ranks = ranks,
          .cores = cores,
          .core_rate = lanes * 60e9,
          .gpu_rate = has_gpu ? lanes * 10e12 : 0,
          .largest_gpu_eigh = has_gpu ? 32766 : 0};
}

Forecast::Work::Work(const Problem& problem)
    : operation{problem.operation},
      type{problem.type},
      flops{flops_of(problem)},
      bytes{stored_bytes(problem)},
      dimension{static_cast<double>(problem.dimension)},
      block{std::max<double>(problem.matrices[0].descriptor[4], 1)} {
  double product = 1;
  for (const Operand& operand : problem.operands()) {
    for (const std::int64_t side : {operand.region.rows, operand.region.cols}) {
      longest = std::max(longest, static_cast<double>(side));
      product *= static_cast<double>(side);
    }
  }
  mean = std::max(std::pow(product, 0.5 / static_cast<double>(problem.count)), dimension);
}

Forecast::Kind Forecast::kind_of(Party party, const Work& work, const Hardware& hardware) {
  const int shape = std::ilogb(work.longest / work.dimension) / 2;
  return {party, work.operation, work.type, shape, party == Party::orrery && hardware.gpu_rate != 0};
}

std::optional<double> Forecast::correction(Party party, const Work& work, const Hardware& hardware) const {
  const auto found = samples_.find(kind_of(party, work, hardware));
  if (found == samples_.end()) return std::nullopt;
  const auto distance = [&](const auto& entry) { return std::abs(entry.first - size_class(work)); };
  const Sample& nearest = std::ranges::min_element(found->second, {}, distance)->second;
  const double expected = by_formula(party, nearest.work, hardware);
  return std::isfinite(expected) ? std::optional{nearest.seconds / expected} : std::nullopt;
}

double Forecast::seconds(Party party, const Work& work, const Hardware& hardware) const {
  std::optional<double> factor = correction(party, work, hardware);
  // Cores that are slower for ScaLAPACK than was thought are slower for Orrery too.
  if (!factor && party == Party::orrery && hardware.gpu_rate == 0)
    factor = std::max(correction(Party::scalapack, work, hardware).value_or(1), 1.0);
  return factor.value_or(1) * by_formula(party, work, hardware);
}

double Forecast::gain(const Work& work, const Hardware& hardware) const {
  const double theirs = seconds(Party::scalapack, work, hardware);
  const double ours = seconds(Party::orrery, work, hardware);
  // Once a call is served, nothing shows that ScaLAPACK would have been faster.
  const double doubt = correction(Party::scalapack, work, hardware) ? 0 : 0.04;
  return 1.15 * ours + doubt < theirs ? theirs - ours : 0;
}

double Forecast::start_seconds(const Hardware& hardware) {
  // A GPU needs its context, and the kernels of cuBLAS and cuSOLVER.
  return hardware.gpu_rate != 0 ? 0.8 : 0.1;
}

double Forecast::loading_seconds(const Hardware& hardware) { return hardware.gpu_rate != 0 ? 0.1 : 0; }

bool Forecast::earns(double gains, double cost, double seconds_of_process) {
  return gains + 0.03 * seconds_of_process >= cost;
}

void Forecast::learn(Party party, const Work& work, const Hardware& hardware, double seconds) {
  const Sample sample{work, seconds};
  Sample& kept = samples_[kind_of(party, work, hardware)].try_emplace(size_class(work), sample).first->second;
  // A call can be disturbed, but cannot be lucky.
  if (seconds / work.flops < kept.seconds / kept.work.flops) kept = sample;
}

}  // namespace orrery::scalapack

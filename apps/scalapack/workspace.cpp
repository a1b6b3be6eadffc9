#include "workspace.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace orrery::scalapack {
namespace {

constexpr int query = -1;

struct Lengths {
  double work = HUGE_VAL;
  double rwork = HUGE_VAL;
};

/// The drivers with a range answer a query with their best sizes, but accept the smaller ones that their
/// manual pages give.
Lengths least_for_a_range(const Arguments& of, const Problem& problem, const Seat& seat) {
  const Spectrum& spectrum = problem.spectrum;
  const double n = *of.n;
  const double nb = of.desca[4];
  const double vectors = !spectrum.wants_vectors || spectrum.range == Spectrum::Range::by_value ? 0
                         : spectrum.range == Spectrum::Range::all                               ? n
                                                                  : spectrum.high - spectrum.low + 1;
  const auto on_first_process = [nb](double size, int processes) {
    const double round = nb * processes;
    return std::floor(size / round) * nb + std::min(std::fmod(size, round), nb);
  };
  const double nn = std::max({n, nb, 2.0});
  const double np0 = on_first_process(nn, seat.rows);
  const double mq0 = on_first_process(std::max({vectors, nb, 2.0}), seat.cols);
  const double share = std::ceil(vectors / (seat.rows * seat.cols));
  const double reduction = nb * (np0 + 1);
  const bool is_evr = of.orfac == nullptr;
  if (!is_complex(problem.type)) {
    const double transformation = np0 * mq0 + 2 * nb * nb;
    if (is_evr)
      return {5 * n + 2 + (vectors == 0 ? 12 * n : std::max(18 * n, transformation) + (share + 2) * n)};
    return {5 * n + std::max(5 * nn, vectors == 0 ? reduction : transformation) + share * nn};
  }
  const double work = n + std::max(vectors == 0 ? reduction : (np0 + mq0 + nb) * nb, 3.0);
  if (is_evr)
    return {work, 5 * n + 2 +
                      (vectors == 0 ? 12 * n : std::max(18 * n, np0 * mq0 + 2 * nb * nb) + (share + 2) * n)};
  return {work, 4 * n + std::max(5 * nn, vectors == 0 ? 0 : np0 * mq0) + share * nn};
}

}  // namespace

bool is_query(const Arguments& arguments) {
  return std::ranges::any_of(std::array{arguments.lwork, arguments.lrwork, arguments.liwork},
                             [](const int* length) { return length != nullptr && *length == query; });
}

Workspace::Workspace(const Routine& routine, const Arguments& arguments, const Problem& problem,
                     const Seat& seat)
    : arguments_{arguments}, problem_{problem}, ranks_{seat.rows * seat.cols} {
  if (arguments.lwork == nullptr) return;
  Arguments asking = arguments;
  asking.work = work_.data();
  asking.rwork = rwork_.data();
  asking.iwork = iwork_.data();
  asking.lwork = asking.lrwork = asking.liwork = &query;
  routine.pass_on(asking);
  info_ = *arguments.info;

  const Lengths least =
      arguments.range != nullptr && info_ == 0 ? least_for_a_range(arguments, problem, seat) : Lengths{};
  // In single precision, the answer may have been rounded up.
  const double slack = is_single(problem.type) ? 1 - 0x1p-23 : 1;
  const auto suffices = [&](const int* given, const void* answer, double documented) {
    return given == nullptr || *given >= std::min(slack * real_at(answer, problem.type), documented);
  };
  is_enough_ = info_ == 0 && suffices(arguments.lwork, work_.data(), least.work) &&
               suffices(arguments.lrwork, rwork_.data(), least.rwork) &&
               (arguments.liwork == nullptr || *arguments.liwork >= iwork_[0]);
}

void Workspace::report_success(int eigenvalues) const {
  const Arguments& of = arguments_;
  const std::size_t real_bytes = is_single(problem_.type) ? sizeof(float) : sizeof(double);
  if (of.info != nullptr) *of.info = 0;
  if (of.work != nullptr) std::memcpy(of.work, work_.data(), bytes_of(problem_.type));
  if (of.rwork != nullptr) std::memcpy(of.rwork, rwork_.data(), real_bytes);
  if (of.iwork != nullptr) *of.iwork = iwork_[0];
  if (of.found != nullptr) *of.found = eigenvalues;
  if (!problem_.spectrum.wants_vectors) return;
  if (of.nz != nullptr) *of.nz = eigenvalues;
  if (of.ifail == nullptr) return;
  // All eigenvectors have converged, and are orthogonal.
  std::fill_n(of.ifail, eigenvalues, 0);
  std::fill_n(of.iclustr, 2 * ranks_, 0);
  is_single(problem_.type) ? void(std::fill_n(static_cast<float*>(of.gap), ranks_, -1.0F))
                           : void(std::fill_n(static_cast<double*>(of.gap), ranks_, -1.0));
}

}  // namespace orrery::scalapack

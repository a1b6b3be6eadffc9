#include "placement/curves.hpp"

#include <algorithm>

namespace orrery::mpi {
namespace {

using core::Curve;
using core::saturated;

void put(Writer& writer, const Curve& curve) {
  writer.put(curve.key).put_list(curve.points).put_list(curve.femtoseconds);
}

double real(std::int64_t value) { return static_cast<double>(value); }

std::int64_t by_terms(const Curve& curve, std::span<const Term> terms) {
  std::int64_t sum = curve.femtoseconds[0] / 1'000'000;
  for (std::size_t i = 0; i < terms.size(); ++i)
    sum = saturated(real(sum + saturated(real(curve.femtoseconds[i + 1]) * terms[i].value / 1e6)));
  return sum;
}

}  // namespace

Bytes encode(const std::vector<Curve>& curves) {
  Writer writer;
  for (const Curve& curve : curves) put(writer, curve);
  return writer.take();
}

std::map<std::uint64_t, Curve> decode_curves(std::span<const std::byte> bytes) {
  std::map<std::uint64_t, Curve> curves;
  for (Reader reader{bytes}; !reader.rest().empty();) {
    const auto key = reader.get<std::uint64_t>();
    curves[key] = {key, reader.get_list<std::vector<Curve::Point>>(),
                   reader.get_list<std::vector<std::int64_t>>()};
  }
  return curves;
}

void merge_curves(Bytes& lower, std::span<const std::byte> higher) {
  auto curves = decode_curves(lower);
  for (auto& [key, curve] : decode_curves(higher)) {
    if (Curve& kept = curves[key]; curve.points.size() > kept.points.size()) kept = std::move(curve);
  }
  Writer writer;
  for (const auto& [key, curve] : curves) put(writer, curve);
  lower = writer.take();
}

std::int64_t nanoseconds_on(const Curve& curve, const core::Work& work, std::int64_t prior) {
  if (curve.femtoseconds.size() == work.terms().size() + 1) {
    if (const std::int64_t time = by_terms(curve, work.terms()); time > 0) return time;
  }
  const std::int64_t size = saturated(work.size());
  const auto above = std::ranges::lower_bound(curve.points, size, {}, &Curve::Point::size);
  if (above != curve.points.end() && above->size == size) return above->nanoseconds;
  if (work.model != nullptr && work.model->fit == Fit::none) return prior;
  if (above == curve.points.begin() || above == curve.points.end()) {
    const Curve::Point& end = above == curve.points.end() ? curve.points.back() : *above;
    // Small tasks are mostly latency, so their rate says nothing of large ones.
    if (size > 2 * end.size) return std::max(prior, end.nanoseconds);
    if (2 * size < end.size) return std::min(prior, end.nanoseconds);
    return saturated(real(end.nanoseconds) * real(size) / real(end.size));
  }
  const Curve::Point& below = *std::prev(above);
  return below.nanoseconds + saturated(real(above->nanoseconds - below.nanoseconds) *
                                       real(size - below.size) / real(above->size - below.size));
}

}  // namespace orrery::mpi

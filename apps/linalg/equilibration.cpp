#include "equilibration.hpp"

#include <cmath>
#include <mutex>

#include <orrery/linalg/measures.hpp>

#include "host_reads.hpp"
#include "kernels/instantiate.hpp"

namespace orrery::linalg {
namespace {

/// The power of two nearest to size^(-1 / root), or 0 unless the size is positive and finite.
double scale_for(double size, int root) {
  return size > 0 && std::isfinite(size) ? std::ldexp(1.0, std::min(-std::ilogb(size) / root, 1023)) : 0;
}

/// Collective. The scales that bring the largest entry of each column of diag(of_rows) A to about 1.
template <class T>
std::vector<double> column_scales(const TiledView<T>& A, const std::vector<double>& of_rows, Site site) {
  const auto most = [](double a, double b) { return std::max(a, b); };
  std::vector<double> sizes(A.size().cols);
  std::mutex mutex;
  const auto visit = [&](const StoredBlock<T>& block) {
    const std::int64_t first = block.form.is_transposed() ? block.row : block.col;
    std::vector<double> own(block.form.is_transposed() ? block.entries.rows : block.entries.cols);
    block.for_each([&](std::int64_t i, std::int64_t j, T entry) {
      own[j - first] = most(own[j - first], of_rows[i] * magnitude_of(entry));
    });
    const std::scoped_lock lock{mutex};
    add_at(sizes, first, own, most);
  };
  read_blocks(A, visit, site);
  A.matrix().runtime().all_reduce(std::span{sizes}, most);
  for (double& size : sizes) size = scale_for(size, 1);
  return sizes;
}

}  // namespace

template <class T>
Equilibration equilibrate(const TiledView<T>& A, Site site) {
  if (A.region().form.is_general()) {
    const std::vector<double> rows = column_scales(A.transposed(), std::vector(A.size().cols, 1.0), site);
    return {rows, column_scales(A, rows, site)};
  }
  std::vector<double> scale;
  for (const auto entry : diagonal(A, site)) scale.push_back(scale_for(std::real(entry), 2));
  return {scale, scale};
}

#define ORRERY_INSTANCES(T) template Equilibration equilibrate(const TiledView<T>&, Site);
ORRERY_FOR_EACH_NUMBER(ORRERY_INSTANCES)
#undef ORRERY_INSTANCES

}  // namespace orrery::linalg

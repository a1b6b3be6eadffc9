#include "kernels/serial_blas.hpp"

#include <cblas.h>

#include <mutex>

#include <orrery/linalg.hpp>

namespace orrery::linalg {
namespace {

std::mutex mutex;
int users = 0;
int threads_before = 1;

}  // namespace

SerialBlas::SerialBlas() {
  const std::scoped_lock lock{mutex};
  if (users++ == 0) threads_before = openblas_get_num_threads();
  // Each time, since the OpenMP build keeps the count for each thread.
  openblas_set_num_threads(1);
}

SerialBlas::~SerialBlas() {
  const std::scoped_lock lock{mutex};
  if (--users == 0) openblas_set_num_threads(threads_before);
}

std::string describe_blas() { return openblas_get_config(); }

}  // namespace orrery::linalg

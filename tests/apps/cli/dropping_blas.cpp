// A library to preload. It leaves out the product of tiles that DROPPED_PRODUCT numbers, as a faulty device
// might.

#include <dlfcn.h>

#include <atomic>
#include <cstdlib>
#include <string>

namespace {

/// Triangular solves use products too, but theirs are not as deep as a tile.
float unless_dropped(float alpha, int depth) {
  constexpr int tile = 64;
  static const int dropped = std::stoi(std::getenv("DROPPED_PRODUCT"));
  static std::atomic<int> count = 0;
  return depth == tile && ++count == dropped ? 0 : alpha;
}

}  // namespace

extern "C" void cblas_sgemm(int order, int op_a, int op_b, int m, int n, int k, float alpha, const float* a,
                            int lda, const float* b, int ldb, float beta, float* c, int ldc) {
  reinterpret_cast<decltype(&cblas_sgemm)>(dlsym(RTLD_NEXT, "cblas_sgemm"))(
      order, op_a, op_b, m, n, k, unless_dropped(alpha, k), a, lda, b, ldb, beta, c, ldc);
}

// Stands for BLIS as a libblas.so, which has no functions for its threads, and reads their count once.

#include <cstdio>
#include <cstdlib>

extern "C" [[gnu::visibility("default")]] void dgemm_() {
  [[maybe_unused]] static const int printed =
      std::printf("starts on %s threads\n", std::getenv("BLIS_NUM_THREADS"));
}

#include "kernels/blas_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <sstream>

#include <orrery/linalg/tuning.hpp>

namespace orrery::linalg {
namespace {

std::filesystem::path library_of(const void* address) {
  Dl_info owner{};
  return dladdr(address, &owner) != 0 ? owner.dli_fname : "";
}

/// The first definition in the library that has this address, or in those that it needs.
void* symbol_beside(const void* address, const char* name) {
  void* library = dlopen(library_of(address).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return dlsym(library != nullptr ? library : RTLD_DEFAULT, name);
}

/// Whether the user has put the routine's library first on purpose, as for a profiler or another BLAS.
bool is_preloaded(const void* routine) {
  const char* preloaded = std::getenv("LD_PRELOAD");
  if (preloaded == nullptr) return false;
  std::string entries = preloaded;
  std::ranges::replace(entries, ':', ' ');
  std::istringstream words{entries};
  for (std::string entry; words >> entry;) {
    if (std::filesystem::path{entry}.filename() == library_of(routine).filename()) return true;
  }
  return false;
}

}  // namespace

void* own_routine(const char* name, void* linked) {
  if (is_preloaded(linked)) return linked;
  void* own = symbol_beside(reinterpret_cast<const void*>(&library_of), name);
  return own != nullptr ? own : linked;
}

namespace {

/// BLIS as a `libblas.so` hides the functions that set its threads, and those spin, so several workers in it
/// would all but stop. It reads its count from the environment once, in its first call.
bool start_hidden_blis_on_one_thread() {
  void* gemm = own_routine("dgemm_", dlsym(RTLD_DEFAULT, "dgemm_"));
  if (gemm == nullptr) return false;
  for (const char* known : {"openblas_get_config", "bli_info_get_version_str", "MKL_Get_Version_String"}) {
    if (symbol_beside(gemm, known) != nullptr) return false;
  }
  constexpr const char* setting = "BLIS_NUM_THREADS";
  const char* value = std::getenv(setting);
  const auto before = value != nullptr ? std::optional<std::string>{value} : std::nullopt;
  // NOLINTBEGIN(concurrency-mt-unsafe): it runs while the library is loaded.
  ::setenv(setting, "1", 1);
  double result = 0;
  reinterpret_cast<void (*)(const char*, const char*, const int&, const int&, const int&, const double&,
                            const double&, const int&, const double&, const int&, const double&, double&,
                            const int&, std::size_t, std::size_t)>(gemm)("N", "N", 1, 1, 1, 1, 1, 1, 1, 1, 0,
                                                                         result, 1, 1, 1);
  before ? ::setenv(setting, before->c_str(), 1) : ::unsetenv(setting);
  // NOLINTEND(concurrency-mt-unsafe)
  return true;
}
[[maybe_unused]] const bool has_started_blis = start_hidden_blis_on_one_thread();

}  // namespace

std::string describe_blas() {
  const void* gemm = own_routine("dgemm_", dlsym(RTLD_DEFAULT, "dgemm_"));
  if (gemm == nullptr) return "a static library";
  using Text = const char*();
  if (void* config = symbol_beside(gemm, "openblas_get_config")) return reinterpret_cast<Text*>(config)();
  if (void* version = symbol_beside(gemm, "bli_info_get_version_str"))
    return std::string{"BLIS "} + reinterpret_cast<Text*>(version)();
  if (void* version = symbol_beside(gemm, "MKL_Get_Version_String")) {
    std::array<char, 256> text{};
    reinterpret_cast<void (*)(char*, int)>(version)(text.data(), static_cast<int>(text.size()) - 1);
    const std::string padded = text.data();
    return padded.substr(0, padded.find_last_not_of(' ') + 1);
  }
  return std::filesystem::weakly_canonical(library_of(gemm));
}

}  // namespace orrery::linalg

#include "kernels/blas_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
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

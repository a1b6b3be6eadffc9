#include "cpu/openmp_binding.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

namespace orrery::devices {
namespace {

/// Empty on a host with more CPUs than a `cpu_set_t` holds.
std::optional<cpu_set_t> thread_mask() {
  cpu_set_t mask{};
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? std::optional{mask} : std::nullopt;
}

/// A thread that cannot be bound still works, inside the mask that it has.
void set_thread_mask(const cpu_set_t& mask) { sched_setaffinity(0, sizeof mask, &mask); }

/// One OpenMP runtime in this process.
struct OpenMpRuntime {
  int (*num_procs)();
  int (*num_places)();
  int (*place_num)();
  int (*place_num_procs)(int);
  void (*place_proc_ids)(int, int*);

  cpu_set_t place(int number) const {
    std::vector<int> cpus(place_num_procs(number));
    place_proc_ids(number, cpus.data());
    cpu_set_t mask{};
    for (const int cpu : cpus) CPU_SET(cpu, &mask);
    return mask;
  }
};

/// Empty unless the user has asked for binding, since a question would start LLVM's runtime. They are found
/// by name, since a plugin's runtime is not in the global scope.
std::vector<OpenMpRuntime> binding_runtimes() {
  constexpr std::array variables{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(variables, [](const char* name) { return secure_getenv(name) != nullptr; }))
    return {};
  std::vector<std::string> files;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* found) {
        const std::string name = std::filesystem::path{object->dlpi_name}.filename();
        if (name.starts_with("libgomp") || name.starts_with("libomp") || name.starts_with("libiomp"))
          static_cast<std::vector<std::string>*>(found)->emplace_back(object->dlpi_name);
        return 0;
      },
      &files);

  std::vector<OpenMpRuntime> runtimes;
  for (const std::string& file : files) {
    // It stays loaded, since its functions are called later.
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    const auto find = [library]<class Function>(Function*& function, const char* name) {
      function = reinterpret_cast<Function*>(dlsym(library, name));
      return function != nullptr;
    };
    if (OpenMpRuntime runtime{}; library != nullptr && find(runtime.num_procs, "omp_get_num_procs") &&
                                 find(runtime.num_places, "omp_get_num_places") &&
                                 find(runtime.place_num, "omp_get_place_num") &&
                                 find(runtime.place_num_procs, "omp_get_place_num_procs") &&
                                 find(runtime.place_proc_ids, "omp_get_place_proc_ids")) {
      runtimes.push_back(runtime);
    }
  }
  return runtimes;
}

/// The CPUs of the control group.
cpu_set_t widest_mask() {
  cpu_set_t mask{};
  std::memset(&mask, 0xff, sizeof mask);
  set_thread_mask(mask);
  return thread_mask().value_or(cpu_set_t{});
}

}  // namespace

WithoutOpenMpBinding::WithoutOpenMpBinding() {
  const std::vector<OpenMpRuntime> runtimes = binding_runtimes();
  if (!runtimes.empty()) before_ = thread_mask();
  if (!before_) return;
  cpu_set_t wanted = *before_;
  for (const OpenMpRuntime& runtime : runtimes) {
    // A runtime makes its places from the mask that the process had before it bound any thread.
    cpu_set_t all_places{};
    bool is_on_a_place = false;
    for (int number = 0, places = runtime.num_places(); number < places; ++number) {
      const cpu_set_t place = runtime.place(number);
      is_on_a_place |= CPU_EQUAL(&place, &*before_);
      CPU_OR(&all_places, &all_places, &place);
    }
    if (!is_on_a_place) continue;
    // The places may leave out CPUs of that mask, of which the runtime tells only the number.
    const int started_with = runtime.num_procs();
    if (CPU_COUNT(&all_places) < started_with) {
      if (const cpu_set_t widest = widest_mask(); CPU_COUNT(&widest) == started_with) all_places = widest;
    }
    CPU_OR(&wanted, &wanted, &all_places);
  }
  set_thread_mask(wanted);
}

WithoutOpenMpBinding::~WithoutOpenMpBinding() {
  if (before_) set_thread_mask(*before_);
}

// A runtime binds a thread only once, and the question for its place is such an occasion.
std::function<void()> openmp_shield() {
  return [runtimes = binding_runtimes()] {
    const auto before = runtimes.empty() ? std::nullopt : thread_mask();
    if (!before) return;
    for (const OpenMpRuntime& runtime : runtimes) runtime.place_num();
    set_thread_mask(*before);
  };
}

}  // namespace orrery::devices

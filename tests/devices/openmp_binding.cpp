// usage: openmp_binding VARIABLE=VALUE
// Starts itself again with that setting of OpenMP's, and checks that the workers still have two cores.

#include <sched.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>

#include <orrery/orrery.hpp>

// The linter's compiler may have no omp.h.
extern "C" int omp_get_num_places();

namespace {

cpu_set_t own_mask() {
  cpu_set_t mask{};
  sched_getaffinity(0, sizeof mask, &mask);
  return mask;
}

int complain(const char* what) {
  std::puts(what);
  return EXIT_FAILURE;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1) {
    // Places that leave out some of the CPUs are undone only for a process that has all of its control
    // group's.
    const cpu_set_t mask = own_mask();
    if (CPU_COUNT(&mask) < sysconf(_SC_NPROCESSORS_ONLN)) return 77;
    if (orrery::Runtime{{.cuda = 0, .opencl = 0}}.machine().cores < 2) return 77;
    putenv(argv[1]);
    execl(argv[0], argv[0], nullptr);
    return complain("it cannot start again");
  }
  if (omp_get_num_places() == 0) return complain("OpenMP has not read the setting");
#pragma omp parallel num_threads(1)
  sched_yield();

  const cpu_set_t before = own_mask();
  orrery::Runtime rt{{.cpus = 2, .cuda = 0, .opencl = 0}};
  std::array<cpu_set_t, 2> masks{};
  for (int worker = 0; worker < 2; ++worker) {
    const auto note_mask = [&mask = masks[worker]] {
#pragma omp parallel num_threads(1)
      mask = own_mask();
    };
    rt.submit(orrery::task("note_mask", note_mask), {.worker = worker});
  }
  rt.wait();

  if (rt.machine().cores < 2) return complain("the runtime sees one core");
  if (CPU_EQUAL(&masks[0], &before) && CPU_EQUAL(&masks[1], &before))
    return complain("both workers are on the first place");
  const cpu_set_t after = own_mask();
  return CPU_EQUAL(&before, &after) ? EXIT_SUCCESS : complain("the program's thread has lost its binding");
}

/* Uses the library that its argument names twice, and closes it each time. It links neither Orrery nor MPI.
 */

#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char** argv) {
  for (int round = 0; round < 2; ++round) {
    int (*work)(void) = NULL;
    void* library = dlopen(argv[argc - 1], RTLD_NOW);
    if (library != NULL) *(void**)&work = dlsym(library, "plugin_work");
    if (work == NULL) fprintf(stderr, "%s\n", dlerror());
    if (work == NULL || work() != 0 || dlclose(library) != 0) return 1;
  }
  return 0;
}

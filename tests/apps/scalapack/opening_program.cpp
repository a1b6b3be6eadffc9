// usage: opening_program SCALAPACK
// Opens ScaLAPACK as Python's ctypes does, and factors a matrix of order 1. It exits with 0 if the result is
// right.

#include <dlfcn.h>

#include <array>
#include <cstddef>

int main(int argc, char** argv) {
  void* library = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (library == nullptr) return 2;
  const auto call = [&](const char* name, auto... arguments) {
    reinterpret_cast<void (*)(decltype(arguments)...)>(dlsym(library, name))(arguments...);
  };
  int context = 0;
  call("Cblacs_get", -1, 0, &context);
  call("Cblacs_gridinit", &context, "R", 1, 1);
  const std::array descriptor{1, context, 1, 1, 1, 1, 0, 0, 1};
  const int one = 1;
  double entry = 9;
  int info = -1;
  call("pdpotrf_", "L", &one, &entry, &one, &one, descriptor.data(), &info, std::size_t{1});
  call("Cblacs_exit", 0);
  return info == 0 && entry == 3 ? 0 : 1;
}

// A program that opens ScaLAPACK and looks its routines up in that handle, as Python's ctypes does, bypasses
// a preloaded library. So `orrery with-scalapack` also preloads this `dlsym`, which returns Orrery's in their
// place.

#include <dlfcn.h>
#include <fnmatch.h>

// Before this version, the real one has another version on each architecture.
#if __GLIBC_PREREQ(2, 34)

namespace {

using Lookup = void* (*)(void*, const char*);

/// Orrery's routine of that name, unless it is Orrery that asks.
[[gnu::noinline]] void* stand_in(Lookup lookup, const char* name, const void* caller) {
  if (fnmatch("p[sdcz]*_", name, 0) != 0) return nullptr;
  static void* const library = dlopen(ORRERY_LIBRARY_FILE, RTLD_LAZY | RTLD_NOLOAD);
  void* routine = library != nullptr ? lookup(library, name) : nullptr;
  Dl_info of_routine{};
  Dl_info of_caller{};
  dladdr(routine, &of_routine);
  dladdr(caller, &of_caller);
  return of_routine.dli_fbase != of_caller.dli_fbase ? routine : nullptr;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" void* dlsym(void* handle, const char* name) noexcept {
  static const auto lookup = reinterpret_cast<Lookup>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34"));
  if (handle != RTLD_DEFAULT && handle != RTLD_NEXT) {
    void* routine = stand_in(lookup, name, __builtin_return_address(0));
    if (routine != nullptr && lookup(handle, name) != nullptr) return routine;
  }
  // This must be compiled as a jump, since RTLD_NEXT goes by the address of the caller.
  return lookup(handle, name);
}

#endif

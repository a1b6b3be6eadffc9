// Makes the OpenBLAS that the process has loaded, if any, safe to call from all workers at once.
#pragma once

#include <optional>
#include <string>

namespace orrery::devices {

/// A symbol of the process's, or else of an OpenBLAS that it has opened privately. Null if there is none.
void* blas_symbol(const char* name);

/// Puts `BlasBuffers` in front of OpenBLAS's allocator, for the rest of the process. It must be called again
/// to reach libraries that are loaded later.
void guard_openblas();

struct BlasLimit {
  int workers;
  std::string reason;
};

/// Guards OpenBLAS, and makes sure that it has a work buffer; throws SettingError if there is no room for
/// one. Returns a limit if this OpenBLAS cannot be guarded, and is not safe for so many workers as it is.
std::optional<BlasLimit> prepare_openblas(int workers);

}  // namespace orrery::devices

// What the dynamic linker knows of the libraries in this process.
#pragma once

#include <cstdint>
#include <vector>

namespace orrery::devices {

/// Changes whenever a library is loaded.
std::uint64_t library_loads();

/// The symbol as each loaded library with `part` in its file's name sees it, also those opened privately.
std::vector<void*> symbols_in_libraries(const char* part, const char* name);

/// Keeps the library that holds this address loaded until the process ends.
void keep_loaded(const void* address);

/// Sends to `replacement` every call of the function `name`, defined at `original`, that the loaded libraries
/// make through their global offset tables. An entry that leads to some third library is left alone.
void redirect_calls(const char* name, const void* original, void* replacement);

/// Where the library that defines a function sends its own calls of it. Null if they bypass its table, as in
/// a library that is linked statically or with -Bsymbolic.
const void* target_of_calls(const char* name, const void* original);

}  // namespace orrery::devices

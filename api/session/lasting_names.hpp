// Names and source locations of static lifetime, for front ends that learn them only at run time.
#pragma once

#include <source_location>

namespace orrery::api {

/// With no file it is the empty location.
std::source_location site_at(const char* file, int line);
/// A copy of the text, made once.
const char* lasting_name(const char* name);
/// Likewise for a name that each task may have for itself. Only so many are kept, and later ones give
/// `otherwise`.
const char* lasting_task_name(const char* name, const char* otherwise);

}  // namespace orrery::api

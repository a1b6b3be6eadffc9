#pragma once

#include <filesystem>
#include <istream>

#include "report/read/recording.hpp"

namespace orrery::report {

/// Throws InputError if the file cannot be read or is no sound trace. It may be a pipe.
Recording read_recording(const std::filesystem::path& file);

/// `file` is only for messages.
Recording read_recording(std::istream& input, const std::filesystem::path& file);

}  // namespace orrery::report

#pragma once

#include <istream>
#include <span>
#include <string>
#include <vector>

#include "record.hpp"

namespace orrery::models {

/// The text of a model's file, as `docs/models.md` describes it. The records are of one codelet.
std::string format_model(std::span<const Record> records);

/// The name as a file gives it back: bytes that are not UTF-8 are replaced.
std::string as_stored(const std::string& name);

/// Throws, with the cause, if the file is damaged or from a later release.
std::vector<Record> parse_model(std::istream& file);

}  // namespace orrery::models

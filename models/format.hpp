#pragma once

#include <istream>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "record.hpp"

namespace orrery::models {

/// The text of a model's file, as `docs/models.md` describes it. The records are of one codelet. An
/// outline that is not empty comes before them.
std::string format_model(std::span<const Record> records, const Outline& outline);

/// The name as a file gives it back: bytes that are not UTF-8 are replaced.
std::string as_stored(const std::string& name);

/// Throws, with the cause, if the file is damaged or from a later release.
std::vector<Record> parse_model(std::istream& file);
/// Likewise, but it reads only as far as the records. Returns the codelet with its outline, if that came
/// first.
std::optional<std::pair<std::string, Outline>> parse_outline(std::istream& file);

}  // namespace orrery::models

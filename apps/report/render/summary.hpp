// The verdict and its figures, for people and for programs.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "report/analyse/verdict.hpp"

namespace orrery::report {

std::string summary_as_text(const Recording& recording, const Analysis& analysis, const Verdict& verdict);

/// Times are in seconds.
nlohmann::ordered_json summary_as_json(const Recording& recording, const Analysis& analysis,
                                       const Verdict& verdict);

/// On one line, in ASCII.
std::string dump(const nlohmann::ordered_json& json);

}  // namespace orrery::report

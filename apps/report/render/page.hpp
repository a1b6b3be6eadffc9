#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include "report/analyse/verdict.hpp"

namespace orrery::report {

/// One HTML file that needs no other.
std::string report_as_page(std::string_view title, const Recording& recording, const Analysis& analysis,
                           const Verdict& verdict);

/// The files in page/, joined at build time. The data goes between the two.
extern const std::string_view page_before_data;
extern const std::string_view page_after_data;

/// The lanes, a packed column for each property of their bars, and the bars of the critical path.
/// Times are nanoseconds since `origin`.
nlohmann::ordered_json timeline_data(const Recording& recording, const Analysis& analysis, double origin);

}  // namespace orrery::report

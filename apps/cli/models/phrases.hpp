// Words for models, shared by the text and the plot. Names come from users' programs and from files, so every
// one goes through `printable`.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <orrery/model_store.hpp>

namespace orrery::cli {

/// Valid UTF-8 on one line: control characters, broken bytes, quotes and backslashes are escaped as in C.
std::string printable(std::string_view name);

/// A file in the current folder that is not hidden, and is no option to another program.
std::string plot_file_name(std::string_view model);

/// The hardware, and the variant and the width unless they are the usual ones.
std::string describe_series(const ModelSeries& series);
/// The formula and its error, or that there is none.
std::string describe_fit(const ModelSeries& series);

std::uint64_t measurements(const ModelSeries& series);

}  // namespace orrery::cli

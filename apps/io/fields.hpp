// How a line of a table divides into fields.
#pragma once

#include <string_view>
#include <vector>

namespace orrery::io {

struct Field {
  std::string_view text;  ///< With no quotes or blanks around it.
  bool is_quoted = false;

  /// Whether it can name a row or a column, and is neither a number nor a mark for a missing one.
  bool is_name() const;
};

/// Stands for any run of blanks and tabs.
inline constexpr char blanks = ' ';

/// The first of a semicolon, a tab and a comma that the line has outside quotes, or else `blanks`.
char separator_in(std::string_view line);

/// Leaves out a comment, and the empty fields at the end.
void split(std::string_view line, char separator, std::vector<Field>& fields);

}  // namespace orrery::io

#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

#include "io/line_reader.hpp"

// Numbers as C, Python, MATLAB and Fortran print them. A word that is none is refused at the current line.
namespace orrery::io {

/// A finite value; one too small for a double is zero.
double parse_real(std::string_view word, const LineReader& line);

/// Whether it ends as Python's `(1+2j)` or R's `1+2i` does.
bool is_complex_number(std::string_view word);
/// Such a word, with finite parts.
std::complex<double> parse_complex(std::string_view word, const LineReader& line);

/// A whole number, which may be spelled as a real: 3, 3.0, 3.000000e+00. Messages call it `role`.
std::int64_t parse_whole(std::string_view word, std::string_view role, const LineReader& line);

}  // namespace orrery::io

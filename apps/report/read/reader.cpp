#include "report/read/reader.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <fstream>
#include <system_error>

#include "io/input_error.hpp"
#include "report/read/events.hpp"

namespace orrery::report {
namespace {

constexpr int known_version = 1;
/// Bounds what a header alone can make the reader allocate.
constexpr int most_ranks = 1 << 20;

void read_header(const Field& event, const std::filesystem::path& file, Recording& recording) {
  if (event.label("ph") != "M" || event.label("name") != "orrery")
    throw io::InputError(file, "is not an Orrery trace: its first event is not Orrery's header");
  const Field& args = event["args"];
  if (const auto version = args["version"].integer(1, Field::largest_integer); version > known_version) {
    throw io::InputError(file,
                         fmt::format("has trace format version {}, and this Orrery reads up to version {}; "
                                     "use a newer Orrery",
                                     version, known_version));
  }
  recording.ranks.resize(args["ranks"].integer(1, most_ranks));
  if (const Field* simulated = args.find("simulated")) recording.simulated = simulated->boolean();
}

}  // namespace

Recording read_recording(std::istream& input, const std::filesystem::path& file) {
  Unlinked trace;
  std::size_t events = 0;
  try {
    parse_events(input, [&](const Field& event) {
      try {
        ++events == 1 ? read_header(event, file, trace.recording) : decode_event(event, trace);
      } catch (const Malformed& error) {
        throw io::InputError(file, fmt::format("event {}: {}", events, error.what()));
      }
    });
    return link(std::move(trace));
  } catch (const Malformed& error) {
    throw io::InputError(file, error.what());
  } catch (const std::ios_base::failure& error) {
    throw io::InputError(file, "cannot read: " + error.code().message());
  }
}

Recording read_recording(const std::filesystem::path& file) {
  std::ifstream input{file, std::ios::binary};
  if (!input) throw io::InputError(file, "cannot read: " + std::generic_category().message(errno));
  input.exceptions(std::ios::badbit);
  return read_recording(input, file);
}

}  // namespace orrery::report

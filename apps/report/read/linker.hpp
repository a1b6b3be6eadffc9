#pragma once

#include <string>

#include "report/read/recording.hpp"

namespace orrery::report {

/// A recording whose nodes are in the file's order and still refer to each other by id, and whose indices of
/// workers count within a rank.
struct Unlinked {
  struct Crew {
    int rank = 0;
    std::int64_t task = 0;
    CrewMember member;
  };
  struct MessageEnd {
    std::string message;
    Index node = 0;
  };

  Recording recording;
  std::vector<std::size_t> first_after{0};  ///< For each node, and one more.
  std::vector<std::int64_t> after;
  std::vector<Crew> crews;
  std::vector<MessageEnd> sends;
  std::vector<MessageEnd> receives;
};

/// Throws Malformed for an id used twice, an unknown worker, or a cycle.
Recording link(Unlinked unlinked);

}  // namespace orrery::report

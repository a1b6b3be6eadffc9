#pragma once

#include "report/read/recording.hpp"

namespace orrery::report {

/// What kept a node back once no task did. The times never fall from one field to the next.
struct Hold {
  /// The tasks that it depends on had ended, and so had the program's last wait before its submission.
  double unblocked = 0;
  /// The program had submitted it and the messages that it needs, and had released its data.
  double released = 0;
  /// Those messages had arrived.
  double delivered = 0;
};

/// One for each node.
std::vector<Hold> find_holds(const Recording& recording);

}  // namespace orrery::report

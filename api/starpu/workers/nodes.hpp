#pragma once

namespace orrery::starpu {

/// Numbers a new disk's memory node, which the queries know from then on.
unsigned add_disk_node();

}  // namespace orrery::starpu

#pragma once

#include <orrery/data_set.hpp>

#include "file.hpp"
#include "format.hpp"

namespace orrery::checkpoint {

/// Collective. Overwrites the data from the checkpoint at that path, once all that the ranks need of it has
/// passed its checksums. Until then it changes nothing, and throws Damage, Mismatch or CheckpointError on all
/// ranks.
void restore(Runtime& runtime, const Path& path, const Manifest& manifest, const DataSet& data,
             Runtime::Site site);

}  // namespace orrery::checkpoint

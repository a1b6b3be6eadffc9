#pragma once

#include "assembly.hpp"

namespace orrery::api {

/// The platform as it is, unless the `predict` setting names a machine. Then it is one node of that, in
/// virtual time on the calling thread, and the prediction is printed when its runtime ends. Throws
/// SettingError.
Platform predicted_if_asked(Platform platform, const Settings& settings);

}  // namespace orrery::api

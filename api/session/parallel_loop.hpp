#pragma once

#include <functional>
#include <source_location>
#include <span>
#include <string_view>

namespace orrery::api {

class Session;

/// See `Runtime::parallel_for`.
void run_parallel_loop(Session& session, std::string_view name, std::span<const double> sizes,
                       const std::function<void(std::size_t)>& work, std::source_location site);

}  // namespace orrery::api

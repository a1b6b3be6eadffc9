#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <orrery/policy.hpp>

namespace orrery {

/// What a program may set for one rank. Each field left empty is taken from its `ORRERY_*` variable, or
/// else chosen by Orrery.
struct Settings {
  std::optional<int> cpus;
  std::optional<int> cuda;
  std::optional<std::string> policy;
  std::optional<std::string> home;
  std::optional<int> window;
  std::optional<int> opencl;
  std::optional<int> opencl_cpu;             ///< 1 to use OpenCL devices that are CPUs.
  std::optional<std::size_t> device_memory;  ///< Bytes.
  std::optional<std::size_t> host_memory;
  std::optional<std::string> spill_dir;
  std::optional<std::string> calibrate;  ///< "auto", "force" or "freeze".
  /// The program's own, which `policy` may name. They have no variable.
  std::vector<NamedPolicy> policies;
  std::optional<std::size_t> remote_cache;
  std::optional<std::string> device_buffers;  ///< "auto", "direct" or "staged".
  std::optional<int> stall_abort;             ///< Seconds.
  std::optional<int> streams;
  std::optional<int> bind;           ///< 0 to leave workers unbound.
  std::optional<int> quiet;          ///< 1 for no advice at start.
  std::optional<std::string> trace;  ///< The file to write it to.
  std::optional<int> stats;          ///< 1 for a summary at the end.
  /// "here", or a machine file: the run is predicted instead.
  std::optional<std::string> predict;
  std::optional<int> share_gpus;  ///< 0 to take none that an earlier rank of the host has.
};

/// One setting as it is in force.
struct SettingInForce {
  std::string name;
  std::string value;
  std::string source;  ///< "program", "environment" or "default".
  std::string meaning;
};

}  // namespace orrery

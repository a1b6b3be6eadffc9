#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <orrery/policy.hpp>

namespace orrery {

/// The settings of one rank's runtime. A field that is left empty is taken from the environment variable of
/// the same name, such as `ORRERY_CPUS` for `cpus`, or else has its default. If a value is not allowed on
/// some rank, the constructor of `Runtime` throws `SettingError` on all ranks.
struct Settings {
  /// The number of CPU workers, from 0 to 4096. The default is the rank's cores, less one for each
  /// accelerator, but at least 1.
  std::optional<int> cpus;
  /// The number of CUDA devices. The default is the rank's share of the host's GPUs.
  std::optional<int> cuda;
  /// The name of the scheduling policy. The default is "dmdas" with an accelerator, and otherwise "lws".
  std::optional<std::string> policy;
  /// The folder under which the performance models are stored. The default is `$XDG_CACHE_HOME/orrery`, or
  /// else `$HOME/.cache/orrery`.
  std::optional<std::string> home;
  /// The number of unfinished tasks at which submission blocks, from 1 to 2^30. The default is 16384.
  std::optional<int> window;
  /// The number of OpenCL devices. The default is the rank's share of the GPUs, and every allowed CPU device.
  std::optional<int> opencl;
  /// 1 allows OpenCL devices that are CPUs. The default is 0.
  std::optional<int> opencl_cpu;
  /// The limit in bytes for data on each accelerator. It can only lower the default, which is the rank's
  /// share of the free memory, less a reserve.
  std::optional<std::size_t> device_memory;
  /// The limit in bytes for data that the runtime allocates on the host. Data beyond the limit is spilled to
  /// disk. By default there is no limit.
  std::optional<std::size_t> host_memory;
  /// The folder for spilled data, which must exist. The default is `$TMPDIR`, or else `/var/tmp`.
  std::optional<std::string> spill_dir;
  /// Whether the performance models learn. "auto", the default, uses the stored models and adds to them.
  /// "force" measures every task afresh, and "freeze" records nothing.
  std::optional<std::string> calibrate;
  /// The program's own policies, which `policy` may name. This field has no environment variable.
  std::vector<NamedPolicy> policies;
  /// The limit in bytes for cached copies of other ranks' data. The smallest value that any rank sets applies
  /// to all ranks. The default is a quarter of the memory of the rank that has least.
  std::optional<std::size_t> remote_cache;
  /// Whether MPI is given GPU memory ("direct") or a copy on the host ("staged"). "auto", the default, times
  /// both methods at start-up and uses the faster.
  std::optional<std::string> device_buffers;
  /// The number of seconds after which a stall ends the job. The smallest value that any rank sets applies to
  /// all ranks. By default a stall never ends the job.
  std::optional<int> stall_abort;
  /// The number of streams or queues on which each accelerator runs kernels, from 1 to 32. The default is 8
  /// for CUDA, and 4 for OpenCL.
  std::optional<int> streams;
  /// 0 turns off the binding of workers to cores. The default is 1.
  std::optional<int> bind;
  /// 1 suppresses the advice at start-up, and the warning about a forgotten owner. The default is 0.
  std::optional<int> quiet;
  /// The file to which a trace of all ranks is written. By default there is no trace.
  std::optional<std::string> trace;
  /// 1 prints a summary at the end of the run. The default is 0.
  std::optional<int> stats;
  /// "here", or the path of a machine file. The program, which must be a single process, is then simulated on
  /// that machine to predict its time, instead of being run.
  std::optional<std::string> predict;
  /// Whether several ranks may use one GPU when a host has too few. With 0, a GPU is used only by the first
  /// rank that has it in its share. The default is 1.
  std::optional<int> share_gpus;
  /// Whether the ranks of one host read each other's data in shared memory. With 0 on any rank, all data
  /// travels through MPI. The default is 1.
  std::optional<int> shared_memory;
  /// Whether idle ranks steal `any_rank` tasks from busy ones. With 0 on any rank, each such task runs where
  /// the models have placed it. The default is 1.
  std::optional<int> stealing;
};

/// The value of one setting in a running runtime, as `Runtime::settings` returns it.
struct SettingInForce {
  /// The name of the environment variable, such as "ORRERY_CPUS".
  std::string name;
  /// The value as text, or "none" if the setting has no value.
  std::string value;
  /// Where the value came from: "program", "environment" or "default".
  std::string source;
  /// A short description of the setting.
  std::string meaning;
};

}  // namespace orrery

#pragma once

#include <starpu.h>

#include <map>
#include <mutex>
#include <optional>
#include <orrery/model_store.hpp>

/// The functions that a model has for single architectures, and what was loaded into it.
struct orrery_starpu_model_state {
  /// A device with no function of its own takes those of device 0 of its type.
  starpu_perfmodel_per_arch find(const starpu_perfmodel_arch& arch, unsigned implementation) const;
  /// By the first `size_base` that any architecture has: a task has one size everywhere.
  std::optional<std::size_t> size_of(starpu_task& task) const;

  orrery::StoredModel loaded;
  mutable std::mutex mutex;
  /// By combination and implementation. The program writes through pointers to the entries.
  std::map<std::pair<int, unsigned>, starpu_perfmodel_per_arch> functions;
};

#pragma once

#include <array>
#include <memory>
#include <vector>

#include "ownership/steps.hpp"

namespace orrery::api {

using core::Access;
using core::Datum;
using core::Mode;

/// It calls its arguments with the bindings of the operands.
template <class Work>
inline constexpr detail::Kernel kernel_of = detail::kernel_keeping<Work>(
    [](const detail::KernelCall& call) { (*static_cast<Work*>(call.arguments))(call.operands); });

/// A task of the runtime's own, on the host.
inline detail::Task housekeeping(const char* name, const detail::Kernel& kernel, void* arguments,
                                 std::span<const Access> accesses, std::source_location site) {
  return {.name = name,
          .kernel = &kernel,
          .arguments = arguments,
          .kinds = detail::bit(DeviceKind::cpu),
          .role = detail::Role::housekeeping,
          .accesses = accesses,
          .site = site};
}
template <class Work>
detail::Task housekeeping(const char* name, Work& work, std::span<const Access> accesses,
                          std::source_location site) {
  return housekeeping(name, kernel_of<Work>, &work, accesses, site);
}

/// What one call of the program's comes to. Expansion fills `expanded`, distribution turns that into `steps`,
/// and the commit adds those to the graph under one lock.
class Batch {
 public:
  /// Plain tasks, discards and deletions. On distributed data they are the same on every rank.
  mpi::Steps expanded;
  /// This rank's share of those, with its sends and receives.
  mpi::Steps steps;

  /// Adds a `housekeeping` task to `expanded`. The caller may change the result until the distribution.
  template <class Work, std::size_t Operands>
  detail::Task& add_task(const char* name, Work work, const std::array<Access, Operands>& accesses,
                         std::source_location site) {
    return add_task(name, kernel_of<Work>, std::move(work), accesses, site);
  }
  template <class Work, std::size_t Operands>
  detail::Task& add_task(const char* name, const detail::Kernel& kernel, Work work,
                         const std::array<Access, Operands>& accesses, std::source_location site) {
    struct Kept {
      Work work;
      std::array<Access, Operands> accesses;
      detail::Task task{};
    };
    Kept& kept = keep(Kept{std::move(work), accesses});
    kept.task = housekeeping(name, kernel, &kept.work, kept.accesses, site);
    expanded.emplace_back(mpi::TaskStep{&kept.task});
    return kept.task;
  }
  /// For what a step refers to. The result stays in place until `clear`.
  template <class T>
  T& keep(T value) {
    auto kept = std::make_shared<T>(std::move(value));
    T& place = *kept;
    kept_.push_back(std::move(kept));
    return place;
  }
  void add_discard(Datum& datum, std::source_location site) {
    expanded.emplace_back(mpi::DiscardStep{&datum, site});
  }
  void add_deletion(Datum& datum) { expanded.emplace_back(mpi::DeletionStep{&datum}); }

  void clear() {
    expanded.clear();
    steps.clear();
    kept_.clear();
  }

 private:
  std::vector<std::shared_ptr<void>> kept_;
};

}  // namespace orrery::api

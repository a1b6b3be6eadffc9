#pragma once

#include <array>
#include <memory>
#include <new>
#include <vector>

#include "ownership/steps.hpp"

namespace orrery::api {

using core::Access;
using core::Datum;
using core::Mode;

/// A task of the runtime's own, on the host. `work` is called with the bindings of the operands.
template <class Work>
detail::Task housekeeping(const char* name, Work& work, std::span<const Access> accesses,
                          std::source_location site) {
  static constexpr detail::Kernel kernel{
      .run = [](const detail::KernelCall& call) { (*static_cast<Work*>(call.arguments))(call.operands); },
      .move_arguments = [](void* from, void* to) { new (to) Work{std::move(*static_cast<Work*>(from))}; },
      .destroy_arguments = [](void* kept) { std::destroy_at(static_cast<Work*>(kept)); },
      .argument_bytes = sizeof(Work)};
  return {.name = name,
          .kernel = &kernel,
          .arguments = &work,
          .kinds = detail::bit(DeviceKind::cpu),
          .role = detail::Role::housekeeping,
          .accesses = accesses,
          .site = site};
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
    struct Kept {
      Work work;
      std::array<Access, Operands> accesses;
      detail::Task task{};
    };
    const auto kept = std::make_shared<Kept>(Kept{std::move(work), accesses});
    kept->task = housekeeping(name, kept->work, kept->accesses, site);
    kept_.push_back(kept);
    expanded.emplace_back(mpi::TaskStep{&kept->task});
    return kept->task;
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

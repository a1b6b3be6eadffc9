#include "mpi/reduction.hpp"

#include <vector>

#include "data/handle.hpp"
#include "mpi/messages.hpp"
#include "mpi/selection.hpp"
#include "tasks/job.hpp"

namespace orrery::starpu {
namespace {

constexpr const char* call = "starpu_mpi_redux_data";
constexpr int usual_arity = 2;

/// One rank's part in bringing the values together.
class Merge {
 public:
  Merge(World& ranks, Registration& target, int priority)
      : ranks_{ranks}, target_{target}, priority_{priority} {}

  void take_from(int rank) const {
    const ReductionMethods& methods = reduction_methods_of(target_.handle);
    if (methods.combine == nullptr)
      throw UsageError{"a reduction across ranks needs starpu_data_set_reduction_methods on the owner"};
    starpu_data_handle_t arrived = nullptr;
    starpu_data_register_same(&arrived, target_.handle);
    starpu_data_set_sequential_consistency_flag(arrived, 1);
    move(Message::Kind::receive, arrived, rank);

    starpu_task& task = *starpu_task_create();
    task.name = call;
    task.cl = methods.combine;
    task.cl_arg = methods.combine_argument;
    task.priority = priority_;
    task.handles[0] = target_.handle;
    task.handles[1] = arrived;
    if (submit(task, {}, {.waits_for_room = false}) != 0)
      throw UsageError{"no worker can run the codelet that combines a reduction"};
    starpu_data_unregister_submit(arrived);
  }

  /// Afterwards the value is gone from here, so that it never counts twice.
  void give_to(int rank) const {
    move(Message::Kind::send, target_.handle, rank);
    starpu_data_invalidate_submit(target_.handle);
  }

  void finish() const {
    target_.contributors.clear();
    ranks_.flow.distribute([this](mpi::Steps& steps) {
      target_.listed_in->being_reduced.erase(&target_);
      target_.flush(steps);
    });
  }

 private:
  void move(Message::Kind kind, starpu_data_handle_t handle, int rank) const {
    target_.prepare_to_travel(ranks_, call);
    post({call, kind, handle, rank, target_.tag, target_.comm, priority_, Communicator::Use::collectives});
  }

  World& ranks_;
  Registration& target_;
  int priority_;
};

/// In 1.3, a value that the program has put on another rank than the owner counts, but a copy does not.
void drop_owners_value(const Registration& target) {
  if (target.holds_owners_value()) starpu_data_invalidate_submit(target.handle);
}

/// As in StarPU 1.3: every rank takes part, with whatever value it has.
void reduce_over_all_ranks(World& ranks, const Communicator& within, Registration& target, int priority,
                           int arity) {
  const Merge merge{ranks, target, priority};
  if (arity < 1) arity = within.size();

  const int root = target.given_rank;
  if (within.rank != root && target.contributors.empty()) drop_owners_value(target);

  const std::int64_t size = within.size();
  const std::int64_t position = (within.rank - root + size) % size;
  const auto rank_at = [&](std::int64_t place) { return static_cast<int>((place + root) % size); };
  for (std::int64_t child = position * arity + 1; child <= (position + 1) * arity && child < size; ++child)
    merge.take_from(rank_at(child));
  if (position != 0) merge.give_to(rank_at((position - 1) / arity));
  merge.finish();
}

/// As in StarPU 1.4: only the owner and the contributors take part. They send straight to the owner whatever
/// the arity, since a rank that skips tasks cannot know which others have contributed.
void reduce_over_contributors(World& ranks, Registration& target, int priority) {
  const int me = ranks.communicators[target.comm].rank;
  const Merge merge{ranks, target, priority};
  for (const int rank : target.contributors) {
    if (rank == target.given_rank || rank == unknown_rank) continue;
    if (me == target.given_rank) merge.take_from(rank);
    if (me == rank) merge.give_to(target.given_rank);
  }
  merge.finish();
}

}  // namespace

void contribute(World& ranks, const Communicator& within, Registration& target, int rank) {
  target.bind(ranks, within);
  const bool is_owner = within.rank == target.given_rank;
  if (target.contributors.empty()) {
    if (ranks.minor_version < 4 && !is_owner) drop_owners_value(target);
    ranks.flow.distribute([&](mpi::Steps& steps) {
      target.listed_in->being_reduced.insert(&target);
      target.flush(steps);
    });
  }
  // In 1.4, a reduction starts from the identity on other ranks than the owner.
  if (target.contributors.insert(rank).second && ranks.minor_version >= 4 && rank == within.rank && !is_owner)
    starpu_data_invalidate_submit(target.handle);
}

void end_reduction(World& ranks, Registration& target, int priority) {
  if (!target.contributors.empty()) reduce_over_contributors(ranks, target, priority);
}

void end_all_reductions(World& ranks) {
  std::vector<Registration*> targets;
  ranks.flow.distribute([&](mpi::Steps& /*steps*/) {
    targets.assign(ranks.handles->being_reduced.begin(), ranks.handles->being_reduced.end());
  });
  for (Registration* target : targets) end_reduction(ranks, *target, 0);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_redux_data(MPI_Comm comm, starpu_data_handle_t handle) {
  return starpu_mpi_redux_data_prio(comm, handle, 0);
}

int starpu_mpi_redux_data_prio(MPI_Comm comm, starpu_data_handle_t handle, int priority) {
  return starpu_mpi_redux_data_prio_tree(comm, handle, priority, usual_arity);
}

int starpu_mpi_redux_data_tree(MPI_Comm comm, starpu_data_handle_t handle, int arity) {
  return starpu_mpi_redux_data_prio_tree(comm, handle, 0, arity);
}

int starpu_mpi_redux_data_prio_tree(MPI_Comm comm, starpu_data_handle_t handle, int priority, int arity) {
  guarded([&] {
    if (is_guest(handle)) return;  // Its tasks have reduced in place.
    World& ranks = world();
    const Communicator& within = ranks.communicators[comm];
    Registration& target = owned(handle, call);
    if (target.given_rank == STARPU_MPI_PER_NODE) return;
    target.bind(ranks, within);
    ranks.minor_version < 4 ? reduce_over_all_ranks(ranks, within, target, priority, arity)
                            : reduce_over_contributors(ranks, target, priority);
    target.flush_overlapping(ranks);
  });
  return 0;
}

char* starpu_mpi_data_get_redux_map(starpu_data_handle_t handle) {
  Registration* target = registration_if_any(handle);
  if (target == nullptr || target->contributors.empty()) return nullptr;
  return guarded([&] {
    target->contributor_map.assign(world().communicators[target->comm].size(), 0);
    for (const int rank : target->contributors) {
      if (rank >= 0) target->contributor_map[rank] = 1;
    }
    return target->contributor_map.data();
  });
}

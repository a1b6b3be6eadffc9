#include "flow/collective_calls.hpp"

#include <fmt/format.h>

#include "engine/handles.hpp"
#include "flow/children.hpp"
#include "support/messages.hpp"

namespace orrery::api {
namespace {

/// A single rank has no directory entry, but must refuse what several would. So it remarks this of a
/// broadcast, whose copies would be on the other ranks until the data is next written or they are dropped.
struct BroadcastVersion {
  std::uint64_t writer;
};

void remark_copies(TaskFlow& flow, Datum& datum, bool are_everywhere) {
  if (!datum.has_owner || flow.distributor() != nullptr) return;
  const core::Submission lock{flow.engine()};
  datum.remark = are_everywhere ? std::any{BroadcastVersion{datum.order.writer.serial}} : std::any{};
}

bool has_the_only_copy(TaskFlow& flow, const Datum& datum) {
  if (const mpi::DirectoryEntry* entry = mpi::directory_entry_of(datum)) return entry->is_only_here();
  if (!datum.has_owner) return true;
  const core::Submission lock{flow.engine()};
  const auto* broadcast = std::any_cast<BroadcastVersion>(&datum.remark);
  return broadcast == nullptr || broadcast->writer != datum.order.writer.serial ||
         datum.order.readers_commute;
}

/// `add` is given the steps and the origin, and a distributor unless the data has no other rank to go to.
void call(TaskFlow& flow, const mpi::Origin& origin, Access access, mpi::Rank rank, const auto& add) {
  const Datum& datum = flow.checked(access.datum);
  if (datum.has_owner) {
    flow.data().check_collective("moving distributed data");
    flow.check_owner(datum);
  }
  flow.engine().waits().for_room();
  const bool is_use = access.mode != Mode::none;
  if (ForeignData* foreign = foreign_data_of(datum); foreign != nullptr && is_use)
    foreign->before_use(access.mode, rank, origin.site);
  mpi::Distributor* distributor = datum.has_owner ? flow.distributor() : nullptr;
  flow.distribute(
      [&](mpi::Steps& steps) {
        add(steps, distributor != nullptr ? distributor->compared(origin, rank, {&access, 1}) : origin,
            distributor);
      },
      {&access, is_use ? 1U : 0U}, origin.site, rank == mpi::every_rank);
}

}  // namespace

void fetch(TaskFlow& flow, Datum* datum, mpi::Rank rank, std::source_location site) {
  call(flow, {"fetch", site}, {datum, Mode::read}, rank, [&](auto& steps, auto origin, auto* distributor) {
    if (distributor != nullptr) distributor->fetch(steps, origin, *datum, rank);
  });
  if (rank == mpi::every_rank) remark_copies(flow, *datum, true);
}

void drop_copies(TaskFlow& flow, Datum* datum, std::source_location site) {
  call(flow, {"drop_copies", site}, {datum, Mode::none}, mpi::every_rank,
       [&](auto& steps, auto, auto* distributor) {
         if (distributor != nullptr) mpi::Distributor::drop_copies(steps, *datum, site);
       });
  remark_copies(flow, *datum, false);
}

void check_may_migrate(const Datum& datum) {
  if (datum.is_foreign) throw UsageError{"a StarPU handle migrates by starpu_mpi_data_migrate"};
  if (datum.is_lent_by_device) throw UsageError{"data that is borrowed from a device cannot migrate"};
}

void migrate(TaskFlow& flow, Datum* datum, mpi::Rank owner, std::source_location site) {
  check_may_migrate(flow.checked(datum));
  call(flow, {mpi::migration, site}, {datum, Mode::none}, owner,
       [&](auto& steps, auto origin, auto* distributor) {
         if (distributor != nullptr) distributor->migrate(steps, origin, *datum, owner);
       });
}

void discard(TaskFlow& flow, Datum* datum, std::source_location site, const TaskFlow::Observer& observer) {
  if (auto children = Children::of_caller(flow)) {
    const auto access = children->redirect("discard", site, {datum, Mode::discard});
    if (access && access->order == detail::Ordering::nested) {
      core::Submission submission{flow.engine()};
      core::add_discard(submission, *access->datum, site, {}, access->order);
      return;
    }
    if (access) datum = access->datum;
  }
  call(flow, {"discard", site}, {datum, Mode::discard}, mpi::every_rank,
       [&](auto& steps, auto, auto* distributor) {
         distributor != nullptr ? distributor->discard(steps, *datum, site)
                                : steps.push_back(mpi::DiscardStep{datum, site});
         if (observer) observer(steps);
       });
}

void announce_overwrite(TaskFlow& flow, Datum* datum, std::source_location site) {
  call(flow, {"overwrite", site}, {datum, Mode::write}, mpi::every_rank,
       [&](auto& steps, auto, auto* distributor) {
         if (distributor != nullptr) mpi::Distributor::drop_copies(steps, *datum, site);
       });
}

void check_alone(TaskFlow& flow, Access access, std::source_location site) {
  const Datum& datum = flow.checked(access.datum);
  const bool writes = includes(access.mode, Mode::write);
  const mpi::DirectoryEntry* entry = mpi::directory_entry_of(datum);
  if (writes && (entry == nullptr || !entry->awaits_task) && !has_the_only_copy(flow, datum)) {
    throw UsageError{fmt::format("only its owner, rank {}, may write {} itself, and only after drop_copies()",
                                 DataFactory::owner(datum).value_or(0), datum.name.text())};
  }
  if (entry != nullptr && !entry->awaits_task && !entry->is_here()) {
    throw UsageError{fmt::format(
        "{} is on rank {}; to read it{}, every rank must first fetch() it to rank {}", datum.name.text(),
        entry->owner, site.line() != 0 ? " at " + core::place_in_source(site) : "", entry->rank)};
  }
  if (!flow.is_possible_alone(access)) {
    throw UsageError{
        datum.name.text() +
        (writes
             ? " is distributed, and split or reduced into, so it can be written only by tasks of the C++ API"
             : " may have parts or reductions on other ranks; fetch() it first")};
  }
}

}  // namespace orrery::api

#pragma once

#include <starpu_mpi.h>

#include <memory>
#include <set>
#include <string>
#include <unordered_set>

#include "data/handle.hpp"
#include "ownership/directory_entry.hpp"

namespace orrery::starpu {

struct Communicator;
struct Registration;
struct World;

/// The handles that calls on all data must visit. They change only within `TaskFlow::distribute`, or at a
/// deletion.
struct Register {
  /// Each may have copies.
  std::unordered_set<Registration*> travelled;
  std::unordered_set<Registration*> being_reduced;
};

/// A handle's owner and tag as the program has given them, and the directory entry that follows from those.
/// Only the calls on distributed data use it, which come from one thread at a time.
struct Registration final : mpi::DirectoryEntry, SharedRegistration {
  static constexpr int no_rank = -1;
  static constexpr starpu_mpi_tag_t no_tag = -1;

  explicit Registration(starpu_data_handle_t registered);

  /// Brings the directory entry into line with a call on that communicator. The handle must have one owner.
  void bind(World& ranks, const Communicator& within);
  /// Call it before a transfer. Throws UsageError if there is no tag.
  void prepare_to_travel(World& ranks, std::string_view call);
  /// Frees the copy here, and forgets those elsewhere.
  void flush(mpi::Steps& steps);
  /// After a write: does so for the handles that overlap this one.
  void flush_overlapping(World& ranks) const;
  /// Off the owner: whether the contents came from the owner, and are not this rank's own.
  bool holds_owners_value() const;
  /// On the owner or on that peer: whether the peer has the current version.
  bool is_at(mpi::Rank peer) const;

  void on_drop(mpi::Steps& steps, core::Datum& datum) override;
  bool give_up_contents() override { return starpu::give_up_contents(handle); }
  void share() override;
  void before_use(core::Mode mode, mpi::Rank user, std::source_location site) override;
  void after_write() override;

  starpu_data_handle_t handle;
  starpu_mpi_tag_t tag = no_tag;
  /// In the communicator of each call; or `STARPU_MPI_PER_NODE`.
  int given_rank = no_rank;
  /// The latest that it was used with.
  MPI_Comm comm = MPI_COMM_WORLD;
  /// The ranks that have run tasks of the reduction that is under way.
  std::set<int> contributors;
  /// For `starpu_mpi_data_get_redux_map`.
  std::string contributor_map;
  bool has_travelled = false;
  /// Null until it is bound.
  std::shared_ptr<Register> listed_in;
};

/// Null if the handle is, is a guest, or has neither a rank nor a tag.
Registration* registration_if_any(starpu_data_handle_t handle);
/// Throws UsageError unless the handle has been given a rank.
Registration& owned(starpu_data_handle_t handle, std::string_view call);

/// Null for data that travels as the engine keeps it. Any other goes by its interface's MPI datatype, or else
/// through its `pack_data`.
const mpi::WireForm* form_for(starpu_data_handle_t handle);

}  // namespace orrery::starpu

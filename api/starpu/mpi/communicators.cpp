#include "mpi/communicators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include <orrery/error.hpp>

#include "transport/mpi_lifetime.hpp"

namespace orrery::starpu {

Communicator::Communicator(MPI_Comm given, MPI_Group job, std::uint64_t own_number)
    : comm{given}, number{own_number} {
  int is_between_groups = 0;
  if (comm != MPI_COMM_NULL) MPI_Comm_test_inter(comm, &is_between_groups);
  if (comm == MPI_COMM_NULL || is_between_groups != 0)
    throw UsageError{"StarPU-MPI needs an intra-communicator"};

  int count = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &count);
  std::vector<int> ranks(count);
  std::iota(ranks.begin(), ranks.end(), 0);
  peers.resize(count);
  MPI_Group members = MPI_GROUP_NULL;
  MPI_Comm_group(comm, &members);
  MPI_Group_translate_ranks(members, count, ranks.data(), job, peers.data());
  MPI_Group_free(&members);
  has_sent_to = std::vector<std::atomic<bool>>(count);
  expects_from = std::vector<std::atomic<bool>>(count);
}

mpi::Rank Communicator::peer(int its_rank) const {
  if (its_rank < 0 || its_rank >= size())
    throw UsageError{fmt::format("there is no rank {} among {}", its_rank, size())};
  if (peers[its_rank] != MPI_UNDEFINED) return mpi::Rank{peers[its_rank]};
  throw UsageError{
      fmt::format("rank {} is not in the communicator that StarPU-MPI was initialised with", its_rank)};
}

int Communicator::rank_of(mpi::Rank peer) const {
  return static_cast<int>(std::ranges::find(peers, int{peer}) - peers.begin());
}

mpi::HandleId Communicator::id(Use use, starpu_mpi_tag_t tag) const {
  using mpi::HandleId;
  const Use of_space = use == Use::messages ? Use::handles : use;
  const std::uint64_t space = static_cast<std::uint64_t>(of_space) * (HandleId::communicator + 1) + number;
  return {space | HandleId::tagged | (use != Use::handles ? HandleId::message : 0), tag};
}

Communicators::Communicators(MPI_Comm job, mpi::ProgressEngine& progress_engine)
    : job_comm_{job}, introductions_{progress_engine} {
  MPI_Comm_group(job, &job_);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_freed, &attribute_, this);
  (*this)[job];  // So that it is seen to be freed, after which MPI may give its handle to another.
}

Communicators::~Communicators() {
  if (mpi::is_finalised()) return;
  while (!known_.empty()) MPI_Comm_delete_attr(known_.begin()->first, attribute_);
  MPI_Comm_free_keyval(&attribute_);
  MPI_Group_free(&job_);
}

const Communicator& Communicators::operator[](MPI_Comm comm) {
  const std::scoped_lock lock{mutex_};
  if (const auto found = known_.find(comm); found != known_.end()) return found->second;
  const std::uint64_t shared_number = comm == MPI_COMM_WORLD ? 0 : 1;
  const bool is_shared = comm == MPI_COMM_WORLD || comm == job_comm_;
  const auto entry = known_.try_emplace(comm, comm, job_, is_shared ? shared_number : next_number_++).first;
  MPI_Comm_set_attr(comm, attribute_, nullptr);
  return entry->second;
}

void Communicators::connect(const Communicator& within, int rank, bool sends) {
  if (within.number < Introductions::first_own_number) return;
  const bool is_any = !sends && rank == MPI_ANY_SOURCE;
  for (int other = is_any ? 0 : rank; other < (is_any ? within.size() : rank + 1); ++other) {
    if ((sends ? within.has_sent_to : within.expects_from)[other].exchange(true)) continue;
    const Introductions::Partner partner{within.comm, within.number, other, within.peers[other]};
    sends ? introductions_.send(partner) : introductions_.expect(partner);
  }
}

int Communicators::on_freed(MPI_Comm comm, int /*key*/, void* /*value*/, void* self) {
  auto& all = *static_cast<Communicators*>(self);
  const std::scoped_lock lock{all.mutex_};
  if (const auto entry = all.known_.extract(comm)) all.introductions_.note_freed(entry.mapped().number);
  if (comm == all.job_comm_) all.job_comm_ = MPI_COMM_NULL;
  return MPI_SUCCESS;
}

}  // namespace orrery::starpu

int starpu_mpi_comm_rank(MPI_Comm comm, int* rank) { return MPI_Comm_rank(comm, rank); }
int starpu_mpi_comm_size(MPI_Comm comm, int* size) { return MPI_Comm_size(comm, size); }

int starpu_mpi_world_rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int starpu_mpi_world_size() {
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  return size;
}

#include "mpi/selection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <vector>

#include "mpi/registration.hpp"
#include "runtime/instance.hpp"

namespace orrery::starpu {
namespace {

/// Counts the bytes that would otherwise travel: those read, and again those written. A tie goes to the
/// lowest rank.
int with_most_data(int /*me*/, int /*size*/, starpu_data_descr* operands, int count) {
  std::map<int, std::size_t> bytes_by_rank;
  for (const starpu_data_descr& operand : std::span{operands, static_cast<std::size_t>(count)}) {
    const int owner = starpu_mpi_data_get_rank(operand.handle);
    if (!is_used(operand) || owner < 0) continue;
    const std::size_t bytes =
        static_cast<const mpi::DirectoryEntry&>(*datum_of(operand.handle).extension).bytes;
    bytes_by_rank[owner] += (reads(operand) ? bytes : 0) + (writes(operand) ? bytes : 0);
  }
  const auto most =
      std::ranges::max_element(bytes_by_rank, {}, [](const auto& entry) { return entry.second; });
  return most != bytes_by_rank.end() ? most->first : 0;
}

struct Policies {
  starpu_mpi_select_node_policy_func_t& at(int policy) {
    if (policy >= 0 && policy < std::ssize(all) && all[policy] != nullptr) return all[policy];
    throw UsageError{fmt::format("there is no node selection policy {}", policy)};
  }

  std::vector<starpu_mpi_select_node_policy_func_t> all{with_most_data};
  int current = STARPU_MPI_NODE_SELECTION_MOST_R_DATA;
};

/// What the owners of some operands have in common.
struct Owners {
  void add(starpu_data_handle_t handle) {
    const int owner = starpu_mpi_data_get_rank(handle);
    if (handle == nullptr) {
      has_null = true;
    } else if (owner == STARPU_MPI_PER_NODE) {
      has_per_node = true;
    } else if (owner != Registration::no_rank) {
      differ |= rank && rank != owner;
      rank = owner;
    }
  }

  std::optional<int> rank;
  bool differ = false;
  bool has_null = false;
  bool has_per_node = false;
};

}  // namespace

int select_rank(const Communicator& within, std::span<starpu_data_descr> operands,
                const InsertExtras& extras) {
  if (extras.execute_on_node.value_or(unknown_rank) != unknown_rank) return *extras.execute_on_node;
  if (is_guest(extras.execute_on_data)) return starpu_mpi_data_get_rank(extras.execute_on_data);
  if (extras.execute_on_data != nullptr)
    return owned(extras.execute_on_data, "STARPU_EXECUTE_ON_DATA").given_rank;

  Owners of_written;
  Owners of_all;
  for (const starpu_data_descr& operand : operands) {
    if (writes(operand)) of_written.add(operand.handle);
    if (is_used(operand)) of_all.add(operand.handle);
  }
  if (of_written.rank && !of_written.differ) return *of_written.rank;
  if (!of_written.rank && of_written.has_per_node) return STARPU_MPI_PER_NODE;
  if ((!of_written.rank && of_written.has_null) || (!of_all.rank && of_all.has_null)) return unknown_rank;

  Policies& policies = part<Policies>();
  const int given = extras.node_selection_policy.value_or(STARPU_MPI_NODE_SELECTION_CURRENT_POLICY);
  const auto choose =
      policies.at(given == STARPU_MPI_NODE_SELECTION_CURRENT_POLICY ? policies.current : given);
  const int chosen = choose(within.rank, within.size(), operands.data(), static_cast<int>(operands.size()));
  within.peer(chosen);
  return chosen;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_node_selection_register_policy(starpu_mpi_select_node_policy_func_t choose) {
  return guarded([&] {
    auto& all = part<Policies>().all;
    auto slot = std::ranges::find(all, nullptr);
    if (slot == all.end()) slot = all.emplace(slot);
    *slot = choose;
    return static_cast<int>(slot - all.begin());
  });
}

int starpu_mpi_node_selection_unregister_policy(int policy) {
  guarded([&] {
    if (policy == STARPU_MPI_NODE_SELECTION_MOST_R_DATA)
      throw orrery::UsageError{"the built-in node selection policy cannot be unregistered"};
    Policies& policies = part<Policies>();
    policies.at(policy) = nullptr;
    if (policies.current == policy) policies.current = STARPU_MPI_NODE_SELECTION_MOST_R_DATA;
  });
  return 0;
}

int starpu_mpi_node_selection_get_current_policy() {
  return guarded([] { return part<Policies>().current; });
}

int starpu_mpi_node_selection_set_current_policy(int policy) {
  guarded([&] {
    part<Policies>().at(policy);
    part<Policies>().current = policy;
  });
  return 0;
}

#pragma once

#include <span>

#include "mpi/communicators.hpp"
#include "tasks/insert.hpp"

namespace orrery::starpu {

/// As a task's rank: this rank has only null handles for the data that decides it.
inline constexpr int unknown_rank = -1;

inline bool has_mode(const starpu_data_descr& operand, int modes) {
  return (operand.mode & modes) != 0 && (operand.mode & STARPU_NONE) == 0;
}
inline bool reduces(const starpu_data_descr& operand) {
  return has_mode(operand, STARPU_REDUX | STARPU_MPI_REDUX);
}
inline bool reads(const starpu_data_descr& operand) {
  return has_mode(operand, STARPU_R) && !reduces(operand);
}
inline bool writes(const starpu_data_descr& operand) {
  return has_mode(operand, STARPU_W) && !reduces(operand);
}
/// Scratch data needs no owner.
inline bool is_used(const starpu_data_descr& operand) {
  return has_mode(operand, STARPU_RW) || reduces(operand);
}

/// The rank that runs a task, or `STARPU_MPI_PER_NODE`, or `unknown_rank`. Throws UsageError.
int select_rank(const Communicator& within, std::span<starpu_data_descr> operands,
                const InsertExtras& extras);

}  // namespace orrery::starpu

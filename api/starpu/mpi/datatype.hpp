#pragma once

#include <starpu_mpi.h>

#include <span>

#include "transport/wire.hpp"

namespace orrery::starpu {

/// The MPI datatype that the program gives for a handle in main memory, if it gives one.
class Datatype {
 public:
  explicit Datatype(starpu_data_handle_t handle);
  Datatype(const Datatype&) = delete;
  Datatype& operator=(const Datatype&) = delete;
  ~Datatype();

  /// The rest may be called only if there is one.
  explicit operator bool() const { return type_ != MPI_DATATYPE_NULL; }

  std::size_t bytes() const;
  /// The data, if it lies in one piece and in order; otherwise null.
  std::byte* block() const;
  mpi::Bytes pack() const;
  void unpack(std::span<const std::byte> packed) const;

 private:
  int count_for_mpi() const;

  MPI_Datatype type_ = MPI_DATATYPE_NULL;
  starpu_mpi_datatype_free_func_t release_ = nullptr;
  void* base_ = nullptr;
};

}  // namespace orrery::starpu

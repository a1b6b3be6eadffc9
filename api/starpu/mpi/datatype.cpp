#include "mpi/datatype.hpp"

#include <climits>
#include <map>
#include <mutex>

#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

/// One of the first two is set.
struct Maker {
  starpu_mpi_datatype_allocate_func_t make = nullptr;
  starpu_mpi_datatype_node_allocate_func_t make_for_node = nullptr;
  starpu_mpi_datatype_free_func_t release = nullptr;
};

/// Interfaces outlive the runtime, and may be given their datatypes before it starts.
struct Makers {
  std::mutex mutex;
  std::map<int, Maker> by_interface;
};

Maker maker_for(starpu_data_interface_id id) {
  const std::scoped_lock lock{lasting<Makers>().mutex};
  const auto found = lasting<Makers>().by_interface.find(id);
  return found != lasting<Makers>().by_interface.end() ? found->second : Maker{};
}

int set_maker(starpu_data_interface_id id, const Maker& maker) {
  guarded([&] {
    if (id < STARPU_MAX_INTERFACE_ID)
      throw UsageError{"only the program's own interfaces can be given an MPI datatype"};
    const std::scoped_lock lock{lasting<Makers>().mutex};
    lasting<Makers>().by_interface[id] = maker;
  });
  return 0;
}

}  // namespace

Datatype::Datatype(starpu_data_handle_t handle) {
  const Maker maker = maker_for(starpu_data_get_interface_id(handle));
  if (maker.make == nullptr && maker.make_for_node == nullptr) return;
  MPI_Datatype made = MPI_DATATYPE_NULL;
  if ((maker.make != nullptr ? maker.make(handle, &made)
                             : maker.make_for_node(handle, STARPU_MAIN_RAM, &made)) == -1)
    return;
  type_ = made;
  release_ = maker.release;
  base_ = starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM);
}

Datatype::~Datatype() {
  if (*this && release_ != nullptr) release_(&type_);
}

std::size_t Datatype::bytes() const {
  MPI_Count size = 0;
  MPI_Type_size_x(type_, &size);
  return static_cast<std::size_t>(size);
}

std::byte* Datatype::block() const {
  int integers = 0;
  int addresses = 0;
  int types = 0;
  int combiner = 0;
  MPI_Type_get_envelope(type_, &integers, &addresses, &types, &combiner);
  MPI_Count start = 0;
  MPI_Count extent = 0;
  MPI_Type_get_true_extent_x(type_, &start, &extent);
  const bool is_in_order = combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_CONTIGUOUS ||
                           combiner == MPI_COMBINER_VECTOR;
  return is_in_order && start == 0 && static_cast<std::size_t>(extent) == bytes()
             ? static_cast<std::byte*>(base_)
             : nullptr;
}

int Datatype::count_for_mpi() const {
  if (bytes() > INT_MAX)
    throw UsageError{"an MPI datatype with gaps cannot describe more than 2 GiB: use pack_data"};
  return static_cast<int>(bytes());
}

mpi::Bytes Datatype::pack() const {
  const int count = count_for_mpi();
  mpi::Bytes packed(count);
  int position = 0;
  if (count != 0) MPI_Pack(base_, 1, type_, packed.data(), count, &position, MPI_COMM_SELF);
  return packed;
}

void Datatype::unpack(std::span<const std::byte> packed) const {
  int position = 0;
  if (!packed.empty()) MPI_Unpack(packed.data(), count_for_mpi(), &position, base_, 1, type_, MPI_COMM_SELF);
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

int starpu_mpi_interface_datatype_register(starpu_data_interface_id id,
                                           starpu_mpi_datatype_allocate_func_t make,
                                           starpu_mpi_datatype_free_func_t release) {
  return set_maker(id, {.make = make, .release = release});
}

int starpu_mpi_interface_datatype_node_register(starpu_data_interface_id id,
                                                starpu_mpi_datatype_node_allocate_func_t make,
                                                starpu_mpi_datatype_free_func_t release) {
  return set_maker(id, {.make_for_node = make, .release = release});
}

int starpu_mpi_interface_datatype_unregister(starpu_data_interface_id id) {
  const std::scoped_lock lock{lasting<Makers>().mutex};
  lasting<Makers>().by_interface.erase(id);
  return 0;
}

int starpu_mpi_datatype_register(starpu_data_handle_t handle, starpu_mpi_datatype_allocate_func_t make,
                                 starpu_mpi_datatype_free_func_t release) {
  return starpu_mpi_interface_datatype_register(starpu_data_get_interface_id(handle), make, release);
}

int starpu_mpi_datatype_node_register(starpu_data_handle_t handle,
                                      starpu_mpi_datatype_node_allocate_func_t make,
                                      starpu_mpi_datatype_free_func_t release) {
  return starpu_mpi_interface_datatype_node_register(starpu_data_get_interface_id(handle), make, release);
}

int starpu_mpi_datatype_unregister(starpu_data_handle_t handle) {
  return starpu_mpi_interface_datatype_unregister(starpu_data_get_interface_id(handle));
}

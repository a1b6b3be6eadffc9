// The table of operations of each built-in interface.

#include <algorithm>
#include <cstdio>

#include "interfaces/array_list.hpp"
#include "interfaces/arrays_of.hpp"
#include "interfaces/kinds.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {
namespace {

template <auto function, class Result, class... Arguments>
constexpr auto guard_of(Result (* /*signature*/)(Arguments...)) {
  return +[](Arguments... arguments) noexcept { return guarded([&] { return function(arguments...); }); };
}

/// Lets a function that may throw be called from C.
template <auto function>
constexpr auto from_c = guard_of<function>(function);

template <class Interface, starpu_data_interface_id id, char letter>
struct Kind {
  static Interface& cast(void* interface) { return *static_cast<Interface*>(interface); }
  static auto arrays(const void* interface) { return arrays_of(*static_cast<const Interface*>(interface)); }
  static auto arrays_on(starpu_data_handle_t handle, unsigned node = STARPU_MAIN_RAM) {
    return arrays_of(interface_on<Interface>(handle, node));
  }

  /// Stores the arrays, and for the host also the pointers to them that devices get.
  static void keep(const auto& parts, Interface& interface, unsigned node) {
    store(parts, interface);
    if constexpr (requires { interface.ram_colind; }) {
      if (node != STARPU_MAIN_RAM) return;
      interface.ram_colind = interface.colind;
      interface.ram_rowptr = interface.rowptr;
    }
  }

  static void register_handle(starpu_data_handle_t handle, int home, void* given) {
    Interface at_home = given == nullptr ? Interface{} : cast(given);
    at_home.id = id;
    auto parts = arrays_of(at_home);
    keep(parts, at_home, home);
    Interface elsewhere = at_home;
    for (Array& array : parts) array.lay_out_at({});
    // Only a home on the host leaves pointers to the host's arrays.
    home == STARPU_MAIN_RAM ? store(parts, elsewhere) : keep(parts, elsewhere, STARPU_MAIN_RAM);
    for (int node = 0; node < STARPU_MAXNODES; ++node) {
      interface_on<Interface>(handle, node) = node == home ? at_home : elsewhere;
    }
  }

  static starpu_ssize_t allocate(void* interface, unsigned node) {
    auto parts = arrays(interface);
    const starpu_ssize_t size = array_list::allocate(parts, node);
    if (size >= 0) keep(parts, cast(interface), node);
    return size;
  }

  static void release(void* interface, unsigned node) {
    auto parts = arrays(interface);
    array_list::release(parts, node);
    keep(parts, cast(interface), node);
  }

  static int copy(void* from, unsigned from_node, void* to, unsigned to_node, void* /*async_data*/) {
    return array_list::copy(arrays(from), from_node, arrays(to), to_node);
  }

  static void* pointer(void* interface, unsigned /*node*/) {
    const auto parts = arrays(interface);
    return parts.empty() ? nullptr : parts.begin()->start.as();
  }

  static int contains(void* interface, unsigned /*node*/, void* address) {
    return std::ranges::any_of(arrays(interface),
                               [&](const Array& array) { return array.contains(address); });
  }

  template <auto measure>
  static decltype(measure({})) measured(starpu_data_handle_t handle) {
    return measure(arrays_on(handle));
  }

  static std::uint32_t allocation_footprint(starpu_data_handle_t handle) {
    const std::size_t size = array_list::allocated_bytes(arrays_on(handle));
    return starpu_hash_crc32c_be_n(&size, sizeof size, 0);
  }

  template <auto same>
  static int compared(void* a, void* b) {
    return same(arrays(a), arrays(b));
  }

  static void display(starpu_data_handle_t handle, FILE* file) {
    std::fprintf(file, "%s\t", array_list::shape_text(arrays_on(handle)).c_str());
  }

  static starpu_ssize_t describe(void* interface, char* text, std::size_t size) {
    return std::snprintf(text, size, "%c%s", letter, array_list::shape_text(arrays(interface)).c_str());
  }

  static int pack(starpu_data_handle_t handle, unsigned node, void** buffer, starpu_ssize_t* count) {
    return array_list::pack(arrays_on(handle, node), node, buffer, count);
  }

  static int peek(starpu_data_handle_t handle, unsigned node, void* buffer, std::size_t count) {
    array_list::peek(arrays_on(handle, node), node, buffer, count);
    return 0;
  }

  static int unpack(starpu_data_handle_t handle, unsigned node, void* buffer, std::size_t count) {
    peek(handle, node, buffer, count);
    if (buffer != nullptr) starpu_free_on_node_flags(node, Start::at(buffer).ptr, count, 0);
    return 0;
  }

  static std::byte* contiguous(const void* interface) {
    const Array array = arrays(interface)[0];
    return array.is_contiguous() && array.allocated_bytes() == array.bytes() ? array.start.as<std::byte>()
                                                                             : nullptr;
  }

  static constexpr starpu_data_copy_methods copy_methods{.any_to_any = from_c<copy>};

  static constexpr starpu_data_interface_ops table(const char* name) {
    starpu_data_interface_ops ops{};
    ops.register_data_handle = from_c<register_handle>;
    ops.allocate_data_on_node = from_c<allocate>;
    ops.free_data_on_node = from_c<release>;
    ops.init = [](void* interface) { cast(interface).id = id; };
    ops.copy_methods = &copy_methods;
    ops.to_pointer = from_c<pointer>;
    ops.pointer_is_inside = from_c<contains>;
    ops.get_size = from_c<measured<array_list::bytes>>;
    ops.get_alloc_size = from_c<measured<array_list::allocated_bytes>>;
    ops.footprint = from_c<measured<array_list::footprint>>;
    ops.alloc_footprint = from_c<allocation_footprint>;
    ops.compare = from_c<compared<array_list::same_shape>>;
    ops.alloc_compare = from_c<compared<array_list::same_allocation>>;
    ops.display = from_c<display>;
    ops.describe = from_c<describe>;
    ops.interfaceid = id;
    ops.interface_size = sizeof(Interface);
    ops.pack_data = from_c<pack>;
    ops.peek_data = from_c<peek>;
    ops.unpack_data = from_c<unpack>;
    ops.name = const_cast<char*>(name);
    if constexpr (id == STARPU_MULTIFORMAT_INTERFACE_ID) {
      ops.is_multiformat = 1;
      ops.get_mf_ops = [](void* interface) { return cast(interface).ops; };
    }
    return ops;
  }
};

using Void = Kind<VoidInterface, STARPU_VOID_INTERFACE_ID, '0'>;
using Variable = Kind<starpu_variable_interface, STARPU_VARIABLE_INTERFACE_ID, 'v'>;
using Vector = Kind<starpu_vector_interface, STARPU_VECTOR_INTERFACE_ID, 'V'>;
using Matrix = Kind<starpu_matrix_interface, STARPU_MATRIX_INTERFACE_ID, 'M'>;
using Block = Kind<starpu_block_interface, STARPU_BLOCK_INTERFACE_ID, 'B'>;
using Tensor = Kind<starpu_tensor_interface, STARPU_TENSOR_INTERFACE_ID, 'T'>;
using Ndim = Kind<starpu_ndim_interface, STARPU_NDIM_INTERFACE_ID, 'N'>;
using Multiformat = Kind<starpu_multiformat_interface, STARPU_MULTIFORMAT_INTERFACE_ID, 'F'>;
using Csr = Kind<starpu_csr_interface, STARPU_CSR_INTERFACE_ID, 'C'>;
using Bcsr = Kind<starpu_bcsr_interface, STARPU_BCSR_INTERFACE_ID, 'b'>;
using Coo = Kind<starpu_coo_interface, STARPU_COO_INTERFACE_ID, 'c'>;

}  // namespace

std::byte* contiguous_start(const starpu_data_interface_ops& ops, const void* interface) {
  if (&ops == &starpu_interface_variable_ops) return Variable::contiguous(interface);
  if (&ops == &starpu_interface_vector_ops) return Vector::contiguous(interface);
  if (&ops == &starpu_interface_matrix_ops) return Matrix::contiguous(interface);
  if (&ops == &starpu_interface_block_ops) return Block::contiguous(interface);
  if (&ops == &starpu_interface_tensor_ops) return Tensor::contiguous(interface);
  if (&ops == &starpu_interface_ndim_ops) return Ndim::contiguous(interface);
  if (&ops == &starpu_interface_multiformat_ops) return Multiformat::contiguous(interface);
  return nullptr;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

// Programs copy these tables in their own static initialisers.
constinit starpu_data_interface_ops starpu_interface_void_ops = Void::table("STARPU_VOID_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_variable_ops =
    Variable::table("STARPU_VARIABLE_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_vector_ops = Vector::table("STARPU_VECTOR_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_matrix_ops = Matrix::table("STARPU_MATRIX_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_block_ops = Block::table("STARPU_BLOCK_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_tensor_ops = Tensor::table("STARPU_TENSOR_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_ndim_ops = Ndim::table("STARPU_NDIM_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_multiformat_ops =
    Multiformat::table("STARPU_MULTIFORMAT_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_csr_ops = Csr::table("STARPU_CSR_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_bcsr_ops = Bcsr::table("STARPU_BCSR_INTERFACE");
constinit starpu_data_interface_ops starpu_interface_coo_ops = Coo::table("STARPU_COO_INTERFACE");

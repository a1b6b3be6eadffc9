#pragma once

#include <string>

#include "interfaces/arrays_of.hpp"
#include "runtime/base.hpp"

namespace orrery::starpu {

struct Range {
  std::size_t first;
  std::size_t length;
};
/// Part `id` of `count` nearly equal ones. The longer parts come first.
Range share_of(std::size_t length, unsigned id, unsigned count);

/// One call of a filter.
struct Request {
  const char* name;
  const starpu_data_filter& filter;
  std::size_t axis;
  unsigned id;
  unsigned count;
};

/// Turns a parent into its child, or ends the job if the request does not fit it.
using Cut = void (*)(Array& array, const Request& request);

void split(Array& array, const Request& request);
/// `filter_arg_ptr` is the width of the border that each part has on both sides.
void split_with_shadow(Array& array, const Request& request);
/// `filter_arg_ptr` points to the length of each part.
template <class Length>
void split_as_listed(Array& array, const Request& request);
/// `filter_arg` is the length of the first part; 0 stands for half.
void split_in_two(Array& array, const Request& request);
/// `filter_arg_ptr` is the position of child 0; the others follow it.
void pick_slice(Array& array, const Request& request);
/// `filter_arg_ptr` points to the coordinates.
void pick_element(Array& array, const Request& request);
void keep_whole(Array& array, const Request& request);

/// Ends the job unless an interface with `rank` dimensions, the first of them unstrided, can describe
/// `child`.
void check_fit(const Array& child, std::size_t rank, const Request& request);

/// Ends the job if `parent` is of another built-in kind. An id of 0 passes, since users' filters may leave
/// it.
template <class Interface>
const Interface& parent_as(const void* parent, starpu_data_interface_id expected, const char* filter) {
  const auto& interface = *static_cast<const Interface*>(parent);
  if (interface.id != expected && interface.id > 0 && interface.id < STARPU_MAX_INTERFACE_ID) {
    fail(std::string{filter} + " was applied to data of another interface");
  }
  return interface;
}

}  // namespace orrery::starpu

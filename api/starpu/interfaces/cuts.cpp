#include "interfaces/cuts.hpp"

#include <algorithm>
#include <span>

namespace orrery::starpu {
namespace {

using std::to_string;

[[noreturn]] void refuse(const Request& request, const std::string& reason) {
  fail(request.name + (": " + reason));
}

std::size_t length_of(const Array& array, const Request& request) {
  if (request.axis >= array.axes.size()) {
    refuse(request, "an array of " + to_string(array.axes.size()) + " dimensions has no dimension " +
                        to_string(request.axis));
  }
  return array.axes[request.axis].length;
}

void check_inside(Range range, std::size_t length, const Request& request) {
  if (range.first <= length && range.length <= length - range.first) return;
  refuse(request, "child " + to_string(request.id) + " would end at " +
                      to_string(range.first + range.length) + ", in a dimension of " + to_string(length));
}

void keep(Range range, Array& array, const Request& request) {
  check_inside(range, length_of(array, request), request);
  array.narrow(request.axis, range.first, range.length);
}

std::size_t number_in_pointer(const Request& request) {
  return reinterpret_cast<std::uintptr_t>(request.filter.filter_arg_ptr);
}

template <class T>
const T* list_in_pointer(const Request& request) {
  if (request.filter.filter_arg_ptr == nullptr) refuse(request, "filter_arg_ptr is null");
  return static_cast<const T*>(request.filter.filter_arg_ptr);
}

void split_around(std::size_t shadow, Array& array, const Request& request) {
  const std::size_t length = length_of(array, request);
  if (shadow > length / 2) {
    refuse(request,
           "two shadows of " + to_string(shadow) + " do not fit in a dimension of " + to_string(length));
  }
  const Range inner = share_of(length - 2 * shadow, request.id, request.count);
  keep({inner.first, inner.length + 2 * shadow}, array, request);
}

}  // namespace

Range share_of(std::size_t length, unsigned id, unsigned count) {
  if (id >= count) fail("there is no part " + to_string(id) + " among " + to_string(count));
  const std::size_t least = length / count;
  const std::size_t longer = length % count;
  return {id * least + std::min<std::size_t>(id, longer), least + (id < longer ? 1 : 0)};
}

void split(Array& array, const Request& request) { split_around(0, array, request); }

void split_with_shadow(Array& array, const Request& request) {
  split_around(number_in_pointer(request), array, request);
}

template <class Length>
void split_as_listed(Array& array, const Request& request) {
  const auto* lengths = list_in_pointer<Length>(request);
  std::size_t first = 0;
  for (const Length length : std::span{lengths, request.id}) first += static_cast<std::size_t>(length);
  keep({first, static_cast<std::size_t>(lengths[request.id])}, array, request);
}
template void split_as_listed<std::uint32_t>(Array&, const Request&);
template void split_as_listed<long>(Array&, const Request&);

void split_in_two(Array& array, const Request& request) {
  if (request.id > 1) refuse(request, "there is no child " + to_string(request.id));
  const std::size_t length = length_of(array, request);
  const std::size_t middle =
      request.filter.filter_arg == 0 ? share_of(length, 1, 2).first : request.filter.filter_arg;
  keep(request.id == 0 ? Range{0, middle} : Range{middle, length - middle}, array, request);
}

void pick_slice(Array& array, const Request& request) {
  const std::size_t position = number_in_pointer(request) + request.id;
  check_inside({position, 1}, length_of(array, request), request);
  array.pick(request.axis, position);
}

void pick_element(Array& array, const Request& request) {
  for (std::size_t axis = array.axes.size(); axis-- > 0;) {
    const std::size_t position = list_in_pointer<std::uint32_t>(request)[axis];
    check_inside({position, 1}, array.axes[axis].length, request);
    array.pick(axis, position);
  }
}

void keep_whole(Array& array, const Request& request) {
  if (request.id > 0) refuse(request, "there is no child " + to_string(request.id));
  array.allocsize = 0;
}

void check_fit(const Array& child, std::size_t rank, const Request& request) {
  if (child.axes.size() != rank) {
    refuse(request,
           "the child would have " + to_string(child.axes.size()) + " dimensions, not " + to_string(rank));
  }
  if (rank > 0 && child.axes[0].length > 1 && child.axes[0].stride != 1) {
    refuse(request, "the child's elements would not be adjacent along x; only an ndim child can be so");
  }
}

}  // namespace orrery::starpu

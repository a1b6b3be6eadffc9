#include "stealing/protocol.hpp"

#include <algorithm>

#include "support/hash.hpp"

namespace orrery::mpi {

std::uint64_t signature_of(const detail::Task& task) {
  core::Hash signature;
  signature.add(task.name);
  for (const core::Access& access : task.accesses)
    signature.add(access.datum->layout->declared_bytes()).add(static_cast<int>(access.mode));
  return signature.value();
}

void put_contents(Writer& message, const core::Datum& datum) {
  message.put_list(datum.layout->variable_shape());
  if (const std::byte* packed = datum.host) {
    message.put_list(std::span{packed, datum.bytes});
    return;
  }
  Bytes scratch(datum.bytes);
  if (!scratch.empty()) datum.layout->pack_home(scratch.data());
  message.put_list(scratch);
}

void get_contents(Reader& message, core::Datum& datum) {
  if (const auto shape = message.get_bytes(); !shape.empty()) {
    std::ranges::copy(shape, datum.layout->variable_shape().begin());
    datum.layout->reallocate();
  }
  const auto contents = message.get_bytes();
  if (contents.size() != datum.bytes)
    throw Error{"a stolen task's operand has another size than on its own rank"};
  if (std::byte* packed = datum.host) {
    std::ranges::copy(contents, packed);
  } else if (!contents.empty()) {
    // A layout expects its entries to be aligned, and in a message they are not.
    datum.layout->unpack_home(Bytes{contents.begin(), contents.end()}.data());
  }
}

std::uint64_t outcome_id(std::uint64_t task) { return core::Hash{}.add("outcome").add(task).value(); }

}  // namespace orrery::mpi

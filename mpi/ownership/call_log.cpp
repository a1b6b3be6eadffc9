#include "ownership/call_log.hpp"

#include <fmt/format.h>

#include "ownership/directory_entry.hpp"
#include "support/messages.hpp"

namespace orrery::mpi {
namespace {

/// Twice the default window, which a rank that stalls on a disagreement cannot get past.
constexpr std::size_t most_calls = 1 << 15;

std::string_view verb(core::Mode mode) {
  if (includes(mode, core::Mode::read_write)) return "updating";
  if (includes(mode, core::Mode::write)) return "writing";
  return includes(mode, core::Mode::read) ? "reading" : "on";
}

}  // namespace

CallLog::Call& CallLog::next_slot() {
  const std::size_t slot = count_++ % most_calls;
  // A long period gets the whole ring at once, which spares copies. Unused pages cost nothing.
  if (count_ == 64) ring_.reserve(most_calls);
  static const Call blank{};  // Copying it is faster than clearing a new one.
  return slot == ring_.size() ? ring_.emplace_back(blank) : ring_[slot];
}

std::optional<std::vector<CallLog::Call>> CallLog::since(std::uint64_t number) const {
  if (number > count_ || number < count_ - ring_.size()) return std::nullopt;
  std::vector<Call> calls;
  for (; number < count_; ++number) calls.push_back(ring_[number % most_calls]);
  return calls;
}

void CallLog::repeat(std::span<const Call> calls) {
  for (const Call& call : calls) (next_slot() = call).digest = digest_.add(call.signature).value();
}

void CallLog::add(const char* name, std::source_location site, int rank,
                  std::span<const core::Access> accesses, std::uint64_t signature) {
  Call& call = next_slot();
  call.signature = signature;
  call.name = name;
  call.site = site;
  call.digest = digest_.add(signature).value();
  call.rank = rank;
  call.operand_count = 0;
  for (const core::Access& access : accesses) {
    const DirectoryEntry* directory_entry = directory_entry_of(*access.datum);
    if (directory_entry == nullptr || call.operand_count++ >= call.operands.size()) continue;
    Operand& operand = call.operands[call.operand_count - 1];
    std::tie(operand.name, operand.owner, operand.mode) =
        std::tie(access.datum->name, directory_entry->owner, access.mode);
  }
}

std::vector<std::uint64_t> CallLog::trail() const {
  std::vector<std::uint64_t> digests;
  for (std::uint64_t number = count_ - ring_.size(); number < count_; ++number)
    digests.push_back(ring_[number % most_calls].digest);
  return digests;
}

std::string CallLog::describe(std::uint64_t number) const {
  if (number >= count_) return count_ == 0 ? "nothing" : "nothing after " + describe(count_ - 1);
  if (number < count_ - ring_.size()) return "a call that is no longer known";
  const Call& call = ring_[number % most_calls];
  std::string text = fmt::format("'{}' ({})", call.name, core::place_in_source(call.site));
  if (call.rank >= 0) text += fmt::format(" for rank {}", call.rank);
  for (const auto& [name, owner, mode] :
       std::span{call.operands}.first(std::min<std::size_t>(call.operand_count, 3)))
    text += fmt::format(", {} {} and owned by rank {}", verb(mode), name.text(), owner);
  return call.operand_count > call.operands.size() ? text + ", and more" : text;
}

}  // namespace orrery::mpi

#include "runtime/base.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace orrery::starpu {
namespace {

/// What a `std::source_location` points to. The compilers prescribe it, since they make these themselves.
struct Place {
  const char* file;
  const char* function;
  unsigned line;
  unsigned column;
};

struct Kept {
  std::mutex mutex;
  std::set<std::string, std::less<>> names;
  std::map<std::pair<const char*, int>, Place> places;
};

/// Each thread remembers what it has lately asked for, by address.
constexpr std::size_t remembered = 31;

/// Null if the name is new and `most` are kept already.
const char* keep_name(const char* name, std::size_t most) {
  static constinit thread_local std::array<const char*, remembered> recent{};
  const char*& slot = recent[std::bit_cast<std::uintptr_t>(name) % remembered];
  if (slot != nullptr && std::strcmp(slot, name) == 0) return slot;
  const std::scoped_lock lock{lasting<Kept>().mutex};
  auto& names = lasting<Kept>().names;
  if (const auto found = names.find(name); found != names.end()) return slot = found->c_str();
  return names.size() < most ? slot = names.emplace(name).first->c_str() : nullptr;
}

}  // namespace

Here& here() {
  static constinit thread_local Here state;
  return state;
}

const char* lasting_name(const char* name) { return keep_name(name, SIZE_MAX); }

const char* lasting_task_name(const char* name, const char* otherwise) {
  constexpr std::size_t most = 4096;
  const char* kept = name != nullptr ? keep_name(name, most) : nullptr;
  return kept != nullptr ? kept : lasting_name(otherwise);
}

Site site_at(const char* file, int line) {
  if (file == nullptr) return {};
  file = lasting_name(file);
  static constinit thread_local std::array<const Place*, remembered> recent{};
  const auto number = static_cast<unsigned>(line);
  const Place*& slot = recent[number % remembered];
  if (slot == nullptr || slot->file != file || slot->line != number) {
    const std::scoped_lock lock{lasting<Kept>().mutex};
    slot = &lasting<Kept>().places.try_emplace({file, line}, Place{file, "", number, 0}).first->second;
  }
  return std::bit_cast<Site>(slot);
}

}  // namespace orrery::starpu

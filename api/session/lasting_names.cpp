#include "lasting_names.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <set>
#include <string>

namespace orrery::api {
namespace {

/// What a `std::source_location` points to. The compilers prescribe it, since they make these themselves.
struct SourcePlace {
  const char* file;
  const char* function;
  unsigned line;
  unsigned column;
};

struct KeptTexts {
  std::mutex mutex;
  std::set<std::string, std::less<>> names;
  std::map<std::pair<const char*, int>, SourcePlace> places;
};

/// Never destroyed, since tasks may outlive `main`.
KeptTexts& kept_texts() {
  static KeptTexts& kept = *new KeptTexts;
  return kept;
}

/// Each thread remembers what it has lately asked for, by address.
constexpr std::size_t remembered = 31;

/// Null if the name is new and `most` are kept already.
const char* keep_name(const char* name, std::size_t most) {
  static constinit thread_local std::array<const char*, remembered> recent{};
  const char*& slot = recent[std::bit_cast<std::uintptr_t>(name) % remembered];
  if (slot != nullptr && std::strcmp(slot, name) == 0) return slot;
  const std::scoped_lock lock{kept_texts().mutex};
  auto& names = kept_texts().names;
  if (const auto found = names.find(name); found != names.end()) return slot = found->c_str();
  return names.size() < most ? slot = names.emplace(name).first->c_str() : nullptr;
}

}  // namespace

const char* lasting_name(const char* name) { return keep_name(name, SIZE_MAX); }

const char* lasting_task_name(const char* name, const char* otherwise) {
  constexpr std::size_t most = 4096;
  const char* found = name != nullptr ? keep_name(name, most) : nullptr;
  return found != nullptr ? found : lasting_name(otherwise);
}

std::source_location site_at(const char* file, int line) {
  if (file == nullptr) return {};
  file = lasting_name(file);
  static constinit thread_local std::array<const SourcePlace*, remembered> recent{};
  const auto number = static_cast<unsigned>(line);
  const SourcePlace*& slot = recent[number % remembered];
  if (slot == nullptr || slot->file != file || slot->line != number) {
    const std::scoped_lock lock{kept_texts().mutex};
    slot = &kept_texts().places.try_emplace({file, line}, SourcePlace{file, "", number, 0}).first->second;
  }
  return std::bit_cast<std::source_location>(slot);
}

}  // namespace orrery::api

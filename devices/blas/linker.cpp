#include "blas/linker.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <span>
#include <string>
#include <vector>

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers.
namespace orrery::devices {
namespace {

std::uintptr_t page_of(std::uintptr_t address) { return address - address % sysconf(_SC_PAGESIZE); }

/// The program, or one of its libraries.
class ElfObject {
 public:
  explicit ElfObject(const dl_phdr_info& info)
      : base_{info.dlpi_addr}, segments_{info.dlpi_phdr, info.dlpi_phnum} {}

  bool holds(const void* pointer) const {
    return std::ranges::any_of(segments_, [&](const Elf64_Phdr& segment) {
      return segment.p_type == PT_LOAD &&
             reinterpret_cast<std::uintptr_t>(pointer) - base_ - segment.p_vaddr < segment.p_memsz;
    });
  }

  /// The entries of its global offset table for a symbol.
  std::vector<void**> entries_for(const char* name) const {
    const auto* symbols = table<Elf64_Sym>(DT_SYMTAB);
    const char* names = table<char>(DT_STRTAB);
    std::vector<void**> entries;
    const auto search = [&](Elf64_Sxword list, Elf64_Sxword bytes, std::size_t nameless) {
      const std::span relocations{table<Elf64_Rela>(list), value(bytes) / sizeof(Elf64_Rela)};
      for (const Elf64_Rela& relocation : relocations.subspan(nameless)) {
        if (std::strcmp(names + symbols[ELF64_R_SYM(relocation.r_info)].st_name, name) == 0)
          entries.push_back(reinterpret_cast<void**>(base_ + relocation.r_offset));
      }
    };
    if (value(DT_PLTREL) == DT_RELA) search(DT_JMPREL, DT_PLTRELSZ, 0);
    search(DT_RELA, DT_RELASZ, value(DT_RELACOUNT));
    return entries;
  }

  /// The linker may have made the entry's page read-only.
  void write(void** entry, void* pointer) const {
    const std::uintptr_t page = page_of(reinterpret_cast<std::uintptr_t>(entry));
    const auto sealed = std::ranges::find(segments_, PT_GNU_RELRO, &Elf64_Phdr::p_type);
    const bool is_sealed = sealed != segments_.end() && page >= page_of(base_ + sealed->p_vaddr) &&
                           page < page_of(base_ + sealed->p_vaddr + sealed->p_memsz);
    if (is_sealed && mprotect(reinterpret_cast<void*>(page), 1, PROT_READ | PROT_WRITE) != 0) return;
    std::atomic_ref{* entry} = pointer;
    if (is_sealed) mprotect(reinterpret_cast<void*>(page), 1, PROT_READ);
  }

 private:
  /// From the dynamic section; 0 if it is not there.
  std::uintptr_t value(Elf64_Sxword tag) const {
    const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &Elf64_Phdr::p_type);
    if (dynamic == segments_.end()) return 0;
    const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  }

  /// The linker adds the base itself only where the dynamic section is writable.
  template <class Entry>
  const Entry* table(Elf64_Sxword tag) const {
    const std::uintptr_t address = value(tag);
    return reinterpret_cast<const Entry*>(address < base_ ? base_ + address : address);
  }

  std::uintptr_t base_;
  std::span<const Elf64_Phdr> segments_;
};

template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
        (*static_cast<Visit*>(visitor))(*info);
        return 0;
      },
      &visit);
}

}  // namespace

std::uint64_t library_loads() {
  std::uint64_t loads = 0;
  for_each_object([&](const dl_phdr_info& info) { loads = info.dlpi_adds; });
  return loads;
}

std::vector<void*> symbols_in_libraries(const char* part, const char* name) {
  // No library may be opened during the walk, which holds a lock of the linker's.
  std::vector<std::string> files;
  for_each_object([&](const dl_phdr_info& info) {
    const char* file = std::strrchr(info.dlpi_name, '/');
    if (file != nullptr && std::strstr(file, part) != nullptr) files.emplace_back(info.dlpi_name);
  });
  std::vector<void*> symbols;
  for (const std::string& file : files) {
    void* library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (void* symbol = library != nullptr ? dlsym(library, name) : nullptr) symbols.push_back(symbol);
  }
  return symbols;
}

void keep_loaded(const void* address) {
  if (Dl_info library{}; dladdr(address, &library) != 0)
    dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

void redirect_calls(const char* name, const void* original, void* replacement) {
  keep_loaded(replacement);
  for_each_object([&](const dl_phdr_info& info) {
    const ElfObject object{info};
    for (void** entry : object.entries_for(name)) {
      // Until its first call, an entry leads to a stub of the object's own.
      if (*entry == original || object.holds(*entry)) object.write(entry, replacement);
    }
  });
}

const void* target_of_calls(const char* name, const void* original) {
  const void* target = nullptr;
  for_each_object([&](const dl_phdr_info& info) {
    const ElfObject object{info};
    if (!object.holds(original)) return;
    for (void** entry : object.entries_for(name)) target = object.holds(*entry) ? original : *entry;
  });
  return target;
}

}  // namespace orrery::devices
// NOLINTEND(performance-no-int-to-ptr)

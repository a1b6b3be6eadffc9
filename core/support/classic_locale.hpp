#pragma once

#include <clocale>

namespace orrery::core {

/// While it lives, the C library reads and prints numbers on this thread as in the "C" locale, whichever the
/// program has chosen. Files and settings must mean the same to every program.
class ClassicLocale {
 public:
  ClassicLocale() : before_{uselocale(classic())} {}
  ClassicLocale(const ClassicLocale&) = delete;
  ClassicLocale& operator=(const ClassicLocale&) = delete;
  ~ClassicLocale() { uselocale(before_); }

 private:
  static locale_t classic() {
    static auto* const locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  locale_t before_;
};

}  // namespace orrery::core

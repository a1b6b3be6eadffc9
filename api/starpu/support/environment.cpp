#include <fmt/format.h>
#include <starpu.h>

#include <cctype>
#include <climits>
#include <string_view>

#include "runtime/base.hpp"
#include "support/classic_locale.hpp"

namespace {

/// Null if it is unset or empty.
const char* value_of(const char* name) {
  const char* value = starpu_getenv(name);
  return value != nullptr && *value != '\0' ? value : nullptr;
}

[[noreturn]] void refuse(const char* name, std::string_view expected) {
  orrery::starpu::fail(fmt::format("{}={}: expected {}", name, value_of(name), expected));
}

}  // namespace

char* starpu_getenv(const char* name) { return std::getenv(name); }

int starpu_get_env_number(const char* name) { return starpu_get_env_number_default(name, -1); }

int starpu_get_env_number_default(const char* name, int otherwise) {
  const char* text = value_of(name);
  if (text == nullptr) return otherwise;
  char* rest = nullptr;
  const long number = std::strtol(text, &rest, 10);
  if (*rest != '\0' || number < 0 || number > INT_MAX) refuse(name, "a whole number from 0");
  return static_cast<int>(number);
}

float starpu_get_env_float_default(const char* name, float otherwise) {
  const orrery::core::ClassicLocale classic;
  const char* text = value_of(name);
  if (text == nullptr) return otherwise;
  char* rest = nullptr;
  const float number = std::strtof(text, &rest);
  if (*rest != '\0') refuse(name, "a number");
  return number;
}

int starpu_get_env_size_default(const char* name, int otherwise) {
  const char* text = value_of(name);
  if (text == nullptr) return otherwise;
  char* rest = nullptr;
  const long number = std::strtol(text, &rest, 10);
  const std::string_view unit = *rest != '\0' ? rest : "k";
  const std::size_t power = std::string_view{"bkmg"}.find(static_cast<char>(std::tolower(unit[0])));
  if (rest == text || unit.size() != 1 || power == std::string_view::npos || number < 0 ||
      number > INT_MAX >> (10 * power)) {
    refuse(name, "a size under 2G, in B, K, M or G");
  }
  return static_cast<int>(number << (10 * power));
}

int starpu_get_env_string_var_default(const char* name, const char* choices[], int otherwise) {
  const char* text = value_of(name);
  if (text == nullptr) return otherwise;
  std::string all;
  for (int choice = 0; choices[choice] != nullptr; ++choice) {
    if (strcasecmp(text, choices[choice]) == 0) return choice;
    all += fmt::format("{}{}", choice == 0 ? "" : ", ", choices[choice]);
  }
  refuse(name, "one of " + all);
}

long orrery_starpu_seed(long seed) {
  const int chosen = starpu_get_env_number("STARPU_RAND_SEED");
  return chosen >= 0 ? chosen : seed;
}

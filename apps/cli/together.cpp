#include "together.hpp"

#include "io/input_error.hpp"

namespace orrery::cli {

void together(Runtime& runtime, const std::function<void()>& step) {
  constexpr char bad_input = 'i';
  constexpr char other = 'o';
  std::string trouble;  // Its kind, and then its message.
  try {
    step();
  } catch (const io::InputError& error) {
    trouble = bad_input + std::string{error.what()};
  } catch (const std::exception& error) {
    trouble = other + std::string{error.what()};
  }
  for (const std::string& first : runtime.all_gather(trouble)) {
    if (first.starts_with(bad_input)) throw io::InputError{first.substr(1)};
    if (!first.starts_with(other)) continue;
    runtime.wait();  // Throws the failure, if it is one that the runtime would otherwise report again.
    throw SharedError{first.substr(1)};
  }
}

}  // namespace orrery::cli

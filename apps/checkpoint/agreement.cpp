#include "agreement.hpp"

#include <orrery/checkpoint.hpp>

#include "file.hpp"

namespace orrery::checkpoint {

std::vector<std::string> on_every_rank(Runtime& runtime, const std::function<std::string()>& step) {
  constexpr char result = 'r';
  constexpr char damage = 'd';
  constexpr char error = 'e';
  std::string mine;  // Its kind, and then its text.
  try {
    mine = result + step();
  } catch (const Damage& cause) {
    mine = damage + std::string{cause.what()};
  } catch (const std::exception& cause) {
    mine = error + std::string{cause.what()};
  }
  std::vector<std::string> all = runtime.all_gather(mine);
  for (const std::string& one : all) {
    if (one.starts_with(damage)) throw Damage{one.substr(1)};
  }
  for (std::string& one : all) {
    if (one.starts_with(error)) throw CheckpointError{one.substr(1)};
    one.erase(0, 1);
  }
  return all;
}

std::string on_rank_0(Runtime& runtime, const std::function<std::string()>& step) {
  return on_every_rank(runtime, [&] { return runtime.rank() == 0 ? step() : std::string{}; }).front();
}

}  // namespace orrery::checkpoint

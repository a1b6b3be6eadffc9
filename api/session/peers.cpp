#include "peers.hpp"

#include "support/messages.hpp"

namespace orrery::api {

std::vector<mpi::Bytes> Peers::all_gather(const mpi::Bytes& mine) const {
  return progress_engine_ != nullptr ? progress_engine_->all_gather(mpi::Purpose::start, mine)
                                     : std::vector<mpi::Bytes>{mine};
}

std::optional<Peers::Trouble> Peers::first_trouble(const std::optional<Trouble>& mine,
                                                   mpi::Purpose purpose) const {
  if (progress_engine_ == nullptr) return mine;
  const mpi::Bytes first = progress_engine_->all_reduce(
      purpose, mpi::Writer{}.put(mine ? mine->kind : SIZE_MAX).put_list(mine ? mine->message : "").take(),
      [](mpi::Bytes& lower, auto higher) {
        if (mpi::Reader{higher}.get<std::size_t>() < mpi::Reader{lower}.get<std::size_t>())
          lower.assign(higher.begin(), higher.end());
      });
  mpi::Reader reader{first};
  const Trouble trouble{reader.get<std::size_t>(), reader.get_list<std::string>()};
  return trouble.kind != SIZE_MAX ? std::optional{trouble} : std::nullopt;
}

std::string Peers::first_of(const std::string& mine) const {
  return first_trouble(mine.empty() ? std::nullopt : std::optional{Trouble{0, mine}})
      .value_or(Trouble{})
      .message;
}

void Peers::together(const std::function<void()>& step) const {
  std::string trouble;
  try {
    step();
  } catch (const std::bad_alloc&) {
    trouble = "there is too little memory to start: raise ulimit -v, or lower ORRERY_CPUS";
  } catch (const std::exception& error) {
    trouble = error.what();
  }
  if (const std::string first = first_of(trouble); !first.empty()) throw SettingError{first};
}

void Peers::warn_once(const std::string& message) const {
  if (const std::string first = first_of(message); !first.empty() && position.rank == 0) core::warn(first);
}

}  // namespace orrery::api

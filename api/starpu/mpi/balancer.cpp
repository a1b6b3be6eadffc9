// The load balancer. Load diffuses between the program's neighbours, by the measured time of tasks.

#include "mpi/balancer.hpp"

#include <fmt/format.h>
#include <starpu_mpi_lb.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <optional>

#include "data/state.hpp"
#include "mpi/world.hpp"
#include "placement/partitioner.hpp"

namespace orrery::starpu {
namespace {

constexpr const char* balancer_name = "the load balancer";
/// A round drains the ranks' tasks, and cuts through a step of the program. Both matter little after this
/// much work.
constexpr double least_seconds = 0.05;
constexpr std::int64_t least_tasks_for_a_handle = 8;

/// What a rank has done since the weights were last cleared.
struct Load {
  double seconds() const { return weight / capacity; }

  double weight = 0;
  double heaviest = 0;  ///< Of one handle.
  double capacity = 1;
  std::int64_t weighed_handles = 0;
  std::int64_t neighbours = 0;
};

struct Move {
  starpu_mpi_tag_t tag;
  std::int64_t to;
};

/// Calls one of the program's functions that returns an array, and frees that.
template <class Item, class... Arguments>
std::vector<Item> list_from(void (*function)(Item**, int*, Arguments...), Arguments... arguments) {
  Item* items = nullptr;
  int count = 0;
  function(&items, &count, arguments...);
  std::vector<Item> list;
  std::copy_n(items, count, std::back_inserter(list));
  std::free(static_cast<void*>(items));
  return list;
}

template <class Visit>
void for_each_handle(Visit visit) {
  const std::scoped_lock lock{registry().mutex};
  for (Handle* handle : registry().handles) visit(handle);
}

using HandlesByTag = std::multimap<starpu_mpi_tag_t, starpu_data_handle_t>;

class Balancer {
 public:
  explicit Balancer(const starpu_mpi_lb_conf& conf)
      : conf_{conf}, neighbours_{list_from(conf.get_neighbors)} {
    for (const int neighbour : neighbours_) ranks_.communicators[comm_].peer(neighbour);
    std::erase(neighbours_, int{ranks_.me});
    clear_weights();
  }

  void count_task(MPI_Comm comm) {
    if (comm != comm_ || tasks_++ < next_round_) return;
    const std::vector<Load> loads = measure();
    double longest = 0;
    std::int64_t weighed_handles = 0;
    for (const Load& load : loads) {
      longest = std::max(longest, load.seconds());
      weighed_handles += load.weighed_handles;
    }
    if (longest < least_seconds || tasks_ < least_tasks_for_a_handle * weighed_handles) {
      next_round_ *= 2;
      return;
    }
    give_away(loads);
    clear_weights();
    tasks_ = 1;
  }

  /// A handle that the program has moved again by itself stays where it is.
  void send_home() {
    const HandlesByTag handles = distributed_handles();
    for (const auto& [tag, owners] : moved_) {
      const auto found = handles.find(tag);
      if (found != handles.end() && starpu_mpi_data_get_rank(found->second) == owners.latest)
        starpu_mpi_data_migrate(comm_, found->second, owners.first);
    }
    wait_for_local_work(ranks_, "starpu_mpi_lb_shutdown", mpi::ProgressEngine::Transfers::matched);
  }

 private:
  struct Owners {
    int first;
    int latest;
  };

  static void clear_weights() {
    for_each_handle([](starpu_data_handle_t handle) { datum_of(handle).weight = 0; });
  }

  HandlesByTag distributed_handles() const {
    HandlesByTag handles;
    for_each_handle([&](starpu_data_handle_t handle) {
      const Registration* data = registration_if_any(handle);
      if (data != nullptr && data->comm == comm_ && data->given_rank >= 0 &&
          data->tag != Registration::no_tag)
        handles.emplace(data->tag, handle);
    });
    return handles;
  }

  std::vector<mpi::Bytes> gathered(std::span<const std::byte> own) const {
    return ranks_.progress_engine.all_gather(mpi::Purpose::rebalance, own);
  }

  std::vector<Load> measure() const {
    wait_for_tasks(balancer_name);
    Load own{.capacity = session().cost_model().capacity(), .neighbours = std::ssize(neighbours_)};
    for_each_handle([&](starpu_data_handle_t handle) {
      const double weight = datum_of(handle).weight;
      own.weight += weight;
      own.heaviest = std::max(own.heaviest, weight);
      own.weighed_handles += weight > 0 ? 1 : 0;
    });
    std::vector<Load> loads;
    for (const mpi::Bytes& bytes : gathered(std::as_bytes(std::span{&own, 1})))
      loads.push_back(mpi::Reader{bytes}.get<Load>());
    return loads;
  }

  /// The weight that each neighbour should get. A pair evens out only a share of its difference if either has
  /// other neighbours, so that no rank gets too much from all sides.
  std::map<int, double> flows(std::span<const Load> loads) const {
    const Load& own = loads[ranks_.me];
    std::map<int, double> weights;
    for (const int neighbour : neighbours_) {
      const Load& other = loads[neighbour];
      const double difference = own.seconds() - other.seconds();
      const double share = 2.0 / static_cast<double>(1 + std::max(own.neighbours, other.neighbours));
      if (difference > mpi::smallest_gain * own.seconds())
        weights[neighbour] = share * difference / (1 / own.capacity + 1 / other.capacity);
    }
    return weights;
  }

  /// One unit at a time, since the program may choose the next by the owners that the last one has left. A
  /// unit's weight is known only once it must move, so the one before stands in for it, or the heaviest
  /// handle.
  void give_away(std::span<const Load> loads) {
    std::map<int, double> owed = flows(loads);
    double unit_weight = loads[ranks_.me].heaviest;
    const HandlesByTag handles = distributed_handles();
    std::vector<Move> moves;
    do {
      moves.clear();
      while (moves.empty() && !owed.empty()) {
        const auto most = std::ranges::max_element(owed, {}, [](const auto& entry) { return entry.second; });
        // At one half the move would gain nothing, and noise would send the unit to and fro.
        if (most->second <= unit_weight * 2 / 3) break;
        const auto unit = list_from(conf_.get_data_unit_to_migrate, most->first);
        if (unit.empty()) {
          owed.erase(most);
          continue;
        }
        unit_weight = 0;
        for (starpu_data_handle_t handle : unit) {
          moves.push_back({tag_of_own(handle, handles), most->first});
          unit_weight += datum_of(handle).weight;
        }
        most->second -= unit_weight;
      }
    } while (migrate_all(moves, handles));
  }

  starpu_mpi_tag_t tag_of_own(starpu_data_handle_t handle, const HandlesByTag& handles) const {
    const Registration& data = owned(handle, "get_data_unit_to_migrate");
    if (data.given_rank != ranks_.me || data.comm != comm_ || handles.count(data.tag) != 1) {
      throw UsageError{fmt::format(
          "get_data_unit_to_migrate on rank {} has chosen the handle with tag {}, but may choose only its "
          "own handles on the communicator of starpu_mpi_init, whose tags no other handle has",
          int{ranks_.me}, data.tag)};
    }
    return data.tag;
  }

  /// Collective. Returns whether any rank has given a move.
  bool migrate_all(const std::vector<Move>& own, const HandlesByTag& handles) {
    bool has_moves = false;
    int from = 0;
    for (const mpi::Bytes& bytes : gathered(mpi::Writer{}.put_list(own).take())) {
      for (const Move& move : mpi::Reader{bytes}.get_list<std::vector<Move>>()) {
        has_moves = true;
        const int to = static_cast<int>(move.to);
        if (const auto found = handles.find(move.tag); found != handles.end()) {
          starpu_mpi_data_migrate(comm_, found->second, to);
          moved_.try_emplace(move.tag, Owners{from, to}).first->second.latest = to;
        } else if (to == ranks_.me) {
          throw UsageError{fmt::format(
              "{} moves the handle with tag {} from rank {} to rank {}, which has not registered it",
              balancer_name, move.tag, from, to)};
        }
      }
      ++from;
    }
    return has_moves;
  }

  World& ranks_ = world();
  MPI_Comm comm_ = ranks_.communicators.of_job();
  starpu_mpi_lb_conf conf_;
  std::vector<int> neighbours_;
  std::int64_t tasks_ = 0;
  std::int64_t next_round_ = 64;
  std::map<starpu_mpi_tag_t, Owners> moved_;
};

using BalancerIfOn = std::optional<Balancer>;

}  // namespace

void balance_if_due(MPI_Comm comm) {
  BalancerIfOn* balancer = part_if_made<BalancerIfOn>();
  if (balancer != nullptr && *balancer && !must_not_block()) (*balancer)->count_task(comm);
}

void stop_balancer() {
  BalancerIfOn* balancer = part_if_made<BalancerIfOn>();
  if (balancer == nullptr || !*balancer) return;
  (*balancer)->send_home();
  balancer->reset();
  instance().weighs_tasks = false;
}

}  // namespace orrery::starpu

using namespace orrery::starpu;

void starpu_mpi_lb_init(const char* /*policy_name*/, starpu_mpi_lb_conf* conf) {
  guarded([&] {
    if (conf == nullptr || conf->get_neighbors == nullptr || conf->get_data_unit_to_migrate == nullptr)
      throw orrery::UsageError{"starpu_mpi_lb_init needs get_neighbors and get_data_unit_to_migrate"};
    stop_balancer();
    part<BalancerIfOn>().emplace(*conf);
    instance().weighs_tasks = true;
  });
}

void starpu_mpi_lb_shutdown() { guarded(stop_balancer); }

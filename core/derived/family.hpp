#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <tuple>
#include <vector>

#include <orrery/split.hpp>

#include "derived/box.hpp"
#include "derived/reduction.hpp"

namespace orrery::core {

class Family;

/// A handle, or a part of one at any depth. Its boxes are in the indexes of the whole handle.
struct Member {
  Family* family;
  Datum* datum;
  std::shared_ptr<Datum> owned;  ///< Null for the root.
  /// What it shows, and what it writes: the former without the halos.
  Box box;
  Box own;
  /// On the family's clock; 0 is never.
  std::uint64_t written_at = 0;
  std::uint64_t updated_at = 0;
  bool has_contents = false;
  /// Its last write was a discard, so there is nothing to copy from it.
  bool is_discarded = false;
  /// The members whose boxes meet this one's.
  std::vector<Member*> neighbours;
  std::optional<Reduction> reduction;

  bool overlaps(const Member& other) const {
    return this == &other || (family == other.family && own.meets(other.own));
  }
};

/// A handle with all its parts, each of which has storage of its own. For each index, the member that wrote
/// it last has the true value. Before a member is read, tasks copy in what others have written since it was
/// last updated. That one rule splits, rejoins and exchanges halos, for any number of views at once.
class Family {
 public:
  struct Part {
    Datum* datum;
    Cut cut;
  };
  /// The call that the tasks are derived for.
  struct Cause {
    Router& router;
    std::source_location site;
    int priority = 0;
  };

  Family(Datum& root, std::uint64_t number);
  Family(const Family&) = delete;
  Family& operator=(const Family&) = delete;
  ~Family();

  std::uint64_t number() const { return number_; }
  Member& root() { return members_.front(); }
  bool is_split() const { return members_.size() > 1; }
  bool is_distributed(const Router& router) const {
    return has_distributed_parts_ || router.owner(*members_.front().datum);
  }

  /// The same split gives the same parts. Throws UsageError.
  const std::vector<Part>& split(Router& router, Member& parent, const Split& how);

  /// Whether the member can be read with no `update`.
  bool is_up_to_date(const Member& member) const {
    return reducing_.empty() && plan_copies(member).copies.empty();
  }
  void update(const Cause& cause, Member& member);
  /// Call it before a task that writes the member but does not read it.
  void end_reductions(const Cause& cause);
  void note_write(Member& member, bool is_discard = false);
  /// Poison may have spread from a part to the whole. Overwriting that part must cure it.
  void note_failure() { may_be_poisoned_ = true; }
  /// Frees the parts that the member's write has wholly outdated. Call it once all of a task's writes are
  /// noted.
  static void free_obsolete(const Cause& cause, const Member& member);
  /// Ends the reductions whose order with one into this member would matter. Call it for all of a task's
  /// reductions before `reduce` for any.
  void make_way(const Cause& cause, const Member& member, const detail::Reducer& reducer);
  /// The accumulator that stands in for the member in a task that reduces into it.
  Datum& reduce(const Cause& cause, Member& member, const detail::Reducer& reducer, std::optional<int> rank);

 private:
  struct Copy {
    const Member* from;
    Box box;
  };
  struct Plan {
    std::vector<Copy> copies;
    bool replaces_all = true;
  };
  using SplitKey = std::tuple<const Member*, std::vector<std::int64_t>, int, std::int64_t, std::vector<int>>;

  static Plan plan_copies(const Member& member);
  static void copy_in(const Cause& cause, Member& member);
  void link_neighbours(std::size_t first_new, int axis);

  std::uint64_t number_;
  std::deque<Member> members_;
  std::map<SplitKey, std::vector<Part>> splits_;
  std::vector<Member*> reducing_;
  std::uint64_t clock_ = 1;
  bool has_distributed_parts_ = false;
  bool may_be_poisoned_ = false;
};

}  // namespace orrery::core

#pragma once

#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include <orrery/element_types.hpp>
#include <orrery/export.hpp>
#include <orrery/orrery.hpp>

namespace orrery {

/// Handles of any kinds, each under a name that does not depend on the number of ranks.
///
/// A rank lists its rank-local data, and at least the distributed data that is here (`is_here`) when the set
/// is used. Every rank lists distributed data that is split or being reduced into, in one order.
class ORRERY_API DataSet {
 public:
  struct Entry {
    std::string name;
    AnyHandle handle;
    /// The kind and its element types, in words, which a restore compares.
    std::string type;

    /// Whether the data is rank-local, or else owned by this rank.
    bool belongs_to(const Runtime& runtime) const;
  };

  /// Throws UsageError if the name is taken or the handle is empty.
  template <class Data>
  DataSet& add(std::string name, const Handle<Data>& handle) {
    return add({std::move(name), handle, detail::element_types<Data>()});
  }

  /// Likewise for a handle whose kind is known only at run time.
  DataSet& add(Entry entry);

  /// The tiles of a `TiledMatrix`, as "name(i,j)". The matrix must stay in place while the set is used.
  template <class Tiled, class Which>
  DataSet& add(const std::string& name, const Tiled& matrix, Which which) {
    matrices_.emplace_back([name, &matrix, which](DataSet& set) {
      for (const auto [i, j] : matrix.tiles_here(which))
        set.add(name + '(' + std::to_string(i) + ',' + std::to_string(j) + ')', matrix(i, j));
    });
    return *this;
  }

  /// The set with each matrix replaced by its tiles that are here now.
  DataSet expanded() const;
  /// Without the matrices.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  std::vector<Entry> entries_;
  std::unordered_set<std::string> names_;
  std::vector<std::function<void(DataSet&)>> matrices_;
};

/// A point in this rank's tasks. It lets a program wait for some of what it has submitted while the rest
/// runs, and so keep close to real progress. It involves no other rank.
class ORRERY_API Milestone {
 public:
  /// Is reached once the tasks so far have written those of the data that belong to this rank, or failed to.
  Milestone(Runtime& runtime, const DataSet& data, Runtime::Site site = Runtime::Site::current());
  /// Likewise, for handles that need no names.
  Milestone(Runtime& runtime, const std::vector<AnyHandle>& handles,
            Runtime::Site site = Runtime::Site::current());

  void wait(Runtime::Site site = Runtime::Site::current()) const { runtime_->read(token_, site); }

 private:
  Runtime* runtime_;
  Handle<Nothing> token_;
};

}  // namespace orrery

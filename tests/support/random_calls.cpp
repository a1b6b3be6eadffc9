#include "support/random_calls.hpp"

#include <gtest/gtest.h>

#include <array>

namespace orrery::testing::random {
namespace {

constexpr std::size_t most_items = 40;

bool changes(char use) { return use == 'w' || use == 'u' || use == 'a'; }

}  // namespace

Calls::Calls(Runtime& runtime, const Codelets& codelets, std::uint64_t seed, Features features)
    : runtime_{runtime}, codelets_{codelets}, random_{seed}, features_{features} {}

void Calls::note_use(const Item& item) {
  // Poison that travels to another rank is reported again.
  may_throw |= item.whole->has_had_poison && runtime_.ranks() > 1;
}

Item Calls::any_item() {
  const Item& item = items_[below(items_.size())];
  note_use(item);
  return item;
}

Item Calls::readable_item() {
  for (int attempt = 0; attempt < 4; ++attempt) {
    if (Item item = any_item(); item.is_readable()) return item;
  }
  Item item = any_item();
  fill(*std::ranges::find(items_, item.whole, &Item::whole));
  return item;
}

void Calls::add_whole() {
  constexpr std::array<Data::Shape, 8> shapes{
      {{0, 3}, {1, 1}, {5, 4}, {5, 4}, {9, 7}, {24, 21}, {481, 1}, {30, 30}}};
  const Data::Shape shape = shapes[below(shapes.size())];
  Placement placement{.host_home = one_in(2)};
  if (!features_.is_nested && !one_in(5)) placement.owner = some_rank();
  Item item{std::make_shared<Whole>(shape), {}, placement.owner.has_value(), 0, {}, {}, Data::extents(shape)};
  Whole& whole = *item.whole;
  whole.spans_ranks = item.has_owner;
  whole.is_borrowed = one_in(2);
  if (whole.is_borrowed) {
    Fill::run(good_salt(), whole.expected.view);
    // A simulated device takes any memory for its own.
    whole.is_on_device = codelets_.may_borrow_from_device && one_in(3);
    whole.has_one_lender = placement.only_owner_lends = one_in(2) || whole.is_on_device;
    whole.is_at_home = placement.owner.value_or(runtime_.rank()) == runtime_.rank();
    const std::int64_t gap = one_in(2) && !whole.is_on_device ? 3 : 0;
    if (whole.is_at_home || !placement.only_owner_lends) whole.lent.emplace(shape.rows, shape.cols, gap);
    if (whole.is_at_home) Data::copy(whole.expected.view, whole.lent->view);
    const View home = whole.lent ? whole.lent->view : Data::bind(shape, nullptr);
    item.handle =
        whole.is_on_device ? runtime_.borrow_from_device(home, placement) : runtime_.borrow(home, placement);
  } else {
    item.handle = runtime_.create<Data>(shape, placement);
    item.set(unwritten);
    if (one_in(2) || item.is_empty()) fill(item);
  }
  items_.push_back(item);
}

void Calls::make_any() {
  switch (below(16)) {
    case 0: return move(any_item());
    case 1: return hint(any_item());
    case 2: return discard(any_item());
    case 3:
      if (one_in(3)) lingering_.clear();
      if (!one_in(3)) return drop_split(any_item().split);
      drop_whole(std::shared_ptr{items_[below(items_.size())].whole});
      return add_whole();
    case 4:
      if (!features_.splits) return make_task();
      return one_in(3) ? split_repeatedly(any_item()) : split(any_item());
    case 5: return features_.is_nested || one_in(2) ? write_later(input()) : make_tasks_that_ranks_skip();
    case 6:
    case 7: return reduce();
    default: return make_task();
  }
}

/// Returns false, and submits nothing, if the task would change rank-local data on only one rank.
template <class Task>
bool Calls::submit(Task task, std::string_view uses, const std::vector<const Item*>& operands) {
  bool changes_local = false;
  bool changes_distributed = false;
  bool is_local = true;
  bool concerns_this_rank = false;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const Item& item = *operands[i];
    (item.has_owner ? changes_distributed : changes_local) |= changes(uses[i]);
    is_local &= !item.has_owner;
    concerns_this_rank |=
        item.handle.owner() == runtime_.rank() || (changes(uses[i]) && item.handle.is_here());
  }
  if (changes_local && changes_distributed) return false;

  TaskOptions options;
  if (one_in(3)) options.priority = static_cast<int>(below(7)) - 3;
  if (one_in(8)) options.worker = any_worker();
  if (!changes_local && !may_skip_ && one_in(3))
    options.rank = options.worker || one_in(2) ? some_rank() : any_rank;
  if (is_local && one_in(6)) {
    Dependencies dependencies{.signals = {runtime_.event()}};
    if (last_event_) dependencies.after.push_back(*last_event_);
    last_event_ = dependencies.signals.front();
    runtime_.submit_with(dependencies, std::move(task), options);
  } else if (!may_skip_ || concerns_this_rank) {
    runtime_.submit(std::move(task), options);
  }
  return true;
}

template <class Kernel, class Operator, class Codelet, class... Items>
void Calls::run(const Codelet& codelet, Word salt, std::string_view uses, const Items&... operands) {
  const std::vector<const Item*> items{&operands...};
  if (!submit(codelet(salt, operands.handle...), uses, items)) return;

  const bool reduces = uses.back() == 'a';
  std::size_t position = 0;
  std::array copies{(uses[position++] == 'a' ? operands.template start_of_reduction<Operator>()
                                             : Values{operands.expected()})...};
  std::apply([&](auto&... copy) { Kernel::run(salt, copy.view...); }, copies);
  bool fails = salt == failing_salt;
  for (std::size_t i = 0; i < items.size(); ++i)
    fails |= (uses[i] == 'r' || uses[i] == 'u') && !items[i]->is_readable();
  must_throw |= fails;
  // Here the merge fails, unless the data is dropped first.
  if (reduces && items.back()->owns_poison()) may_throw = fails = true;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (changes(uses[i])) fails ? items[i]->set(poisoned) : items[i]->store(copies[i].view);
  }
  // The model has no entry in which to keep the poison of empty data.
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (fails && changes(uses[i]) && items[i]->is_empty()) fill(*items[i]);
  }
}

void Calls::fill(const Item& item) { run<Fill>(codelets_.fill, good_salt(), "w", item); }

void Calls::make_task() {
  const Word salt = any_salt();
  const Item a = input();
  const Item b = input();
  const Item any = any_item();
  switch (below(8)) {
    case 0: return run<Fill>(codelets_.fill, salt, "w", any);
    case 1: return run<Exchange>(codelets_.exchange, salt, "uu", a, b);
    case 2:
      if (!codelets_.has_many) return run<Combine>(codelets_.combine, salt, "rrw", a, b, any);
      return run<Combine>(
          [](Word with, const auto& x, const auto& y, const auto& out) {
            return with % 2 == 0 ? combine_many(with, {x, y}, {}, out) : combine_many(with, {x}, {y}, out);
          },
          salt, "rrw", a, b, any);
    case 3:
    case 4: return run<Combine>(codelets_.combine, salt, "rrw", a, b, any);
    case 5:
      for (auto count = below(6); count-- > 0;)
        run<Accumulate>(codelets_.commute, salt + count, "ru", input(), b);
      return;
    default: return run<Update>(codelets_.update, salt, "rsu", a, any, b);
  }
}

/// Reductions into several items are open at once, and stay so for whatever call comes next.
void Calls::reduce() {
  const std::array targets{any_item(), any_item()};
  const Item source = input();
  const bool is_in_order = one_in(4);
  for (auto count = below(9); count-- > 0;) {
    const Item& target = targets[one_in(3) ? 1 : 0];
    const Item from = one_in(3) ? input() : source;
    if (!features_.fails && !from.is_readable()) continue;
    const Word salt = any_salt();
    if (one_in(6)) {
      run<Lower, Least>(codelets_.lower, salt, "ra", from, target);
    } else {
      is_in_order ? run<Accumulate>(codelets_.reduce_in_order, salt, "ra", from, target)
                  : run<Accumulate>(codelets_.reduce, salt, "ra", from, target);
    }
  }
}

void Calls::make_tasks_that_ranks_skip() {
  const auto scope = runtime_.allow_skipping();
  may_skip_ = true;
  const auto is_plain = [](const Item& item) {
    return item.has_owner && !item.whole->is_split && item.is_readable();
  };
  for (int count = 0; count < 8; ++count) {
    const std::array items{any_item(), any_item()};
    if (std::ranges::all_of(items, is_plain))
      run<Update>(codelets_.update, good_salt(), "rsu", items[0], items[0], items[1]);
  }
  may_skip_ = false;
  if (const Item item = any_item(); item.whole->spans_ranks) {
    EXPECT_THROW(runtime_.submit(codelets_.reduce(1, item.handle, item.handle)), UsageError);
  }
}

void Calls::discard(const Item& item) {
  runtime_.discard(item.handle);
  item.set(unwritten);
  if (item.is_empty()) fill(item);
}

void Calls::check_later(const Item& item) {
  runtime_.read(item.handle, [expected = digest(item.expected())](const auto& held) {
    EXPECT_EQ(digest(*held), expected);
  });
  must_throw |= !item.is_readable();
}

void Calls::write_later(const Item& item) {
  if (item.whole->spans_ranks) return;
  if (one_in(2)) return check_later(item);
  const Word salt = good_salt();
  runtime_.write(item.handle, [salt](const auto& held) { Accumulate::run(salt, *held, *held); });
  Values result{item.expected()};
  Accumulate::run(salt, result.view, result.view);
  must_throw |= !item.is_readable();
  item.is_readable() ? item.store(result.view) : item.set(poisoned);
}

void Calls::move(const Item& item) {
  const int rank = some_rank();
  switch (below(4)) {
    case 0: return runtime_.drop_copies(item.handle);
    case 1: return runtime_.fetch(item.handle, rank);
    default:
      if (item.split == 0 && item.whole->is_on_device) return;
      runtime_.migrate(item.handle, rank);
      if (item.split == 0 && item.has_owner && !item.whole->has_one_lender)
        item.whole->is_at_home = rank == runtime_.rank();
  }
}

void Calls::hint(const Item& item) {
  const auto worker = one_in(3) ? std::nullopt : std::optional{any_worker()};
  one_in(3) ? runtime_.will_not_use(item.handle) : runtime_.prefetch(item.handle, worker);
}

void Calls::split(const Item& item) {
  while (items_.size() > most_items) drop_split(items_[below(items_.size())].split);
  Split how{.axis = static_cast<int>(below(2)), .halo = static_cast<std::int64_t>(below(3))};
  const std::int64_t extent = item.own_extents[how.axis];
  const auto cut = static_cast<std::int64_t>(below(extent + 1));
  const auto way = below(3);
  if (way == 0) how.parts = 1 + static_cast<std::int64_t>(below(4));
  if (way == 1) how.block = 1 + extent / 3;
  if (way == 2) how.sizes = {cut, extent - cut};
  if (!features_.is_nested && one_in(item.whole->spans_ranks ? 2 : 6))
    how.owners = {some_rank(), some_rank()};
  const bool scatters = !how.owners.empty() && one_in(3);
  item.whole->is_split = true;
  item.whole->spans_ranks |= !how.owners.empty();
  // A second call asks for a split that some ranks may have dropped.
  if (one_in(4)) {
    const auto earlier = item.handle.split(how);
    if (!earlier.empty()) drop_later_on_some_rank(item.part(earlier.front(), how, -1));
  }
  ++splits_;
  for (const auto& part : scatters ? runtime_.scatter(item.handle, how) : item.handle.split(how))
    items_.push_back(item.part(part, how, splits_));
}

/// More splits than the runtime keeps, some of which are left with the only copy of some entries.
void Calls::split_repeatedly(const Item& item) {
  for (auto count = below(7); count-- > 0;) {
    split(item);
    if (const Item part = items_.back(); part.split == splits_) one_in(5) ? discard(part) : fill(part);
    if (!one_in(3)) drop_split(splits_);
  }
}

void Calls::drop_split(int number) {
  if (number == 0) return;
  if (const auto part = std::ranges::find(items_, number, &Item::split); part != items_.end())
    drop_later_on_some_rank(*part);
  std::erase_if(items_, [&](const Item& item) { return item.split == number; });
}

/// Drops a handle and its parts while their tasks may be pending.
void Calls::drop_whole(const std::shared_ptr<Whole>& whole) {
  const auto belongs = [&](const Item& item) { return item.whole == whole; };
  note_use(*std::ranges::find_if(items_, belongs));
  drop_later_on_some_rank(*std::ranges::find_if(items_, belongs));
  if (whole->is_borrowed) std::erase_if(lingering_, belongs);
  std::erase_if(items_, belongs);
  if (features_.is_nested) return dropped_.push_back(whole);
  EXPECT_TRUE(whole->lent_memory_is_right()) << "borrowed memory is stale after its drop";
}

void Calls::drop_later_on_some_rank(const Item& item) {
  if (one_in(2) && some_rank() == runtime_.rank()) lingering_.push_back(item);
}

void Calls::check_lent_memory() {
  for (const Item& item : items_) {
    if (item.split == 0) dropped_.push_back(item.whole);
  }
  for (const auto& whole : std::exchange(dropped_, {}))
    EXPECT_TRUE(whole->lent_memory_is_right()) << "borrowed memory is stale after a wait";
}

}  // namespace orrery::testing::random

#include "derived/composer.hpp"

#include <orrery/error.hpp>

namespace orrery::core {
namespace {

void before_use(const Family::Cause& cause, Access access) {
  Member* member = access.datum->member;
  if (member == nullptr) return;
  includes(access.mode, Mode::read) ? member->family->update(cause, *member)
                                    : member->family->end_reductions(cause);
}

void after_use(const Family::Cause& cause, std::span<const Access> accesses) {
  const auto written = [](const Access& access) {
    return includes(access.mode, Mode::write) ? access.datum->member.load() : nullptr;
  };
  for (const Access& access : accesses) {
    if (Member* member = written(access)) member->family->note_write(*member);
  }
  for (const Access& access : accesses) {
    if (const Member* member = written(access)) Family::free_obsolete(cause, *member);
  }
}

}  // namespace

void Composer::set_router(Router* router) {
  const std::scoped_lock lock{mutex_};
  router_ = router;
}

Member& Composer::member_of(Datum& datum) {
  if (Member* member = datum.member) return *member;
  const std::uint64_t number = ++families_made_;
  return families_.try_emplace(number, datum, number).first->second.root();
}

void Composer::submit(const detail::Task& task) {
  const std::scoped_lock lock{mutex_};
  const Family::Cause cause{*router_, task.site, task.options.priority};
  std::vector<Access> accesses{task.accesses.begin(), task.accesses.end()};
  detail::Task plain = task;
  plain.accesses = accesses;

  for (const Access& access : accesses) {
    if (access.mode < Mode::scratch) before_use(cause, access);
  }

#include "data/failures.hpp"

#include <algorithm>
#include <utility>

#include "data/box_task.hpp"

namespace orrery::core {
namespace {

/// StarPU's handles often have neither a name nor a source line.
std::string describe(const Node& node, const Operand& operand) {
  const DataName& name = operand.datum->name;
  if (name.collection != 0 || name.label != nullptr || name.made_at.line() != 0) return name.text();
  return "the handle that is its operand " + std::to_string(&operand - node.operands.begin());
}

}  // namespace

FailurePtr Failures::make(const Node& node, std::string cause, std::int64_t code) const {
  return std::make_shared<const Failure>(Failure{.codelet = node.name,
                                                 .file = node.site.file_name(),
                                                 .line = static_cast<int>(node.site.line()),
                                                 .rank = rank_,
                                                 .cause = std::move(cause),
                                                 .code = code});
}

FailurePtr Failures::make(const Node& node, const std::exception_ptr& exception) const {
  try {
    std::rethrow_exception(exception);
  } catch (const KernelError& error) {
    return make(node, error.what(), error.code());
  } catch (const std::exception& error) {
    return make(node, error.what());
  } catch (...) {
    return make(node, "an exception that is not a std::exception");
  }
}

FailurePtr Failures::check_inputs(const Node& node) const {
  if (node.role == detail::Role::copy) return check_copies(node);
  for (const Operand& operand : node.operands) {
    if (!operand.reads() || operand.discards()) continue;
    if (operand.datum->poison) return operand.datum->poison;
    if (!operand.datum->written && !includes(operand.mode, Mode::peek) &&
        !operand.datum->layout->starts_written())
      return make(node, "it reads data that was never written: " + describe(node, operand));
  }
  return check_copies(node);
}

FailurePtr Failures::breakdown_for(const Node& node) const {
  const auto needs_contents = [](const Operand& operand) { return operand.reads() && !operand.discards(); };
  return std::ranges::any_of(node.operands, needs_contents) ? breakdown() : nullptr;
}

void Failures::settle(const Node& node, const FailurePtr& failure) {
  if (node.role == detail::Role::hint) return;
  if (node.role == detail::Role::copy && !failure) {
    if (is_box_task(node)) record_flaws(node);
    return;
  }
  bool inherited = failure && failure->rank != rank_;
  for (const Operand& operand : node.operands) {
    Datum& datum = *operand.datum;
    if (failure && datum.poison == failure) inherited = true;
    if (!operand.writes()) continue;
    if (datum.poison || !datum.written) datum.flaws.clear();
    // Other cores read this cache line, so it is written only when it changes.
    if (datum.poison != failure) datum.poison = failure;
    if (datum.written == operand.discards()) datum.written = !operand.discards();
  }
  if (!failure) return;
  const auto is_foreign = [](const Operand& operand) { return operand.datum->is_foreign; };
  if (observer_) observer_(*failure, node.has_hooks || std::ranges::any_of(node.operands, is_foreign));

  const std::scoped_lock lock{mutex_};
  if (!earliest_.failure ||
      std::pair{inherited, node.serial} < std::pair{earliest_.inherited, earliest_serial_}) {
    earliest_ = {failure, inherited};
    earliest_serial_ = node.serial;
  }
}

void Failures::break_down(const char* activity, const Datum& datum, const std::exception_ptr& cause) {
  Node culprit;
  culprit.name = activity;
  culprit.site = datum.name.made_at;
  const FailurePtr failure = make(culprit, cause);
  if (observer_) observer_(*failure, true);
  const std::scoped_lock lock{mutex_};
  if (!breakdown_) breakdown_ = failure;
  has_broken_down_ = true;
}

FailurePtr Failures::breakdown() const {
  const std::scoped_lock lock{mutex_};
  return breakdown_;
}

Failures::Report Failures::take() {
  const std::scoped_lock lock{mutex_};
  const Report report = std::exchange(earliest_, {});
  return report.failure ? report : Report{breakdown_};
}

}  // namespace orrery::core

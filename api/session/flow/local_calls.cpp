#include "flow/local_calls.hpp"

#include <algorithm>
#include <limits>

#include "engine/handles.hpp"

namespace orrery::api {
namespace {

class RunWork final : public core::Action {
 public:
  struct Arguments {
    Work* work;  ///< The node owns it. May be null.
    bool sets_written;
  };

 private:
  bool on_host(core::Node& node, core::FailurePtr& failure) override {
    const auto [owned, sets_written] = node.arguments_as<Arguments>();
    const std::unique_ptr<Work> work{owned};
    if (sets_written && !failure) node.role = detail::Role::hint;
    if (work && !failure) (*work)(node.operands);
    return true;
  }
};

constinit RunWork run_work;

Ticket add_work(core::Submission& submission, const HostWork& outline, Work work) {
  return submission.add_with(
      {.action = &run_work,
       .name = outline.name,
       .site = outline.site,
       .accesses = outline.accesses,
       .after = outline.after},
      RunWork::Arguments{work ? new Work{std::move(work)} : nullptr, outline.sets_written});
}

/// A task that only brings its operand to an accelerator.
Ticket add_visit(core::Engine& engine, core::Submission& submission, const Access& access,
                 core::DeviceId device, detail::Role role, std::function<void(detail::Binding)> on_device,
                 bool pins = false) {
  auto arrive = [&engine, device, pins, on_device = std::move(on_device)](const detail::Binding* operands) {
    on_device(operands[0]);
    if (pins) engine.memories().devices[device].pin(*operands[0].layout->datum());
  };
  detail::Task task = housekeeping("fetch", arrive, {&access, 1}, {});
  const std::size_t cpus = engine.cost_model().cpus();
  task.role = role;
  task.options.worker = static_cast<int>(cpus + device);
  return submission.add(task, core::place_of(static_cast<core::WorkerId>(cpus + device), cpus));
}

}  // namespace

std::shared_ptr<HostAcquire> acquire(TaskFlow& flow, Acquire request) {
  std::shared_ptr<HostAcquire> hold;
  flow.commit_alone({&request.access, 1}, request.site, [&](core::Submission& submission) {
    using enum detail::Role;
    Access access = request.access;
    Ticket last;
    if (request.device) {
      access.order = detail::Ordering::after_all;
      last = add_visit(flow.engine(), submission, access, *request.device, housekeeping, request.on_device,
                       true);
    }
    access.mode = request.turn.value_or(access.mode);
    const HostAcquire::Claim claim{access, request.site, {&last, 1}, request.call};
    if (!request.on_granted) hold = HostAcquire::enter(submission, claim);
    last = hold ? hold->node() : HostAcquire::request(submission, claim, std::move(request.on_granted));
    if (!request.on_read_granted) return last;

    // While this writer is to come, the replica is not written back.
    if (request.device) {
      last = add_visit(flow.engine(), submission, {access.datum, Mode::read_write, access.order},
                       *request.device, housekeeping, request.on_device);
    }
    access.mode = Mode::watch;
    return HostAcquire::request(submission, {access, request.site, {&last, 1}, request.call},
                                std::move(request.on_read_granted));
  });
  return hold;
}

bool is_free(TaskFlow& flow, const Datum& datum, bool for_writing) {
  const core::Submission lock{flow.engine()};
  const auto is_in_the_way = [&](core::NodeRef user) {
    if (!user.unfinished()) return false;
    return for_writing || std::ranges::any_of(user.node->operands, [&](const core::Operand& operand) {
             return operand.datum == &datum && operand.excludes_others();
           });
  };
  return !datum.order.writer.unfinished() && std::ranges::none_of(datum.order.readers, is_in_the_way) &&
         std::ranges::none_of(datum.order.unordered, is_in_the_way);
}

void prefetch(TaskFlow& flow, Datum& datum, std::optional<int> worker, std::source_location site) {
  auto nothing = [](const detail::Binding*) {};
  const std::array access{Access{&datum, Mode::read}};
  detail::Task task = housekeeping("prefetch", nothing, access, site);
  task.role = detail::Role::hint;
  task.kinds = worker ? std::numeric_limits<detail::Kinds>::max() : 0;
  task.options.worker = worker;
  task.is_local = true;
  flow.submit(task, false);
}

Ticket visit(TaskFlow& flow, Access access, core::DeviceId device,
             std::function<void(detail::Binding)> on_device) {
  return flow.commit_alone({&access, 1}, {}, [&](core::Submission& submission) {
    return add_visit(flow.engine(), submission, access, device, detail::Role::hint, std::move(on_device));
  });
}

void set_aside(TaskFlow& flow, Datum& datum, std::source_location site) {
  flow.commit_alone(std::array{Access{&datum, Mode::read}}, site, [&](core::Submission& submission) {
    return core::add_set_aside(submission, datum, site);
  });
}

Ticket run_on_host(TaskFlow& flow, const HostWork& outline, Work work) {
  return flow.commit_alone(outline.accesses, outline.site, [&](core::Submission& submission) {
    return add_work(submission, outline, std::move(work));
  });
}

Ticket post(TaskFlow& flow, mpi::PointToPoint& messages, const mpi::PointToPoint::Message& message, Work work,
            std::vector<Ticket> after) {
  return flow.commit_alone({&message.access, 1}, {}, [&](core::Submission& submission) {
    if (!work) return messages.add(submission, message);
    // This empty node ends only with the submission, so the message cannot end before the work follows it.
    after.push_back(messages.add(submission, message, add_work(submission, {message.name}, nullptr)));
    return add_work(submission, {.name = message.name, .after = after}, std::move(work));
  });
}

bool has_finished(TaskFlow& flow, Ticket ticket) {
  const core::Submission lock{flow.engine()};
  return !ticket.unfinished();
}

Ticket last_writer(TaskFlow& flow, const Datum& datum) {
  const core::Submission lock{flow.engine()};
  return datum.order.writer;
}

}  // namespace orrery::api

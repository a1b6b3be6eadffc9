// The two halves of the transfer protocol, and the distributor, each alone: with no engine, thread or
// network.

#include <gmock/gmock.h>

#include <deque>
#include <numeric>

#include <orrery/dense.hpp>

#include "ownership/distributor.hpp"
#include "transfer/inbox.hpp"
#include "transfer/outbox.hpp"

namespace orrery::mpi {
namespace {

using core::Mode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr Rank me{0};
constexpr Rank peer{1};

/// It only keeps what it is given.
struct RecordingTransport final : Transport {
  struct Payload {
    int channel;
    std::span<std::byte> bytes;
    OnDone done;
  };

  Position position() const override { return {me, 2, 0}; }
  bool reaches(DeviceKind /*kind*/) const override { return false; }
  void start_message(Rank /*to*/, Bytes message) override { messages.push_back(std::move(message)); }
  void send(Rank /*to*/, int channel, std::span<const std::byte> bytes, OnDone done) override {
    payloads.push_back({channel, {const_cast<std::byte*>(bytes.data()), bytes.size()}, done});
  }
  void receive(Rank /*from*/, int channel, std::span<std::byte> bytes, OnDone done) override {
    payloads.push_back({channel, bytes, done});
  }
  bool poll(const OnMessage& /*on_message*/) override { return false; }
  bool is_quiet() const override { return true; }
  double time_exchange(std::span<const std::byte> /*out*/, std::span<std::byte> /*in*/,
                       bool /*on_device*/) override {
    return 0;
  }
  void end_job(std::string_view /*reason*/) override {}

  Reader message(std::size_t number, MessageKind kind) const {
    Reader reader{messages.at(number)};
    EXPECT_EQ(reader.get<MessageKind>(), kind);
    return reader;
  }

  std::deque<Bytes> messages;
  std::deque<Payload> payloads;
};

struct ManualClock final : core::Clock {
  double now() const override { return time; }
  void set_alarm(double /*when*/) override {}
  double time = 0;
};

/// A send or a receive node, with its data on the host.
struct End {
  End(Mode mode, std::size_t size, HandleId id, int priority) : bytes(size) {
    datum.set_layout(
        std::make_unique<detail::LayoutOf<Vector<char>>>(Vector<char>::Shape{std::ssize(bytes)}));
    datum.bytes = size;
    datum.host = bytes.data();
    datum.written = mode == Mode::read;
    node.priority = priority;
    node.operands.reset(1);
    node.operands[0] = {&datum, mode};
    node.argument_storage.reset(sizeof(MessageTransfer));
    new (node.arguments()) MessageTransfer{{{id, 0, peer}, 7}};
  }

  Bytes bytes;
  core::Datum datum;
  core::Node node;
};

struct Half : ::testing::Test {
  Half() {
    state.local = {
        .stage = [this](core::Node& node) { staged.push_back(&node); },
        .complete = [this](core::Node&,
                           const auto& failure) { endings.push_back(failure ? failure->cause : "ok"); },
        .prefetch = [](core::Datum&) {},
        .record_time = [](bool, std::size_t, double) {},
        .failures = &failures};
    state.credits.set_allowance(1000);
  }

  End& make(Mode mode, std::size_t size, std::uint64_t collection = 1, int priority = 0) {
    return ends.emplace_back(mode, size, HandleId{collection, std::ssize(ends)}, priority);
  }
  void finish_staging(auto& half) {
    for (core::Node* node : std::exchange(staged, {})) half.on_staged(*node, nullptr);
  }

  RecordingTransport transport;
  ManualClock clock;
  core::Failures failures{me};
  TransferState state{transport, clock};
  BroadcastTree tree{transport};
  std::deque<End> ends;
  std::vector<core::Node*> staged;
  std::vector<std::string> endings;
};

struct OutboxAlone : Half {
  Rts start(End& send) {
    outbox.on_ready(send.node);
    finish_staging(outbox);
    return {peer, transport.message(transport.messages.size() - 1, MessageKind::rts)};
  }
  Outbox outbox{state, tree};
};

TEST_F(OutboxAlone, SmallDataRidesInTheRtsUntilTheCreditIsSpent) {
  const Rts first = start(make(Mode::read, 500));
  EXPECT_EQ(first.header.form, Form::eager);
  EXPECT_THAT(first.attachment, SizeIs(500));
  EXPECT_THAT(endings, ElementsAre("ok"));

  const Rts second = start(make(Mode::read, 500));
  EXPECT_EQ(second.header.form, Form::rendezvous);
  outbox.on_cts(peer, {second.header.key, Credits::cost(Form::eager, 500), no_channel});
  EXPECT_EQ(start(make(Mode::read, 500)).header.form, Form::eager);
}

TEST_F(OutboxAlone, LargeDataWaitsForItsCtsAndStaysUntilItIsSent) {
  End& send = make(Mode::read, 10'000);
  const Rts rts = start(send);
  EXPECT_THAT(transport.payloads, IsEmpty());
  outbox.on_cts(peer, {rts.header.key, 0, 5});
  finish_staging(outbox);
  ASSERT_THAT(transport.payloads, SizeIs(1));
  EXPECT_EQ(transport.payloads[0].channel, 5);
  EXPECT_EQ(transport.payloads[0].bytes.data(), send.bytes.data());
  EXPECT_THAT(endings, IsEmpty());
  transport.payloads[0].done();
  EXPECT_THAT(endings, ElementsAre("ok"));
}

TEST_F(OutboxAlone, PoisonTravelsInPlaceOfTheData) {
  End& send = make(Mode::read, 10'000);
  send.datum.poison = failures.make(send.node, "it broke");
  const Rts rts = start(send);
  EXPECT_EQ(rts.header.form, Form::poison);
  EXPECT_EQ(Reader{rts.attachment}.get_failure().cause, "it broke");
}

TEST_F(OutboxAlone, AMessageWhoseCtsIsLateIsBuffered) {
  End& send = make(Mode::read, 10'000, HandleId::tagged | HandleId::message);
  const Rts rts = start(send);
  outbox.detach_late_messages();
  EXPECT_THAT(staged, IsEmpty());
  clock.time = 1;
  outbox.detach_late_messages();
  finish_staging(outbox);
  EXPECT_THAT(endings, ElementsAre("ok"));

  send.bytes[0] = std::byte{1};
  outbox.on_cts(peer, {rts.header.key, 0, 0});
  EXPECT_EQ(transport.payloads.at(0).bytes[0], std::byte{0});
  transport.payloads[0].done();
  EXPECT_FALSE(outbox.has_detached());
}

TEST_F(OutboxAlone, AMessageThatArrivesBeforeTheTranslatorIsSetWaitsForIt) {
  constexpr std::uint64_t space = HandleId::tagged | HandleId::message;
  End same_number{Mode::write, 8, {space | 2, 0}, 0};
  End same_communicator{Mode::write, 8, {space | 3, 0}, 0};
  Matcher matcher;
  EXPECT_TRUE(matcher.on_rts(start(make(Mode::read, 8, space | 2))).empty());
  matcher.set_translator([](Rank, std::uint64_t) { return 3; });
  EXPECT_TRUE(matcher.retry_unknown_spaces().empty());
  EXPECT_FALSE(matcher.on_receive(same_number.node));
  EXPECT_TRUE(matcher.on_receive(same_communicator.node));
}

TEST_F(OutboxAlone, OnlyTheFirstRtsOfACallHasItsName) {
  End& first = make(Mode::read, 8);
  End& second = make(Mode::read, 8);
  first.node.name = second.node.name = "my_task";
  const Rts named = start(first);
  const Rts unnamed = start(second);
  EXPECT_EQ(named.origin_text, "'my_task'");
  EXPECT_EQ(unnamed.origin_text, "");
  EXPECT_EQ(unnamed.header.origin, named.header.origin);
}

struct InboxAlone : Half {
  void offer(const End& receive, Form form, std::size_t bytes, std::uint64_t signature = 7) {
    Writer message;
    message.put(
        RtsHeader{key_of(receive.node), bytes, signature, 0, 0, form, 1, form == Form::rendezvous, 0});
    message.put_list(std::string{"'their_task'"}).put_list(std::string{});
    if (form == Form::eager) message.append(Bytes(bytes, std::byte{9}));
    inbox.on_rts({peer, Reader{message.take()}});
  }
  Inbox inbox{state, tree};
};

TEST_F(InboxAlone, TheRtsAndTheNodeMeetInEitherOrder) {
  End& early = make(Mode::write, 2);
  End& late = make(Mode::write, 2);
  inbox.on_ready(early.node);
  offer(early, Form::eager, 2);
  offer(late, Form::eager, 2);
  EXPECT_THAT(inbox.unclaimed_rts(), HasSubstr("their_task"));
  inbox.on_ready(late.node);
  finish_staging(inbox);
  EXPECT_THAT(endings, ElementsAre("ok", "ok"));
  EXPECT_THAT(late.bytes, ElementsAre(std::byte{9}, std::byte{9}));
  EXPECT_THAT(transport.messages, IsEmpty());
}

TEST_F(InboxAlone, ChannelsGoToTheMostUrgentFirst) {
  for (int priority = 0; priority <= Transport::channels; ++priority) {
    End& receive = make(Mode::write, 10'000, 1, priority);
    inbox.on_ready(receive.node);
    offer(receive, Form::rendezvous, 10'000);
  }
  inbox.clear_to_send();
  finish_staging(inbox);
  ASSERT_THAT(transport.messages, SizeIs(Transport::channels));
  EXPECT_EQ(transport.message(0, MessageKind::cts).get<Cts>().key, key_of(ends.back().node));

  transport.payloads[0].done();
  EXPECT_THAT(endings, ElementsAre("ok"));
  inbox.clear_to_send();
  finish_staging(inbox);
  EXPECT_EQ(transport.message(Transport::channels, MessageKind::cts).get<Cts>().key,
            key_of(ends.front().node));
}

TEST_F(InboxAlone, AnotherSizeOrTaskFailsTheNodeAndReleasesTheSender) {
  for (const auto& [bytes, signature] : {std::pair{9999, 7}, std::pair{10'000, 8}}) {
    End& receive = make(Mode::write, 10'000);
    inbox.on_ready(receive.node);
    offer(receive, Form::rendezvous, bytes, signature);
  }
  EXPECT_THAT(endings, ElementsAre(HasSubstr("9999 bytes there"), HasSubstr("a different task")));
  EXPECT_EQ(transport.message(1, MessageKind::cts).get<Cts>().channel, no_channel);
}

/// One rank's steps, in words, for a task that runs on `runner` and uses data of rank 0's.
struct RankAlone {
  explicit RankAlone(int rank) : distributor{Rank{rank}, 3, {1 << 20, true}} {
    datum.has_owner = true;
    datum.extension =
        std::make_unique<DirectoryEntry>(HandleId{1, 0}, Rank{rank}, me, 1 << 16, distributor.bounds());
  }

  std::string submit(Mode mode, int runner) {
    const core::Access access{&datum, mode};
    const detail::Task task{.name = "task", .accesses = {&access, 1}, .options = {.rank = runner}};
    Steps steps;
    distributor.submit(steps, {&task});
    std::string words;
    for (const auto& step : steps) {
      if (const auto* transfer = std::get_if<TransferStep>(&step)) {
        words += (transfer->access.mode == Mode::read ? "to" : "from") +
                 std::to_string(transfer->transfer.key.peer) + ' ';
      } else if (const auto* discard = std::get_if<DiscardStep>(&step)) {
        words += discard->allowance ? "" : "discard ";
      } else {
        words += "run ";
      }
    }
    return words;
  }

  Distributor distributor;
  core::Datum datum;
};

TEST(DistributorAlone, AVersionTravelsOnceAndAWriteDropsItsCopies) {
  std::array<RankAlone, 3> ranks{RankAlone{0}, RankAlone{1}, RankAlone{2}};
  const auto on_all = [&](Mode mode, int runner) {
    return std::array{ranks[0].submit(mode, runner), ranks[1].submit(mode, runner),
                      ranks[2].submit(mode, runner)};
  };
  EXPECT_THAT(on_all(Mode::read, 1), ElementsAre("to1 ", "from0 run ", ""));
  EXPECT_THAT(on_all(Mode::read, 1), ElementsAre("", "run ", ""));
  EXPECT_THAT(on_all(Mode::read_write, 2), ElementsAre("to2 from2 ", "discard ", "from0 run to0 "));
  EXPECT_THAT(on_all(Mode::read, 2), ElementsAre("", "", "run "));
  EXPECT_THAT(on_all(Mode::write, 0), ElementsAre("run ", "", "discard "));
  EXPECT_EQ(ranks[0].distributor.period().calls.digest(), ranks[2].distributor.period().calls.digest());
}

}  // namespace
}  // namespace orrery::mpi

#pragma once

#include <cstdint>
#include <vector>

#include "transfer/transfer.hpp"
#include "transport/wire.hpp"

namespace orrery::mpi {

/// With its header, this stays within the smallest eager limit between ranks (4 KiB, in shared memory).
inline constexpr std::size_t eager_limit = 3840;
/// As a CTS's channel: no payload is to come.
inline constexpr int no_channel = -1;
/// Likewise, since the receiver has taken the lease that was offered.
inline constexpr int lease_taken = -2;

enum class Form : std::uint8_t {
  eager,
  rendezvous,
  /// The attachment is a lease on a shared block. A receiver that cannot map it answers as to a rendezvous.
  lease,
  poison,
  unwritten,
};

/// It is followed by any text of its origin, the shape of data whose size may vary, any flaws, and any
/// attachment.
struct RtsHeader {
  TransferKey key;
  std::uint64_t bytes;
  std::uint64_t signature;
  std::uint64_t consumed;  ///< See `Credits`.
  std::uint32_t origin;    ///< See `Origins`.
  Form form;
  std::uint8_t has_origin_text;
  std::uint8_t awaits_cts;
  std::uint8_t has_flaws;
};

struct Cts {
  TransferKey key;
  std::uint64_t consumed;
  std::int32_t channel;
  /// The receiver takes the payload from any rank, and will pass it on as its route says.
  std::int32_t relays;
};

/// Bounds what a rank that runs ahead can pile up on a slow one. An RTS that needs no CTS costs credit,
/// which comes back with the next message the other way. Without credit, an RTS awaits its CTS, so the
/// sender's window holds it back. That needs no message of its own, and so no polling while idle.
class Credits {
 public:
  static std::uint64_t cost(Form form, std::size_t bytes) {
    return 256 + (form == Form::eager || form == Form::lease ? bytes : 0);
  }

  void set_allowance(std::uint64_t bytes) { allowance_ = bytes; }

  bool spend(Rank peer, std::uint64_t cost) {
    Account& account = account_of(peer);
    if (account.spent - account.returned + cost > allowance_) return false;
    account.spent += cost;
    return true;
  }
  void on_return(Rank peer, std::uint64_t consumed) {
    std::uint64_t& returned = account_of(peer).returned;
    returned = std::max(returned, consumed);
  }

  void consume(Rank peer, std::uint64_t cost) { account_of(peer).consumed += cost; }
  std::uint64_t consumed(Rank peer) { return account_of(peer).consumed; }

 private:
  /// Each figure is a total, so the order of messages does not matter.
  struct Account {
    std::uint64_t spent = 0;
    std::uint64_t returned = 0;
    std::uint64_t consumed = 0;
  };

  Account& account_of(Rank peer) {
    if (peer >= std::ssize(accounts_)) accounts_.resize(peer + 1);
    return accounts_[peer];
  }

  std::uint64_t allowance_ = 0;
  std::vector<Account> accounts_;
};

}  // namespace orrery::mpi

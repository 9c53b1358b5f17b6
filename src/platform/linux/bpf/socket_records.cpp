#include "platform/linux/bpf/socket_records.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "platform/linux/bpf/bpf_record.h"
#include "platform/linux/bpf/loading.h"

namespace rsvp {
namespace {

static_assert(offsetof(BpfSocketRecord, kind) == offsetof(BpfHeader, kind));

// A key can pass to another server, so all are described anew this often.
constexpr Duration kServerNameLife = std::chrono::seconds(1);
constexpr std::size_t kMostServerNames = 16'384;

// Arrivals come first, so that no read lacks one, and writes before reads, so that no request lacks its
// reply.
constexpr std::array kSocketTracepoints{"on_data_ready", "on_tcp_state", "on_send", "on_receive"};
constexpr std::array kSocketFunctions{"in_sock_def_readable",    "on_tcp_state",     "in_inet_sendmsg",
                                      "in_inet6_sendmsg",        "in_inet_sendpage", "in_unix_stream_sendmsg",
                                      "in_unix_stream_sendpage", "in_inet_recvmsg",  "in_inet6_recvmsg",
                                      "in_unix_stream_recvmsg"};

std::string address_text(int family, const void* bytes) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(family, bytes, text.data(), text.size());
  return text.data();
}

}  // namespace

std::string text_of(const BpfObjectName& name) {
  const std::string_view bytes(reinterpret_cast<const char*>(name.bytes),
                               std::min<std::size_t>(name.length, BpfNameBytes));
  switch (name.kind) {
    case BpfFile:
      return std::string(bytes);
    case BpfUnixPath:
      if (!bytes.starts_with('\0')) return std::string(bytes.substr(0, bytes.find('\0')));
      return '@' + std::string(bytes.substr(1, bytes.find_last_not_of('\0')));
    case BpfOwnPort:
      return fmt::format("port {}", name.port);
    case BpfIpv4Peer:
      return fmt::format("{}:{}", address_text(AF_INET, name.bytes), name.port);
    case BpfIpv6Peer:
      return fmt::format("[{}]:{}", address_text(AF_INET6, name.bytes), name.port);
    default:
      return {};
  }
}

// The tracepoints came with Linux 6.3, but miss sendfile before 6.5. Before "bpf: Fix fexit trampoline", a
// thread that slept in a function while its program was removed could crash the kernel.
std::span<const char* const> socket_programs() {
  const KernelNumber kernel = own_kernel_number();
  if (kernel >= KernelNumber{6, 5, 0}) return kSocketTracepoints;
  const bool is_fixed = kernel >= KernelNumber{5, 12, 0} ||
                        (kernel >= KernelNumber{5, 10, 28} && kernel < KernelNumber{5, 11, 0});
  return is_fixed ? std::span<const char* const>(kSocketFunctions) : std::span<const char* const>();
}

std::vector<const char*> all_socket_programs() {
  std::vector<const char*> all(kSocketTracepoints.begin(), kSocketTracepoints.end());
  all.insert(all.end(), kSocketFunctions.begin(), kSocketFunctions.end());
  return all;
}

bool SocketRecords::take(std::span<const std::byte> record) {
  const BpfHeader& header = header_of(record);
  if (header.kind < BpfSocketRead) return false;
  if (header.kind == BpfServerSeen) {
    const auto& server = *reinterpret_cast<const BpfServerRecord*>(&header);
    servers_[static_cast<std::uint32_t>(server.key)] = text_of(server.name);
  } else {
    held_.push_back(*reinterpret_cast<const BpfSocketRecord*>(&header));
  }
  return true;
}

void SocketRecords::note_loss(Timestamp from, Timestamp until) {
  lost_from_ = lost_from_.value_or(from);
  lost_until_ = until;
}

void SocketRecords::drain(Timestamp until, std::vector<SocketRecord>& into) {
  if (until - described_at_ > kServerNameLife) {
    described_at_ = until;
    if (servers_.size() > kMostServerNames) servers_.clear();
    std::ranges::fill(globals_.described_servers, 0);
  }
  if (!std::ranges::is_sorted(held_, {}, &BpfSocketRecord::time))
    std::ranges::stable_sort(held_, {}, &BpfSocketRecord::time);

  using enum SocketUse::Kind;
  constexpr std::array kKinds{Read, Wrote, ReadEnd, Connected, WroteAlertSized};  // in the order of BpfKind
  auto server = servers_.end();
  auto raw = held_.begin();
  for (; raw != held_.end() && by_own_clock(raw->time) <= until; ++raw) {
    const Timestamp time = by_own_clock(raw->time);
    if (lost_from_ && time >= *lost_from_) {
      if (into.empty() || into.back().use.kind != Lost) into.push_back({{time}});
      if (time <= lost_until_) continue;
      lost_from_.reset();
    }
    if (server == servers_.end() || server->first != raw->server) server = servers_.find(raw->server);
    const Duration queued(raw->time - std::min(raw->time, raw->arrived));
    into.push_back({{.time = time,
                     .kind = kKinds.at(raw->kind - BpfSocketRead),
                     .is_accepted = raw->server % 2 == 1,
                     .socket = {raw->socket},
                     .connection = {raw->connection},
                     .queued = raw->arrived != 0 ? std::optional(queued) : std::nullopt,
                     .bytes = raw->bytes},
                    {raw->pid},
                    {raw->tid},
                    server != servers_.end() ? server->second : std::string_view()});
  }
  held_.erase(held_.begin(), raw);
}

}  // namespace rsvp

#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "platform/linux/bpf/program/shared.h"
#include "platform/sources/socket_record.h"

namespace rsvp {

// "port 6379", "127.0.0.1:5432", "[::1]:80", a path, or "@name" for an abstract Unix socket. It may be empty.
std::string text_of(const BpfObjectName& name);

// The programs that watch sockets on this kernel, in the order in which to attach them. Empty if it is too
// old.
std::span<const char* const> socket_programs();
std::vector<const char*> all_socket_programs();

// Takes the records about sockets from the rings of all CPUs, and gives them out in order of time.
class SocketRecords {
 public:
  explicit SocketRecords(BpfGlobals& globals) : globals_(globals) {}

  // False if it is about something else.
  bool take(std::span<const std::byte> record);
  // Any record between these times may be missing.
  void note_loss(Timestamp from, Timestamp until);
  void drain(Timestamp until, std::vector<SocketRecord>& into);

 private:
  BpfGlobals& globals_;
  std::vector<BpfSocketRecord> held_;
  std::unordered_map<std::uint32_t, std::string> servers_;
  Timestamp described_at_;
  std::optional<Timestamp> lost_from_;
  Timestamp lost_until_;
};

}  // namespace rsvp

#include "platform/macos/process/refusal.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdint>

#include "base/text.h"

// libSystem exports these, but the SDK has no header for them.
extern "C" int csops(pid_t pid, unsigned operation, void* answer, std::size_t size);
extern "C" int csr_check(std::uint32_t permissions);

namespace rsvp::macos {
namespace {

// From xnu's sys/codesign.h, kern/cs_blobs.h and sys/csr.h.
constexpr unsigned kAskForSigningFlags = 0;
constexpr unsigned kAskForEntitlements = 7;
constexpr std::uint32_t kAllowsDebuggers = 0x4;
constexpr std::uint32_t kRestricted = 0x800;
constexpr std::uint32_t kHardenedRuntime = 0x10000;
constexpr std::uint32_t kPlatformBinary = 0x4000000;
constexpr std::uint32_t kSipAllowsTaskForPid = 0x4;

constexpr std::string_view kDebuggerEntitlement = "com.apple.security.cs.debugger";
constexpr std::string_view kDebuggeeCure = "sign it with the entitlement com.apple.security.get-task-allow";

enum class Barrier : std::uint8_t { None, Sip, Hardened, OtherUser, NoDebugger };

bool is_signed_as_debugger() {
  std::string entitlements(16 << 10, '\0');
  return csops(getpid(), kAskForEntitlements, entitlements.data(), entitlements.size()) == 0 &&
         entitlements.find(kDebuggerEntitlement) != std::string::npos;
}

// Those that sudo does not lift come first.
Barrier barrier_to(Pid pid, const ProcessFacts& facts) {
  std::uint32_t flags = 0;
  csops(pid.value, kAskForSigningFlags, &flags, sizeof flags);
  if (csr_check(kSipAllowsTaskForPid) != 0 && (flags & kAllowsDebuggers) == 0) {
    if ((flags & (kPlatformBinary | kRestricted)) != 0) return Barrier::Sip;
    if ((flags & kHardenedRuntime) != 0) return Barrier::Hardened;
  }
  if (geteuid() != 0 && facts.user != geteuid()) return Barrier::OtherUser;
  return own_lack_of_rights() ? Barrier::NoDebugger : Barrier::None;
}

std::string cause_and_cure(Barrier barrier) {
  switch (barrier) {
    case Barrier::Sip:
      return "System Integrity Protection keeps even root out of Apple's programs: profile a build of your "
             "own";
    case Barrier::Hardened:
      return fmt::format("its hardened runtime keeps even root out: {}", kDebuggeeCure);
    case Barrier::OtherUser:
      return "it belongs to another user: run rsvp with sudo";
    case Barrier::NoDebugger:
      return *own_lack_of_rights();
    case Barrier::None:
      break;
  }
  if (geteuid() == 0) return "macOS refused task_for_pid even to root: search for that name in Console";
  return fmt::format("it does not allow debuggers, or their use was declined: run rsvp with sudo, or {}",
                     kDebuggeeCure);
}

}  // namespace

std::string explain_refusal(Pid pid, const ProcessFacts& facts) {
  return fmt::format("PID {} ({}) is closed to rsvp, as {}", pid.value, printable(facts.name),
                     cause_and_cure(barrier_to(pid, facts)));
}

std::string obstacle_to(Pid pid, const ProcessFacts& facts) {
  switch (barrier_to(pid, facts)) {
    case Barrier::Sip:
      return "protected by SIP";
    case Barrier::Hardened:
      return "hardened runtime";
    case Barrier::OtherUser:
      return "not yours: needs sudo";
    case Barrier::NoDebugger:
      return "needs sudo";
    case Barrier::None:
      break;
  }
  return {};
}

std::optional<std::string> own_lack_of_rights() {
  if (geteuid() == 0 || is_signed_as_debugger()) return std::nullopt;
  return fmt::format(
      "macOS lets only root and debuggers into a process: run rsvp with sudo, or sign it with the "
      "entitlement {}",
      kDebuggerEntitlement);
}

}  // namespace rsvp::macos

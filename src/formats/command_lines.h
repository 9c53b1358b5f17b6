#pragma once

#include <cstdint>

namespace rsvp {

// Command lines can hold secrets. Every file is written from a Report or by a RecordingWriter, and both leave
// them out unless they are told otherwise, so no format has to.
enum class CommandLines : std::uint8_t { LeaveOut, Include };

}  // namespace rsvp

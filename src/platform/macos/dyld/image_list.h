#pragma once

#include <map>
#include <optional>

#include "platform/macos/dyld/load_commands.h"
#include "platform/macos/mach/ports.h"
#include "platform/process/mapping.h"

namespace rsvp::macos {

struct LoadedImage {
  CodeMapping mapping;  // of __TEXT, so it begins at the Mach header and holds the slide
  std::optional<Uuid> uuid;
};

// Follows dyld's list of the binaries in one task.
class ImageList {
 public:
  // By address, and no two overlap.
  using Images = std::map<Address, LoadedImage>;

  // Cheap unless the list has changed. While dyld is changing it, the last one stands.
  void update(Pid pid, const Port& task);
  const Images& images() const { return images_; }

 private:
  Images images_;
  std::optional<std::array<std::uint64_t, 3>> version_;
};

}  // namespace rsvp::macos

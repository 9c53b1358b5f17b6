#include "platform/macos/mach/task_memory.h"

#include <algorithm>

namespace rsvp::macos {

// A page at a time, for two reasons. A read that meets a hole fails as a whole. And the kernel makes a copy
// of more than two pages by sharing them, after which the target faults at its next write to each.
std::size_t TaskMemory::read(Address address, std::span<std::byte> into) const {
  std::size_t done = 0;
  while (done < into.size()) {
    const vm_address_t from = address.value + done;
    const vm_size_t wanted = std::min<vm_size_t>(into.size() - done, vm_page_size - (from % vm_page_size));
    vm_size_t copied = 0;
    if (vm_read_overwrite(task_, from, wanted, reinterpret_cast<vm_address_t>(&into[done]), &copied) !=
            KERN_SUCCESS ||
        copied != wanted)
      break;
    done += copied;
  }
  return done;
}

std::string TaskMemory::bytes_at(Address address, std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(read(address, std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

std::string TaskMemory::text_at(Address address, std::size_t limit) const {
  const std::string bytes = bytes_at(address, limit);
  const std::size_t end = bytes.find('\0');
  return end == std::string::npos ? "" : bytes.substr(0, end);
}

}  // namespace rsvp::macos

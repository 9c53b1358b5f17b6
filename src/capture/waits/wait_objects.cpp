#include "capture/waits/wait_objects.h"

#include "base/text.h"
#include "platform/process/awaited.h"

namespace rsvp {
namespace {

constexpr std::size_t kMostRememberedObjects = 4096;

std::string variable_in(const LoadedBinary& binary, ModuleAddress address, const Process& process) {
  std::string name = binary.file->variable_at(address);
  if (!name.empty()) return name;
  const auto stripped = binary.file->stripped_symbols(binary.mapping.path, process.file_tree());
  return stripped ? stripped->variable_at(address) : name;
}

}  // namespace

// The tracer has only the last part of a file's path. The descriptor may have passed to another file by now.
ObjectId WaitObjects::of_call(ProcessContext& process, Tid tid, long number, const Registers& registers,
                              const std::string* described) {
  Objects& objects = process.session.objects;
  const std::optional<int> descriptor = descriptor_of_call(number, registers);
  if (!descriptor) {
    const std::optional<LockCall> lock = lock_call_of(number, registers);
    return lock && lock->kind != LockKind::Join ? objects.identify(symbol_at(process, lock->address))
                                                : ObjectId{};
  }
  if (described == nullptr) return objects.identify(path_of_descriptor(process.process, tid, *descriptor));
  if (described->empty()) return {};
  if (descriptors_.size() > kMostRememberedObjects) descriptors_.clear();
  const auto [known, is_new] = descriptors_.try_emplace({process.id, *descriptor, *described});
  if (is_new) {
    const std::string path = path_of_descriptor(process.process, tid, *descriptor);
    known->second = objects.identify(file_name_of(path) == *described ? path : *described);
  }
  return known->second;
}

// A search reads the whole table of symbols, so a large array of locks is named only bit by bit.
const std::string& WaitObjects::symbol_at(ProcessContext& process, Address lock) {
  static const std::string none;
  if (process.binaries == nullptr) return none;
  for (const auto& binary : process.binaries->all()) {
    const ModuleAddress address{lock.value - binary->load_bias};
    if (!binary->file->is_data(address)) continue;
    if (symbols_.size() > kMostRememberedObjects) symbols_.clear();
    auto& [owner, name] = symbols_[{binary->searched.get(), address}];
    if (!owner.expired()) return name;
    searches_.update(process.sources.now());
    if (searches_.share_left() <= 0) return none;
    searches_.spend(1);
    owner = binary->searched;
    return name = variable_in(*binary, address, process.process);
  }
  return none;
}

}  // namespace rsvp

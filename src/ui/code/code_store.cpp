#include "ui/code/code_store.h"

#include <algorithm>
#include <functional>

namespace rsvp::ui {
namespace {

constexpr std::size_t kMostListedFiles = 16;
constexpr std::size_t kMostSourceWarnings = 2;
constexpr std::size_t kKeptDeclarations = 32;
constexpr std::size_t kKeptDisassemblies = 4;
constexpr std::size_t kMostAskedAddresses = 256;
constexpr std::size_t kMostDisassembliesOfOne = 8;

}  // namespace

template <class Key, class Value>
auto CodeStore::Recent<Key, Value>::operator[](const Key& key) -> std::shared_ptr<Slot> {
  const auto known = std::ranges::find_if(slots_, [&](const auto& entry) { return entry.first == key; });
  if (known != slots_.end()) {
    slots_.splice(slots_.begin(), slots_, known);
  } else {
    slots_.emplace_front(key, std::make_shared<Slot>());
    if (slots_.size() > capacity_) slots_.pop_back();
  }
  return slots_.front().second;
}

template <class Slot, class Make>
void CodeStore::fill(const std::shared_ptr<Slot>& slot, Make make) {
  slot->is_asked = true;
  run_in_background_([wanted = std::weak_ptr(slot), make = std::move(make)]() -> std::function<void()> {
    if (wanted.expired()) return [] {};
    return [wanted, value = make()] {
      if (const auto kept = wanted.lock()) *kept = {value};
    };
  });
}

CodeStore::CodeStore(SourceReader read_source, CodeReader read_code, BackgroundRunner run_in_background)
    : read_source_(std::move(read_source)),
      read_code_(std::move(read_code)),
      run_in_background_(std::move(run_in_background)),
      sources_(2 * kMostListedFiles),
      declarations_(kKeptDeclarations),
      codes_(kKeptDisassemblies) {}

Id<ListedFile> CodeStore::list_file(CodeListing& listing, const std::string& path, const Module& module) {
  const auto known = std::ranges::find(listing.files, path, &ListedFile::path);
  if (known != listing.files.end())
    return Id<ListedFile>::at(static_cast<std::size_t>(known - listing.files.begin()));
  if (listing.files.size() == kMostListedFiles) return {};

  const auto slot = sources_[path];
  if (!slot->value && !slot->is_asked) {
    fill(slot, [read = read_source_, path = path, module = module] {
      return std::make_shared<const SourceFile>(read(path, module), path);
    });
  }
  if (slot->value && !slot->value->text->warning.empty() && listing.warnings.size() < kMostSourceWarnings)
    listing.warnings.push_back(slot->value->text->warning);
  listing.is_reading = listing.is_reading || !slot->value;
  listing.files.push_back({path, slot->value});
  return Id<ListedFile>::at(listing.files.size() - 1);
}

std::optional<Declaration> CodeStore::declaration(const Snapshot& snapshot, const SiteTally& site) {
  if (!read_code_.find_declaration) return Declaration{};
  const Location& location = snapshot[site.location];
  const auto slot = declarations_[location.frames[site.level].function];
  if (!slot->value && !slot->is_asked) {
    fill(slot, [find = read_code_.find_declaration, module = snapshot[location.module],
                address = location.address, level = site.level] { return find(module, address, level); });
  }
  return slot->value;
}

std::shared_ptr<const DecodedCode> CodeStore::code(const Snapshot& snapshot, FunctionId host,
                                                   std::vector<ModuleAddress> hottest_first) {
  const auto slot = codes_[host];
  const AskedCode& known = slot->value;
  const auto lacks = [&](ModuleAddress address) {
    return instruction_at(*known.decoded->code, address) == nullptr;
  };
  const bool is_outdated =
      !known.decoded ||
      (!known.decoded->code->instructions.empty() && known.times_asked < kMostDisassembliesOfOne &&
       std::ranges::any_of(hottest_first, lacks) &&
       (known.decoded->code->warning.empty() || lacks(hottest_first.front())));
  if (is_outdated && !slot->is_asked) {
    if (known.decoded) std::stable_partition(hottest_first.begin() + 1, hottest_first.end(), lacks);
    hottest_first.resize(std::min(hottest_first.size(), kMostAskedAddresses));
    fill(slot, [read = read_code_.disassemble, module = snapshot[snapshot[host].module],
                addresses = std::move(hottest_first), times = known.times_asked + 1] {
      const auto code = read ? read(module, addresses) : std::make_shared<const Disassembly>();
      DecodedCode decoded{code, jump_lanes_of(*code)};
      for (const JumpLanes& lanes : decoded.lanes)
        decoded.lane_count = std::max(decoded.lane_count, lanes.arrives_by + 1);
      return AskedCode{std::make_shared<const DecodedCode>(std::move(decoded)), times};
    });
  }
  return known.decoded;
}

}  // namespace rsvp::ui

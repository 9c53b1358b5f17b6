#pragma once

#include <dlfcn.h>
#include <ucontext.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "capture/unwind/unwinder.h"

namespace rsvp::test {

inline std::string program(const std::string& name) {
  return std::string(RSVP_PROGRAMS) + "/" + name;
}

inline MappedFile map_file(const std::string& path) {
  return MappedFile::map(FileTree().open(path).value()).value();
}

// The code of the test's own process, with rules from its files.
class OwnCode final : public CodeLookup {
 public:
  const CodeSite* site_at(CodeAddress address) override {
    const std::uint64_t place = address.lookup_address().value;
    const auto key = std::pair(place, address.is_caller());
    if (const auto known = sites_.find(key); known != sites_.end()) return &known->second;
    Dl_info binary{};
    if (dladdr(reinterpret_cast<void*>(place), &binary) == 0) return nullptr;
    auto& table = tables_[binary.dli_fbase];
    if (!table) table = std::make_unique<UnwindTable>(map_file(binary.dli_fname));
    const ModuleAddress in_module{place - reinterpret_cast<std::uint64_t>(binary.dli_fbase)};
    addresses_.push_back({address.is_caller() ? place + 1 : place});
    return &(sites_[key] = {table->rule_at(in_module, address.is_caller()),
                            LocationId::at(addresses_.size() - 1)});
  }

  std::optional<LoadedEhFrame> eh_frame_at(CodeAddress /*address*/) override { return std::nullopt; }

  // The instruction pointer or the return address.
  Address address_of(LocationId location) const { return addresses_.at(location.value); }

 private:
  std::map<void*, std::unique_ptr<UnwindTable>> tables_;
  std::map<std::pair<std::uint64_t, bool>, CodeSite> sites_;
  std::vector<Address> addresses_;
};

inline Registers registers_in(const ucontext_t& context) {
  Registers registers;
  for (unsigned i = X0; i <= X30; ++i) registers.set(static_cast<Register>(i), context.uc_mcontext.regs[i]);
  registers.set(Sp, context.uc_mcontext.sp);
  registers.set(Pc, context.uc_mcontext.pc);
  return registers;
}

// The live memory itself.
inline StackPiece piece_of(Range<Address> range) {
  return {range.begin, {reinterpret_cast<const std::byte*>(range.begin.value), range.size()}};
}

inline Range<Address> own_stack() {
  pthread_attr_t attributes;
  pthread_getattr_np(pthread_self(), &attributes);
  void* lowest = nullptr;
  std::size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  const Address begin{reinterpret_cast<std::uint64_t>(lowest)};
  return {begin, begin + size};
}

}  // namespace rsvp::test

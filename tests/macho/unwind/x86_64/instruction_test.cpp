#include "symbols/macho/unwind/x86_64/instruction.h"

#include "macho/support/macho_fixture.h"
#include "macho/unwind/listing.h"
#include "symbols/macho/macho_file.h"

namespace rsvp {
namespace {

// libdeflate has code for AVX-512, and zstd some in assembly.
TEST(X86Instruction, HasTheSizeThatLlvmGivesIt) {
  for (const char* name : {"libdeflate.dylib", "libzstd.dylib"}) {
    const std::string library = apple_linked_library("x86_64", name);
    CONTINUE_UNLESS_BUILT(library);
    const MappedFile bytes = mapped(library);
    const MachOFile file(bytes.bytes());
    const Listing listing = listing_of(library);
    ASSERT_GT(listing.size(), 5000);
    for (const auto& [address, listed] : listing) {
      const Bytes code = file.bytes_at(address);
      ASSERT_EQ(x86::instruction_at(code).value_or(x86::Instruction{}).size, listed.size) << listed.text;
      ASSERT_FALSE(x86::instruction_at(code.first(listed.size - 1))) << listed.text;
    }
  }
}

}  // namespace
}  // namespace rsvp

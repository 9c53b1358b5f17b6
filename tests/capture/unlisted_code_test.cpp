#include "capture/naming/unlisted_code.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>

namespace rsvp {
namespace {

TEST(UnlistedCode, IsNotNamedAfterTheCodeThatReplacedIt) {
  const Process self(Pid{getpid()});
  std::array<char, 64> code{};
  const ModuleAddress patched{reinterpret_cast<std::uintptr_t>(code.data())};
  const ModuleAddress replaced = patched + 32;
  const Timestamp sampled_at{std::chrono::seconds(1)};
  JitNames names;
  UnlistedCode unlisted;
  std::size_t count = 0;
  for (const ModuleAddress address : {patched, replaced}) {
    names.location_at(address, sampled_at, {}, [&] { return LocationId::at(count++); });
    unlisted.note(self, address);
  }

  std::fill_n(&code[0], 5, 'p');
  std::fill_n(&code[32], 32, 'r');
  unlisted.check(self, sampled_at, names);
  const Timestamp listed_at{std::chrono::seconds(9)};
  names.add({{patched, patched + 32}, {listed_at, listed_at}, "same"});
  names.add({{replaced, replaced + 32}, {listed_at, listed_at}, "other"});
  const auto changes = names.take_changes();
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0].id, LocationId::at(0));
  EXPECT_EQ(changes[0].frames.at(0).name, "same");
}

}  // namespace
}  // namespace rsvp

#include "capture/heap/block_ledger.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace rsvp::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Ledger : public testing::Test {
 protected:
  using Kind = HeapRecord::Kind;
  static constexpr std::uint64_t kPage = 4096;

  void allocate(std::uint64_t address, std::uint64_t size, double chance = 1, Kind kind = Kind::Allocated) {
    ledger.allocate({.kind = kind, .order = ++order, .address = {address}, .size = size, .chance = chance},
                    {});
  }

  // "+id size/bytes" for a block, with "=" in place of "+" if it is not new, and "-id" for a free.
  std::vector<std::string> sent() {
    std::vector<std::string> texts;
    for (const Event& event : events.take()) {
      const auto* block = std::get_if<BlockAllocated>(&event.what);
      texts.push_back(block != nullptr ? fmt::format("{}{} {}/{}", block->is_new ? '+' : '=', block->id.value,
                                                     block->size, block->bytes)
                                       : fmt::format("-{}", std::get<BlockFreed>(event.what).id.value));
    }
    return texts;
  }

  BlockId next{0};
  EventBuffer events;
  BlockLedger ledger{next, events};
  std::uint64_t order = 0;
};

TEST_F(Ledger, WeighsABlockByItsChanceAndMatchesItsFree) {
  allocate(0x100, 200, 0.125);
  ledger.free({.order = ++order, .address = {0x200}});
  ledger.free({.order = ++order, .address = {0x100}});
  ledger.free({.order = ++order, .address = {0x100}});
  EXPECT_THAT(sent(), ElementsAre("+0 200/1600", "-0"));
  EXPECT_EQ(ledger.size(), 0U);
}

// As when realloc reports its free after another thread has got the address.
TEST_F(Ledger, KeepsABlockThatIsNewerThanALateFree) {
  allocate(0x100, 8);
  const std::uint64_t of_free = ++order;
  allocate(0x100, 16);
  ledger.free({.order = of_free, .address = {0x100}});
  EXPECT_THAT(sent(), ElementsAre("+0 8/8", "-0", "+1 16/16"));
  EXPECT_THAT(ledger.take_all(), ElementsAre(BlockId{1}));
}

TEST_F(Ledger, KeepsWhatIsLeftOfAMapping) {
  allocate(10 * kPage, 4 * kPage - 100, 0.5, Kind::Mapped);
  sent();
  ledger.unmap({.order = ++order, .address = {14 * kPage}, .size = kPage});
  EXPECT_THAT(sent(), IsEmpty());
  ledger.unmap({.order = ++order, .address = {11 * kPage}, .size = 1});
  EXPECT_THAT(sent(), ElementsAre("-0", "=1 4096/8192", "=2 8192/16384"));
  ledger.unmap({.order = ++order, .address = {0}, .size = 100 * kPage});
  EXPECT_THAT(sent(), ElementsAre("-1", "-2"));
}

TEST_F(Ledger, MovesOnlyAMappingThatItKnows) {
  allocate(10 * kPage, kPage, 1, Kind::Mapped);
  ledger.unmap(
      {.order = ++order, .address = {10 * kPage}, .size = kPage, .moved_to = {{20 * kPage}, {23 * kPage}}});
  ledger.unmap(
      {.order = ++order, .address = {50 * kPage}, .size = kPage, .moved_to = {{60 * kPage}, {63 * kPage}}});
  EXPECT_THAT(sent(), ElementsAre("+0 4096/4096", "-0", "+1 12288/12288"));
}

}  // namespace
}  // namespace rsvp::test

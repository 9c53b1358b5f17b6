#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "base/flat_index.h"
#include "base/latest.h"
#include "base/paged_vector.h"
#include "model/stack_table.h"

namespace rsvp {
namespace {

TEST(PagedVector, ACopyIsUntouchedByLaterChanges) {
  PagedVector<int, 4> original;
  for (int i = 0; i < 10; ++i) original.push_back(i);
  const auto copy = original;
  original.edit(5) = -1;
  original.push_back(10);
  original.drop_first_page();

  EXPECT_EQ(std::vector(copy.begin(), copy.end()), (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}));
  EXPECT_EQ(std::vector(original.begin(), original.end()), (std::vector{4, -1, 6, 7, 8, 9, 10}));
  EXPECT_EQ(copy.partition_point([](int item) { return item < 7; }), 7U);
}

TEST(PagedVector, ASmallFirstPageGrowsWithoutChangingItsCopies) {
  PagedVector<int, 16, 2> growing;
  std::vector<std::pair<PagedVector<int, 16, 2>, std::vector<int>>> copies;
  std::vector<int> expected;
  for (int i = 0; i < 40; ++i) {
    growing.push_back(i);
    expected.push_back(i);
    growing.edit(0) = expected[0] = -i;
    copies.emplace_back(growing, expected);
  }
  for (const auto& [copy, items] : copies) EXPECT_EQ(std::vector(copy.begin(), copy.end()), items);
}

TEST(Latest, KeepsExactlyItsLimitAndCountsTheRest) {
  for (const int limit : {1, 3, 256, 300}) {
    Latest<int> latest(limit);
    for (int added = 1; added <= 900; ++added) {
      latest.add(added);
      const int kept = std::min(added, limit);
      ASSERT_EQ(std::distance(latest.begin(), latest.end()), kept);
      ASSERT_EQ(*latest.begin(), added - kept + 1);
      ASSERT_EQ(latest.dropped(), added - kept);
    }
  }
}

RC_GTEST_PROP(FlatIndex, AgreesWithAMap, (const std::vector<std::uint32_t>& keys)) {
  FlatIndex<std::size_t> index;
  std::map<std::uint64_t, std::size_t> expected;
  for (const std::uint32_t key : keys) {
    const std::size_t value = expected.try_emplace(key, expected.size()).first->second;
    RC_ASSERT(index.find_or_insert(key, [&] { return expected.size() - 1; }) == value);
  }
  RC_ASSERT(index.size() == expected.size());
  RC_ASSERT(index.find(1ULL << 40U) == nullptr);
}

TEST(RowIndex, FindsEachRowWhetherItWasClaimedOrWasThereBefore) {
  std::vector<std::uint64_t> keys{7, 0, ~std::uint64_t{0}};
  const auto key_of = [&](std::uint32_t row) { return keys.at(row); };
  RowIndex index;
  for (std::uint32_t i = 1; i < 5000; ++i) {
    const std::uint64_t key = pair_key(i, i % 3);
    ASSERT_EQ(index.find_or_claim(key, keys.size(), key_of), keys.size());
    keys.push_back(key);
  }
  for (std::uint32_t row = 0; row < keys.size(); ++row)
    ASSERT_EQ(index.find_or_claim(keys[row], keys.size(), key_of), row);
}

TEST(StackTable, SharesCommonCallers) {
  StackTable table;
  const std::vector<LocationId> first{{2}, {3}, {4}};
  const std::vector<LocationId> second{{2}, {3}, {5}};
  const StackId id = table.intern({}, first);

  EXPECT_NE(table.intern({}, second), id);
  EXPECT_EQ(table.intern({}, first), id);
  EXPECT_EQ(table.rows().size(), 4U);
  EXPECT_EQ(locations_of(table.rows(), id), first);
}

RC_GTEST_PROP(PagedVector, VisitsARangeBackwardsUntilToldToStop, ()) {
  PagedVector<int, 4> items;
  for (int i = 0; i < 20; ++i) items.push_back(i);
  const int begin = *rc::gen::inRange(0, 21);
  const int end = *rc::gen::inRange(0, 21);
  const int last = *rc::gen::inRange(0, 20);
  std::vector<int> expected;
  for (int i = end - 1; i >= begin && (expected.empty() || expected.back() != last); --i)
    expected.push_back(i);
  std::vector<int> visited;
  items.visit_backwards(begin, end, [&](int item) {
    visited.push_back(item);
    return item != last;
  });
  RC_ASSERT(visited == expected);
}

}  // namespace
}  // namespace rsvp

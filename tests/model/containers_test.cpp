#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "model/flat_index.h"
#include "model/paged_vector.h"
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

}  // namespace
}  // namespace rsvp

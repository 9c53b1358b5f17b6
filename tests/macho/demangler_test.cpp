#include <fmt/core.h>
#include <gtest/gtest.h>

#include "symbols/demangle/symbol_name.h"

namespace rsvp {
namespace {

// As in S_, S0_, S1_ and SA_.
std::string reference_to_part(unsigned part) {
  constexpr std::string_view kDigits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  return part == 0 ? "S_" : fmt::format("S{}{}_", kDigits[(part - 1) / 36], kDigits[(part - 1) % 36]);
}

TEST(LibraryDemangler, GivesShortAndFullNames) {
  const FunctionName name = name_of_symbol("_ZNKSt3__16vectorIiNS_9allocatorIiEEE4sizeEv");
  EXPECT_EQ(name.name, "std::vector::size");
  EXPECT_TRUE(name.full_name.starts_with("std::__1::vector<int, std::__1::allocator<int>"));
  EXPECT_EQ(name_of_symbol("_Z4sortIiEPT_S1_.cold.1").name, "sort");
  EXPECT_EQ(name_of_symbol("_Zbroken").name, "_Zbroken");
}

TEST(LibraryDemangler, KeepsTheShortNameOfOneThatDoublesSixtyTimes) {
  std::string symbol = "_ZN4game4stepE4pairIiiE";
  for (unsigned part = 2; part < 62; ++part)
    symbol += fmt::format("{0}I{1}{1}E", reference_to_part(1), reference_to_part(part));
  const FunctionName name = name_of_symbol(symbol);
  EXPECT_EQ(name.name, "game::step");
  EXPECT_EQ(name.full_name, symbol);
}

TEST(LibraryDemangler, DoesNotExpandPacksWithinPacks) {
  std::string symbol = "_Z1fIJ" + std::string(500, 'i') + "EEv";
  for (int depth = 0; depth < 8; ++depth) symbol += "Dp1aIT_";
  symbol += std::string(8, 'E');
  EXPECT_EQ(name_of_symbol(symbol).full_name, symbol);
}

TEST(LibraryDemangler, LeavesANameThatNestsTooDeeply) {
  const std::string symbol = "_Z1f" + std::string(16000, 'P') + "i";
  EXPECT_EQ(name_of_symbol(symbol).name, symbol);
}

TEST(LibraryDemangler, ReadsRustsOlderMangling) {
  const FunctionName name = name_of_symbol(
      "_ZN70_$LT$alloc..vec..Vec$LT$T$C$A$GT$$u20$as$u20$core..ops..drop..Drop$GT$4drop17h0123456789abcdefE");
  EXPECT_EQ(name.full_name, "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop");
  EXPECT_EQ(name.name, "<alloc::vec::Vec as Drop>::drop");
  EXPECT_EQ(name_of_symbol("_ZN4grid99h").name, "_ZN4grid99h");
  EXPECT_EQ(name_of_symbol("_RNvC4grid4step").name, "_RNvC4grid4step");
}

}  // namespace
}  // namespace rsvp

#include "symbols/function_search.h"

#include <fmt/core.h>

#include "symbols/elf/elf_binary.h"
#include "symbols/fixture.h"

namespace rsvp {
namespace {

class FunctionsByName : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    SKIP_UNLESS_BUILT(fixture("exits"));
    binary_.emplace(mapped(fixture("exits")));
  }

  const ElfBinary& binary() const { return *binary_; }
  FunctionSearch search() const { return {*binary_, fixture("exits"), {}}; }
  std::optional<FunctionExits> exits(const std::string& name) const {
    return binary().exits(search().named(name).at(0));
  }

  static std::vector<ModuleAddress> labels(const std::string& pattern) {
    std::vector<ModuleAddress> addresses = symbol_addresses(fixture("exits"), pattern);
    std::ranges::sort(addresses);
    EXPECT_FALSE(addresses.empty()) << pattern;
    return addresses;
  }

  static std::vector<ModuleAddress> entries(const FunctionSearch& search, const std::string& name) {
    std::vector<ModuleAddress> addresses;
    for (const CodeRange& code : search.named(name)) addresses.push_back(code.begin);
    return addresses;
  }

 private:
  std::optional<ElfBinary> binary_;
};

TEST_F(FunctionsByName, GoByShortFullAndMangledNames) {
  EXPECT_EQ(entries(search(), "Game::tick"), labels("_ZNK?4Game4tickE."));
  EXPECT_EQ(entries(search(), "Game::tick(int) const"), labels("_ZNK4Game4tickEi"));
  EXPECT_EQ(entries(search(), "_ZN4Game4tickEv"), labels("_ZN4Game4tickEv"));
  EXPECT_EQ(entries(search(), "Game::operator()"), labels("_ZN4GameclEv"));
  for (const char* name : {"", "tick", "Game", "(((", "at_return_1", "exits+0x", "exits+0x1"})
    EXPECT_THAT(search().named(name), testing::IsEmpty()) << name;
}

TEST_F(FunctionsByName, GoByTheNameThatIsShownForFoldedOnes) {
  EXPECT_EQ(entries(search(), "branches or twin"), labels("branches"));
}

TEST_F(FunctionsByName, IncludeClonesButNotParts) {
  EXPECT_EQ(entries(search(), "spins"), labels("spins(.constprop.0)?"));
  EXPECT_EQ(entries(search(), "branches"), labels("branches"));
}

TEST_F(FunctionsByName, AreSuggestedDespiteTyposOrAMissingScope) {
  EXPECT_THAT(search().similar_to("tick"), testing::ElementsAre("Game::tick"));
  EXPECT_THAT(search().similar_to("Brnches"), testing::ElementsAre("branches"));
  EXPECT_THAT(search().similar_to("render"), testing::IsEmpty());
}

TEST_F(FunctionsByName, AreFoundInAStrippedBinaryByOffsetOrThroughItsDebugFile) {
  run(fmt::format(
      "objcopy --only-keep-debug {0} game.debug && objcopy -S --add-gnu-debuglink=game.debug {0} game",
      fixture("exits")));
  const ElfBinary stripped(mapped(path("game")));
  EXPECT_EQ(entries({stripped, path("game"), {}}, "branches"), labels("branches"));

  const FunctionSearch alone(stripped, "/nowhere/game", {});
  const std::uint64_t entry = labels("branches").at(0).value;
  EXPECT_THAT(alone.named("branches"), testing::IsEmpty());
  EXPECT_EQ(entries(alone, fmt::format("game+{:#x}", entry)), labels("branches"));
  EXPECT_THAT(alone.named(fmt::format("game+{:#x}", entry + 1)), testing::IsEmpty());
}

TEST_F(FunctionsByName, HaveTheReturnsOfTheirColdPartsAndTheirTailJumps) {
  const auto found = exits("branches");
  ASSERT_TRUE(found);
  EXPECT_EQ(found->returns, labels("at_return_."));
  EXPECT_EQ(found->tail_jumps, labels("at_jump_."));
  EXPECT_FALSE(found->loops_to_entry);
  EXPECT_TRUE(exits("spins").value().loops_to_entry);
}

TEST_F(FunctionsByName, HaveNoKnownExitsIfTheyHoldData) {
  EXPECT_FALSE(exits("holds_data"));
  EXPECT_FALSE(binary().exits({{1}, {9}}));
}

TEST_F(FunctionsByName, ReturnToRealCallsAndNotToBytesThatLookLikeOne) {
  const std::vector<ModuleAddress> sites = labels("at_site_.");
  EXPECT_EQ(binary().return_sites(labels("branches").at(0), 10), sites);
  EXPECT_TRUE(binary().follows_call(sites.at(0)));
  EXPECT_FALSE(binary().follows_call(sites.at(0) + 7));
}

}  // namespace
}  // namespace rsvp

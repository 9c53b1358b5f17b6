#include "ui/functions/signature.h"

#include "drawn_viewer.h"

namespace rsvp::ui {
namespace {

constexpr const char* kLongSignature =
    "game::score(std::vector<std::variant<long, std::__cxx11::basic_string<char, std::char_traits<char>, "
    "std::allocator<char> > >, std::allocator<std::variant<long, std::__cxx11::basic_string<char, "
    "std::char_traits<char>, std::allocator<char> > > > > const&, int)";

TEST(Signatures, LoseDefaultArgumentsAndThenTheInnermostOnes) {
  EXPECT_EQ(fit_signature(kLongSignature, 69),
            "game::score(std::vector<std::variant<long, std::string>> const&, int)");
  EXPECT_EQ(fit_signature(kLongSignature, 68), "game::score(std::vector<std::variant<…>> const&, int)");
  EXPECT_EQ(fit_signature(kLongSignature, 0), "game::score(std::vector<…> const&, int)");
}

TEST(Signatures, KeepWhatOnlyLooksLikeADefaultOrABracket) {
  for (const char* name : {"sort<int*, std::less<int>>(int, std::allocator<char> const&)", "a>>b)<(", ""})
    EXPECT_EQ(fit_signature(name, 100), name);
  EXPECT_EQ(fit_signature("Ptr<int>::operator->() const", 0), "Ptr<…>::operator->() const");
  EXPECT_EQ(fit_signature("operator<< <char>(Out<char>&)", 0), "operator<< <…>(Out<…>&)");
}

class Namesakes : public DrawnViewer {};

TEST_F(Namesakes, AreToldApartInTheListByAnArgument) {
  story.samples(30, "main;first").samples(20, "main;second").samples(10, "main;other");
  ViewServices renamed = services();
  renamed.snapshot = [this] {
    Snapshot snapshot = story.snapshot();
    for (const auto& [function, type] : {std::pair{"first", "long"}, {"second", "long double"}}) {
      Function& named = snapshot.functions.edit(story.function(function).value);
      named.name = "count";
      named.full_name = fmt::format("count<Pair<int, int>, {}>(int)", type);
    }
    return snapshot;
  };
  open(renamed, {});
  EXPECT_THAT(draw(900, 600), testing::AllOf(testing::HasSubstr("count with long 20"),
                                             testing::HasSubstr("count with long double"),
                                             testing::Not(testing::HasSubstr("other with"))));
}

}  // namespace
}  // namespace rsvp::ui

#include <gmock/gmock.h>

#include <set>

#include "model/warn.h"

namespace rsvp {
namespace {

TEST(Warnings, HaveDistinctCodesThatAreOneWordEach) {
  std::set<std::string_view> codes;
  for (const WarningType& type : kWarningTypes) {
    EXPECT_THAT(std::string(type.code), testing::MatchesRegex("[a-z]+(_[a-z]+)*"));
    EXPECT_TRUE(codes.insert(type.code).second) << type.code;
  }
}

TEST(Warnings, HaveASentenceWhateverArgumentsARecordingHolds) {
  for (const WarningType& type : kWarningTypes) {
    EXPECT_NO_THROW(text_of({std::string(type.code)})) << type.code;
    EXPECT_THAT(text_of({std::string(type.code), type.topic, std::vector<std::string>(9, "x")}),
                testing::Not(""));
  }
}

TEST(Warnings, KeepTheirArgumentsAsText) {
  const Warning made = warning("children_unprofiled", "{0}\x1b[2J", 42);
  EXPECT_EQ(made.topic, Topic::Threads);
  EXPECT_TRUE(has_code(made, "children_unprofiled"));
  EXPECT_THAT(text_of(made), testing::HasSubstr(R"(such as {0}\x1b[2J (PID 42), or)"));
}

}  // namespace
}  // namespace rsvp

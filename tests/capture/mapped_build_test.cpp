#include "capture/naming/mapped_build.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cstdio>

namespace rsvp {
namespace {

class OneName : public CodeNames {
 public:
  std::vector<NamedFrame> frames_at(ModuleAddress /*address*/) override { return {{.name = "draw"}}; }
  bool learn_more() override { return true; }
};

TEST(MappedBuild, GivesNoNamesOnceItsFileIsOverwritten) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  const int descriptor = fileno(file.get());
  ASSERT_EQ(pwrite(descriptor, "first", 5, 0), 5);
  const MappedBuild build(*MappedFile::map(*RegularFile::from(Descriptor(dup(descriptor)))));
  const auto names = names_until_overwritten(std::make_unique<OneName>(), build, "plugin.so");
  EXPECT_EQ(names->frames_at({}).size(), 1U);

  ASSERT_EQ(pwrite(descriptor, "other", 5, 0), 5);
  EXPECT_FALSE(names->learn_more());
  EXPECT_TRUE(names->take_warnings().empty());
  EXPECT_TRUE(names->frames_at({}).empty());
  EXPECT_THAT(text_of(names->take_warnings().at(0)), testing::HasSubstr("plugin.so was written to"));
}

}  // namespace
}  // namespace rsvp

#include "base/text.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace rsvp {
namespace {

TEST(Printable, EscapesWhatCouldSteerATerminal) {
  EXPECT_EQ(printable("größe (1) 日本"), "größe (1) 日本");
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a\\x1b[2J\\x0ab");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("cut \xc3"), "cut \\xc3");
  EXPECT_EQ(printable("\xed\xa0\x80"), "\\xed\\xa0\\x80");
}

RC_GTEST_PROP(Printable, IsValidUtf8WithoutControlsAndStable, (const std::string& bytes)) {
  const std::string text = printable(bytes);
  for (std::string_view rest = text; !rest.empty();) {
    const auto character = decode_utf8(rest);
    RC_ASSERT(character.has_value());
    RC_ASSERT(character->code >= 0x20U && character->code != 0x7fU);
    rest.remove_prefix(character->bytes);
  }
  RC_ASSERT(printable(text) == text);
}

TEST(Utf8, EncodesWhatItDecodes) {
  for (const std::string_view text : {"a", "ö", "語", "\U0001f600"})
    EXPECT_EQ(encode_utf8(decode_utf8(text).value().code), text);
  for (const char* text : {"", "\x80", "\xc0\xaf", "\xe8\xaa", "\xf4\x90\x80\x80"})
    EXPECT_FALSE(decode_utf8(text));
}

TEST(Utf8, ErasesWholeCharacters) {
  std::string text = "a語";
  for (const char* left : {"a", "", ""}) {
    erase_last_character(text);
    EXPECT_EQ(text, left);
  }
}

TEST(Ellipsis, CountsCharacters) {
  EXPECT_EQ(keep_start("größer", 6), "größer");
  EXPECT_EQ(keep_start("größer", 4), "grö…");
  EXPECT_EQ(keep_end("bvh::größer", 5), "…ößer");
  EXPECT_EQ(keep_end("abc", 0), "");
}

TEST(Printable, EscapesTheMarksThatTurnTextAround) {
  for (const char* mark : {"\xd8\x9c", "\xe2\x80\x8e", "\xe2\x80\x8f"})
    EXPECT_EQ(printable(mark).find(mark), std::string::npos);
}

}  // namespace
}  // namespace rsvp

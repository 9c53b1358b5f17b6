#include <gmock/gmock.h>

#include <cstring>
#include <random>

#include "base/text.h"
#include "capture/python/line_table.h"
#include "capture/python/objects.h"
#include "capture/python/outline.h"
#include "capture/unwind/script_hosts.h"

namespace rsvp {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::Optional;

// The memory of a Python 3.11 whose thread runs a(), which has called b(), which has called c() through C.
class PythonMemory : public testing::Test {
 protected:
  static constexpr std::uint64_t kRuntime = 0x100, kInterpreter = 0x200, kOtherState = 0x300, kState = 0x400;
  static constexpr std::uint64_t kRoot = kState + 320, kOuterCall = 0x700, kInnerCall = 0x680;
  static constexpr std::uint64_t kFrameA = 0x800, kFrameB = 0x880, kFrameC = 0x900;
  static constexpr std::uint64_t kCodeA = 0xa00, kCodeB = 0xb00, kCodeC = 0xc00, kText = 0xd00,
                                 kLines = 0xe00;
  static constexpr Address kThread{0x7000'0000};

  PythonMemory() {
    set(kRuntime + layout.runtime_interpreters, kInterpreter);
    set(kInterpreter + layout.interpreter_threads, kOtherState);
    set(kOtherState + layout.thread_id, 0x6000'0000);
    set(kOtherState + layout.thread_next, kState);
    set(kState + layout.thread_id, kThread.value);
    set(kState + layout.thread_frame, kInnerCall);
    call(kInnerCall, kFrameC, kOuterCall);
    call(kOuterCall, kFrameB, kRoot);
    frame(kFrameC, kCodeC, kFrameB, true);
    frame(kFrameB, kCodeB, kFrameA, false);
    frame(kFrameA, kCodeA, 0, true);
    set(kText + PythonSize, 1);
    set(kText + PythonTextState, 0x64);
    set(kText + layout.ascii_header, 'f');
    reader.set_runtime(PythonRuntime{kRuntime, layout});
  }

  void set(std::uint64_t address, std::uint64_t word) { std::memcpy(&bytes.at(address), &word, sizeof word); }
  void call(std::uint64_t at, std::uint64_t current, std::uint64_t previous) {
    set(at + layout.cframe_frame, current);
    set(at + layout.cframe_previous, previous);
  }
  void frame(std::uint64_t at, std::uint64_t code, std::uint64_t previous, bool is_entry) {
    set(at + layout.frame_code, code);
    set(at + layout.frame_previous, previous);
    bytes.at(at + layout.frame_entry_mark) = std::byte{is_entry};
    for (const unsigned text : {layout.code_name, layout.code_short_name, layout.code_file})
      set(code + text, kText);
    set(code + layout.code_lines, kLines);
  }

  std::vector<std::uint64_t> walked() {
    std::vector<std::uint64_t> objects;
    for (const ScriptStack::Entry& entry : reader.read(memory, kThread).entries)
      objects.push_back(entry.object.value);
    return objects;
  }

  const PythonVersion version = *python_version(11);
  const PythonLayout layout = version.walk;
  std::vector<std::byte> bytes = std::vector<std::byte>(0x1000);
  std::size_t reads = 0;
  const ReadMemory memory = [this](Address address, std::span<std::byte> into) {
    ++reads;
    if (address.value < kRuntime || address.value > bytes.size() ||
        bytes.size() - address.value < into.size())
      return false;
    std::ranges::copy(std::span(bytes).subspan(address.value, into.size()), into.begin());
    return true;
  };
  PythonFrameReader reader;
};

TEST_F(PythonMemory, GivesTheFramesOfEachCallAndThenItsRecord) {
  EXPECT_THAT(walked(), ElementsAre(kCodeC, kInnerCall, kCodeB, kCodeA, kOuterCall));
  EXPECT_THAT(reader.read(memory, kThread + 0x10000).entries, IsEmpty());
}

TEST_F(PythonMemory, CopiesWhatNamesACodeOnlyOnce) {
  EXPECT_EQ(reader.read(memory, kThread).copies.size(), 3 * 4U);
  EXPECT_THAT(reader.read(memory, kThread).copies, IsEmpty());
}

TEST_F(PythonMemory, LeavesOutACallThatHasNotBeenGivenItsFrame) {
  for (const std::uint64_t stale : {std::uint64_t{0}, std::uint64_t{0xdead0000}, kFrameA}) {
    call(kInnerCall, stale, kOuterCall);
    EXPECT_THAT(walked(), ElementsAre(kCodeB, kCodeA, kOuterCall)) << stale;
  }
}

TEST_F(PythonMemory, GivesNothingForAChainThatBreaksOff) {
  frame(kFrameB, kCodeB, 0, false);
  EXPECT_THAT(walked(), IsEmpty());
}

TEST_F(PythonMemory, EndsInACycleOfFramesOrThreads) {
  frame(kFrameB, kCodeB, kFrameB, false);
  EXPECT_TRUE(reader.read(memory, kThread).is_cut);
  set(kOtherState + layout.thread_next, kOtherState);
  EXPECT_THAT(reader.read(memory, kThread + 0x10000).entries, IsEmpty());
}

TEST_F(PythonMemory, TellsCodeFromOtherCodeAtItsAddresses) {
  const ScriptStack::Entry seen = reader.read(memory, kThread).entries.front();
  EXPECT_TRUE(is_same_python_code(layout, memory, seen));
  set(kText + PythonSize + 8, 12345);
  EXPECT_FALSE(is_same_python_code(layout, memory, seen));
}

TEST_F(PythonMemory, TakesBoundedWorkWhateverItHolds) {
  std::mt19937_64 random(3);
  for (int round = 0; round < 600; ++round) {
    const PythonVersion any = *python_version(kOldestPython + round % 6);
    for (std::uint64_t at = 0; at < bytes.size(); at += 8)
      set(at, random() % 8 == 0 ? random() >> random() % 64 : random() % bytes.size() / 8 * 8);
    reader.set_runtime(PythonRuntime{kRuntime, any.walk});
    reads = 0;
    EXPECT_LE(reader.read(memory, {bytes.size()}).entries.size(), std::size_t{PythonMostEntries});
    const PythonObjects objects(any, memory);
    const Address object{random() % bytes.size()};
    objects.text(objects.attribute(object, "_name"));
    EXPECT_GE(PythonLineTable(any.line_format, bytes, 1).line_at(round), 1U);
    EXPECT_LT(reads, 16U * PythonMostSteps);
  }
}

TEST_F(PythonMemory, HasTextsOfEachWidth) {
  const PythonObjects objects(version, memory);
  EXPECT_THAT(objects.text({kText}), Optional(std::string("f")));
  for (const auto& [width, code] : {std::pair(1U, U'ö'), std::pair(2U, U'名'), std::pair(4U, U'𠀀')}) {
    set(kText + PythonTextState, 0x20 | width << 2U);
    set(kText + layout.text_header, code);
    EXPECT_THAT(objects.text({kText}), Optional(encode_utf8(code)));
  }
  EXPECT_EQ(objects.text({kCodeA}), std::nullopt);
}

Unwound native_frames(std::initializer_list<std::uint64_t> stack_pointers, StackEnd end = StackEnd::Entry) {
  Unwound native{.end = end};
  for (const std::uint64_t pointer : stack_pointers) native.frames.push_back({{}, {pointer}});
  return native;
}

TEST(ScriptHosts, AreTheFramesThatHoldTheRecords) {
  constexpr ScriptStack::Entry kFrame{{1}, 1};
  const ScriptStack script{.entries = {kFrame, {{0x240}}, kFrame, kFrame, {{0x540}}}};
  EXPECT_THAT(hosts_by_address(native_frames({0x100, 0x200, 0x400, 0x500, 0x600}), {}, script, 0),
              Optional(ElementsAre(1, 1, 3, 3, 3)));
  EXPECT_THAT(hosts_by_address(native_frames({0x100, 0x200, 0x400}, StackEnd::CopyTooShort), {}, script, 0),
              Optional(ElementsAre(1, 1, 3, 3, 3)));
  EXPECT_EQ(hosts_by_address(native_frames({0x100, 0x200, 0x400}), {}, script, 0), std::nullopt);
  EXPECT_EQ(hosts_by_address(native_frames({0x100, 0x600}), {}, script, 0), std::nullopt);
}

TEST(ScriptHosts, AreTheNextEvaluatorForFramesWhoseRecordWasCutOff) {
  const ScriptStack script{.entries = {{{1}, 1}, {{0x240}}, {{1}, 1}}, .is_cut = true};
  const std::vector<std::size_t> evaluators{1, 3};
  EXPECT_THAT(hosts_by_address(native_frames({0x100, 0x200, 0x400, 0x500, 0x600}), evaluators, script, 0),
              Optional(ElementsAre(1, 1, 3)));
}

TEST(ScriptHosts, AreCountedWhereThereAreNoRecords) {
  const ScriptStack script{.entries = {{{1}, 1}, {{2}, 1}}};
  const auto hosts = [&](const std::vector<std::size_t>& evaluators, StackEnd end = StackEnd::Entry) {
    return hosts_by_count(native_frames({1, 2, 3, 4, 5, 6, 7, 8}, end), evaluators, script, 0);
  };
  EXPECT_THAT(hosts({2, 4}), Optional(ElementsAre(2, 4)));
  EXPECT_THAT(hosts({0, 2, 4}), Optional(ElementsAre(2, 4)));
  EXPECT_THAT(hosts({0, 2, 4, 6}), Optional(ElementsAre(0, 2)));
  EXPECT_THAT(hosts({2}, StackEnd::CopyTooShort), Optional(ElementsAre(2, 8)));
  EXPECT_EQ(hosts({2}), std::nullopt);
}

TEST(PythonOutline, QualifiesNamesWhateverStringsAndBracketsLieBetween) {
  const std::string source = R"py(class Level(Base):
    """Such as
def load(): no
"""
# class Other:
    @cached(
size=1)
    async def load(self, a="(", b='\''):
        x = 1 + \
2
        def inner(): pass
        return lambda: 0
def load(): pass
)py";
  std::string from_windows = "\xef\xbb\xbf";
  for (const char c : source) from_windows += c == '\n' ? "\r\n" : std::string(1, c);
  for (const PythonOutline& outline : {PythonOutline(source), PythonOutline(from_windows)}) {
    EXPECT_EQ(outline.qualified_name("load", 6), "Level.load");
    EXPECT_EQ(outline.qualified_name("inner", 11), "Level.load.<locals>.inner");
    EXPECT_EQ(outline.qualified_name("<lambda>", 12), "Level.load.<locals>.<lambda>");
    EXPECT_EQ(outline.qualified_name("<lambda>", 8), "Level.<lambda>");
    EXPECT_EQ(outline.qualified_name("<listcomp>", 13), "load.<locals>.<listcomp>");
    EXPECT_EQ(outline.qualified_name("load", 13), "load");
    EXPECT_EQ(outline.qualified_name("inner", 9), "inner") << "the file has changed";
  }
}

TEST(PythonOutline, LeavesANameThatIsDeclaredGlobalUnqualified) {
  const PythonOutline outline(
      "def setup():\n  global a,hook  # local \n  def hook():\n    def inner(): pass\n  def local(): pass\n");
  EXPECT_EQ(outline.qualified_name("hook", 3), "hook");
  EXPECT_EQ(outline.qualified_name("inner", 4), "hook.<locals>.inner");
  EXPECT_EQ(outline.qualified_name("local", 5), "setup.<locals>.local");
  for (const std::string declaration :
       {"global a, \\\n hook", "x = 1; global hook\n", "global a; global hook\n", "if x:global hook\n"})
    EXPECT_EQ(
        PythonOutline("def setup():\n  " + declaration + "\n  def hook(): pass\n").qualified_name("hook", 4),
        "hook")
        << declaration;
  EXPECT_EQ(PythonOutline("def setup():\n  global a; hook = '; global hook'\n  def hook(): pass\n")
                .qualified_name("hook", 3),
            "setup.<locals>.hook");
}

}  // namespace
}  // namespace rsvp

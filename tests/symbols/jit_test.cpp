#include <fmt/core.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <random>

#include "base/text.h"
#include "fixture.h"
#include "platform/clock.h"
#include "symbols/jit/jit_name.h"
#include "symbols/jit/jit_names.h"
#include "symbols/jit/jitdump.h"
#include "symbols/jit/perf_map.h"

namespace rsvp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Timestamp at_ms(int milliseconds) {
  return Timestamp(std::chrono::milliseconds(milliseconds));
}

class JitSamples : public InFolder {
 protected:
  void list(std::uint64_t start, std::uint64_t size, const std::string& name, int earliest, int latest) {
    names.add({{{start}, {start + size}}, {at_ms(earliest), at_ms(latest)}, name});
  }

  LocationId sample(std::uint64_t address, Timestamp time = monotonic_now(),
                    Timestamp since = Timestamp::min()) {
    return names.location_at({address}, time, since, [this] { return LocationId::at(count_++); }).id;
  }

  std::string name_of(LocationId id) {
    for (JitNames::Named& named : names.take_changes()) frames_[named.id] = std::move(named.frames);
    if (frames_[id].empty()) return "nothing";
    const NamedFrame& frame = frames_[id][0];
    return frame.line == 0 ? frame.name : fmt::format("{} {}:{}", frame.name, frame.file, frame.line);
  }

  std::string name_at(std::uint64_t address) { return name_of(sample(address)); }
  std::string name_at(std::uint64_t address, int milliseconds) {
    return name_of(sample(address, at_ms(milliseconds)));
  }
  void append(const std::string& text) { std::ofstream(path("listings"), std::ios::app) << text; }

  JitNames names;
  AddJitListing add = [this](JitListing listing) { names.add(std::move(listing)); };

 private:
  std::size_t count_ = 0;
  std::map<LocationId, std::vector<NamedFrame>> frames_;
};

TEST_F(JitSamples, TakeTheNameThatTheirAddressHadThen) {
  list(0x1000, 0x100, "old", 0, 10);
  const LocationId early = sample(0x1010, at_ms(20));
  EXPECT_EQ(sample(0x1010, at_ms(30)), early);
  list(0x1000, 0x20, "new", 50, 60);
  EXPECT_EQ(name_at(0x1010, 40), "old");
  EXPECT_EQ(name_at(0x1010, 55), "new or old");
  EXPECT_EQ(name_at(0x1010, 70), "new");
  EXPECT_EQ(name_of(early), "old");
  EXPECT_EQ(name_at(0x1080, 40), "old");
  EXPECT_EQ(name_at(0x1080, 70), "nothing");
}

TEST_F(JitSamples, OfCodeThatStaysKeepOneLocation) {
  list(0x1000, 0x10, "steady", 0, 0);
  const LocationId first = sample(0x1000, at_ms(1));
  for (int round = 2; round < 100; ++round) {
    list(0x1010, 0x10, fmt::format("neighbour{}", round), round, round);
    list(0x1000, 0x10, "steady", round, round);
    EXPECT_EQ(sample(0x1000, at_ms(round)), first);
  }
}

TEST_F(JitSamples, AreNamedAgainByListingsThatComeLate) {
  const LocationId across = sample(0x1000, at_ms(10));
  EXPECT_EQ(sample(0x1000, at_ms(30)), across);
  const LocationId apart = sample(0x1000, at_ms(50), at_ms(45));
  const LocationId freed = sample(0x1018, at_ms(50));
  EXPECT_EQ(name_of(across), "nothing");
  list(0x1000, 0x20, "first", 5, 5);
  EXPECT_EQ(name_of(freed), "first");
  list(0x1000, 0x10, "second", 20, 20);
  list(0x1000, 0x10, "third", 40, 40);
  list(0x1000, 0x10, "fourth", 60, 60);
  EXPECT_EQ(name_of(across), "first or second");
  EXPECT_EQ(name_of(apart), "third");
  EXPECT_EQ(name_of(freed), "nothing");
}

TEST_F(JitSamples, MayBeInAnyCodeThatIsListedAllAtOnceAfterwards) {
  const LocationId reused = sample(0x1000, at_ms(10));
  const LocationId only = sample(0x2000, at_ms(10));
  for (const char* name : {"a", "b", "c", "d"}) list(0x1000, 0x10, name, 90, 100);
  list(0x2000, 0x10, "only", 90, 100);
  EXPECT_EQ(name_of(reused), "a or b or c or others");
  EXPECT_EQ(name_at(0x1001, 20), "a or b or c or others");
  EXPECT_EQ(name_of(only), "only");
}

TEST_F(JitSamples, AreNotRenamedByASecondFileThatLagsBehind) {
  list(0x1000, 0x10, "old", 0, 10);
  list(0x1000, 0x10, "new", 50, 60);
  const LocationId late = sample(0x1000, at_ms(70));
  list(0x1000, 0x10, "old", 5, 5);
  names.add({{{0x1000}, {0x1010}}, {at_ms(55), at_ms(55)}, "new", {{{.line = 7}}, {"a.js"}}});
  EXPECT_EQ(name_of(late), "new a.js:7");
}

TEST_F(JitSamples, LoseTheOldestNamesOfAHugeListing) {
  constexpr std::uint64_t kListings = 64'000;
  for (std::uint64_t index = 0; index < kListings; ++index) list(index, 1, std::string(1024, 'x'), 0, 0);
  EXPECT_EQ(name_at(0), "nothing");
  EXPECT_EQ(name_at(kListings - 1), std::string(1024, 'x'));
}

TEST(JitName, IsTheSameInEveryTier) {
  const auto expect_one = [](const std::string& name, const std::vector<std::string>& listed) {
    for (const std::string& one : listed) {
      EXPECT_EQ(frame_of_jit_name(one).name, name) << one;
      EXPECT_EQ(frame_of_jit_name(one).identity, frame_of_jit_name(listed[0]).identity) << one;
    }
  };
  std::vector<std::string> tiers;
  for (const char* mark : {"JS:", "JS:~", "JS:^", "JS:+", "JS:*", "JS:+'", "JS:*'", "JS:o+", "JS:o*'",
                           "LazyCompile:*", "Function:^"})
    tiers.push_back(fmt::format("{}open /my app/a.js:1:13", mark));
  expect_one("open", tiers);
  expect_one("get two words", {"JS:~get two words node:fs:3:1", "JS:*get two words node:fs:3:1"});
  expect_one("(anonymous) a.js:9:1", {"Eval:~ /app/a.js:9:1", "JS:^ /app/a.js:9:1"});
  expect_one("decode-3", {"JS:decode-3-liftoff", "JS:decode-3-turbofan"});
  expect_one("App.Grid`1::Sum",
             {"instance int32 [app] App.Grid`1[System.Int32]::Sum(int32[])[QuickJitted]",
              "instance int32 [app] App.Grid`1[System.Int32]::Sum(int32[])[OptimizedTier1]"});
  expect_one("app.Grid.sum", {"int[] app.Grid.sum(int[], java.lang.String)"});
  for (const char* other : {"RegExp:a b.c(d)", "StubRoutines (1)", "TRACE_1::a.lua:3", "JS:*"})
    expect_one(other, {other});
  EXPECT_NE(frame_of_jit_name("JS:*f /a.js:1:1").identity, frame_of_jit_name("JS:*f /b.js:1:1").identity);
}

class PerfMapFile : public JitSamples {
 protected:
  void SetUp() override {
    JitSamples::SetUp();
    map.emplace(as_tree(), "/listings", getuid());
  }

  void read_more(const std::string& text) {
    append(text);
    while (!map->read(add)) {
    }
  }

  std::optional<PerfMap> map;
};

TEST_F(PerfMapFile, IsReadAsItGrows) {
  EXPECT_TRUE(map->read(add));
  read_more("1000 10 first one\nrubbish\nffffffffffffffff 10 wraps\n0x2000 0x10 sec");
  const LocationId waiting = sample(0x2000);
  EXPECT_EQ(name_at(0x100f), "first one");
  EXPECT_EQ(name_at(0x1010), "nothing");
  EXPECT_EQ(name_of(waiting), "nothing");
  read_more("ond\r\n" + std::string(3 * kMaxJitBytesPerRead, 'x') + "\n3000 1 " + std::string(2000, 'y') +
            "\n");
  EXPECT_EQ(name_of(waiting), "second");
  EXPECT_EQ(name_at(0x3000), std::string(kMaxJitNameBytes, 'y'));
}

TEST_F(PerfMapFile, DatesEachLineByWhenItAppeared) {
  read_more("1000 10 old\n");
  const Timestamp before = monotonic_now();
  read_more("");
  read_more("1000 10 new\n");
  EXPECT_EQ(name_of(sample(0x1000, before)), "old");
  EXPECT_EQ(name_at(0x1000), "new");
}

TEST_F(PerfMapFile, ThatIsWrittenInBlocksHasNoExactTimes) {
  read_more("1000 10 old\n");
  const LocationId between = sample(0x1000);
  read_more("");
  read_more("1000 10 new\n2000 10 ha");
  EXPECT_EQ(name_of(between), "new or old");
}

TEST_F(PerfMapFile, MayBeWrittenAnewOrRemoved) {
  read_more("1000 10 old\n1100 10 gone\n1200 10 stays\n");
  const LocationId changed = sample(0x1000);
  const LocationId unchanged = sample(0x1200);
  write_file(path("listings"), "1000 10 new\n1200 10 stays\n1300 10 longer than before\n");
  read_more("");
  EXPECT_EQ(name_of(changed), "new or old");
  EXPECT_EQ(name_of(unchanged), "stays");
  EXPECT_EQ(name_at(0x1000), "new");
  EXPECT_EQ(name_at(0x1100), "nothing");

  append("1400 10 last\n");
  run("rm listings");
  map->read(add);
  EXPECT_EQ(name_at(0x1400), "last");
}

TEST_F(PerfMapFile, OfAnotherUserIsRefused) {
  append("1000 10 planted\n");
  if (getuid() == 0) run("chown 4321 listings");
  map.emplace(as_tree(), "/listings", getuid() + 1);
  read_more("");
  read_more("");
  EXPECT_EQ(name_at(0x1000), "nothing");
  EXPECT_THAT(texts_of(map->take_warnings()), ElementsAre(HasSubstr("another user")));
}

class JitdumpFile : public JitSamples {
 protected:
  template <class Number>
  static std::string numbers(std::initializer_list<Number> values) {
    return std::string(as_text(std::as_bytes(std::span(values))));
  }
  static std::string words(std::initializer_list<std::uint32_t> values) { return numbers(values); }
  static std::string longs(std::initializer_list<std::uint64_t> values) { return numbers(values); }

  static std::string header(std::uint32_t padding = 0, std::uint64_t flags = 0) {
    return words({0x4A695444, 1, 40, 62, padding, 1}) + longs({0, flags});
  }
  static std::string record(std::uint32_t kind, std::uint64_t milliseconds, const std::string& fields) {
    return words({kind, static_cast<std::uint32_t>(16 + fields.size())}) + longs({milliseconds * 1'000'000}) +
           fields;
  }
  static std::string load(std::uint64_t milliseconds, std::uint64_t start, const std::string& name,
                          std::size_t size = 16) {
    return record(0, milliseconds, longs({0, start, start, size, 0}) + name + std::string(size + 1, '\0'));
  }
  static std::string lines(std::uint64_t start, std::uint64_t bias, const std::string& file) {
    return record(2, 1,
                  longs({start, 2, start + bias + 4}) + words({7, 0}) + file + '\0' +
                      longs({start + bias + 8}) + words({9, 0}) + file + '\0');
  }

  void read_more(const std::string& bytes) {
    append(bytes);
    if (!dump) dump.emplace(*as_tree().open("/listings"));
    while (!dump->read(add)) {
    }
  }

  std::optional<Jitdump> dump;
};

TEST_F(JitdumpFile, HasLoadsAndMovesWithTheirTimes) {
  const std::string bytes =
      header() + lines(0x1000, 0, "a.js") + load(10, 0x1000, "moves") + record(4, 10, "unwinding") +
      record(1, 20, longs({0, 0x2000, 0x1000, 0x2000, 16, 0})) + load(30, 0x1000, "follows");
  for (const char byte : bytes) read_more({byte});
  EXPECT_EQ(name_at(0x1000, 19), "moves");
  EXPECT_EQ(name_at(0x1007, 19), "moves a.js:7");
  EXPECT_EQ(name_at(0x2008, 20), "moves a.js:9");
  EXPECT_EQ(name_at(0x1000, 30), "follows");
  EXPECT_EQ(name_at(0x1007, 30), "follows") << "the lines were those of the code before it";

  read_more(load(40, 0x100000, "huge", 3 * kMaxJitBytesPerRead) + load(40, 0x3000, "after"));
  EXPECT_EQ(name_at(0x100000), "huge");
  EXPECT_EQ(name_at(0x3000), "after");
}

TEST_F(JitdumpFile, OfV8HasShiftedLinesOrGarbledOnes) {
  read_more(header(0xDEADBEEF) + lines(0x1000, 64, "a.js") + load(10, 0x1000, "good") +
            lines(0x2000, 64, "\xfeK\x01") + load(10, 0x2000, "garbled"));
  EXPECT_EQ(name_at(0x1004), "good a.js:7");
  EXPECT_EQ(name_at(0x2004), "garbled");
}

TEST_F(JitdumpFile, WithAnotherClockIsDatedByItsGrowth) {
  read_more(header(0, 1) + load(10, 0x1000, "old"));
  const LocationId before = sample(0x1000);
  read_more("");
  read_more(load(20, 0x1000, "new"));
  EXPECT_EQ(name_of(before), "old");
  EXPECT_EQ(name_at(0x1000), "new");
}

TEST_F(JitdumpFile, ThatIsDamagedCostsOnlyNames) {
  const std::string good = header() + lines(0x1000, 0, "a.js") + load(10, 0x1000, "f") +
                           record(1, 20, longs({0, 0x2000, 0x1000, 0x2000, 16, 0})) + load(30, 0x1000, "g");
  std::mt19937 random(1);
  for (int round = 0; round < 500; ++round) {
    std::string bytes = good;
    for (int count = 0; count < 3; ++count) bytes[random() % bytes.size()] = static_cast<char>(random());
    write_file(path("listings"), bytes);
    dump.reset();
    names = {};
    read_more("");
    for (const std::uint64_t address : {0x1004, 0x2008}) {
      const std::string name = name_at(address, 25);
      ASSERT_EQ(printable(name), name);
    }
  }
}

}  // namespace
}  // namespace rsvp

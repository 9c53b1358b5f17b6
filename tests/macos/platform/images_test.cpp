#include <sys/stat.h>

#include <random>

#include "macos/simulation/mac_test.h"
#include "platform/macos/dyld/load_commands.h"
#include "platform/macos/dyld/region_sweep.h"
#include "platform/process/process.h"

namespace rsvp::simulation {
namespace {

using namespace testing;
using Kind = CodeMapping::Kind;
using MacImages = MacTest;

Image cached_library() {
  return {"/usr/lib/system/libsystem_c.dylib",
          {0x1'9000'0000},
          {"_qsort", "_" + std::string(5000, 'x')},
          2,
          MH_DYLIB,
          true};
}

Image dyld() {
  return {"/usr/lib/dyld", {0x1'9100'0000}, {"start"}, 3, MH_DYLINKER, true};
}

std::vector<std::string> paths_in(const Process& process) {
  std::vector<std::string> paths;
  for (const CodeMapping& mapping : process.memory_layout().code) paths.push_back(mapping.path);
  return paths;
}

std::string text_of(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST_F(MacImages, AreListedWithTheirSlidesBesideAJitsCode) {
  const Image game = program();
  load_images(mac(), {cached_library(), game, dyld()});
  mac().memory[{0x1'1000'0000}] = {std::string(vm_page_size, '\0'), VM_PROT_READ | VM_PROT_EXECUTE};
  mac().memory[{0x1'a000'0000}] = {std::string(vm_page_size, '\0'), VM_PROT_READ | VM_PROT_EXECUTE, true};
  const Process process(kTargetPid);
  const auto is = [](Address begin, Kind kind, const std::string& path) {
    return FieldsAre(Range<Address>{begin, begin + vm_page_size}, kind, 0, _, path, _);
  };
  const MemoryLayout layout = process.memory_layout();
  ASSERT_THAT(layout.code,
              ElementsAre(is(game.header, Kind::File, game.path), is({0x1'1000'0000}, Kind::Anonymous, ""),
                          is(cached_library().header, Kind::Kernel, cached_library().path),
                          is(dyld().header, Kind::Kernel, "/usr/lib/dyld")));
  EXPECT_EQ(process.open_mapped_file(layout.code[0])->read(0, 1 << 20), game.bytes());
}

TEST_F(MacImages, TheLoadedSliceOfAUniversalFileIsFound) {
  Image game = program();
  Image other = game;
  other.build = 9;
  game.path = write_file("both", universal_file({{kCpuType, other.bytes()}, {kCpuType, game.bytes()}}));
  load_images(mac(), {game});
  EXPECT_EQ(Process(kTargetPid).memory_layout().code.at(0).file_offset, vm_page_size + other.bytes().size());
}

TEST_F(MacImages, ARebuiltFileIsNotTakenForTheLoadedOne) {
  const Image game = program();
  load_images(mac(), {game});
  Image newer = game;
  newer.build = 9;
  write_file("game", newer.bytes());
  const Process process(kTargetPid);
  const CodeMapping mapping = process.memory_layout().code.at(0);
  EXPECT_FALSE(process.open_mapped_file(mapping));
  EXPECT_THAT(text_of(process.binary_from_memory(mapping)), HasSubstr("_main"));
}

TEST_F(MacImages, AMovedFileIsFollowedAndAFifoIsNotOpened) {
  const Image game = program();
  load_images(mac(), {game});
  std::filesystem::remove(game.path);
  ASSERT_EQ(mkfifo(game.path.c_str(), 0600), 0);
  const std::string moved = mac().memory[game.header].file = write_file("moved", game.bytes());
  EXPECT_THAT(paths_in(Process(kTargetPid)), ElementsAre(moved));
}

TEST_F(MacImages, ACachedImageBecomesASmallFileOfItsOwn) {
  const Image library = cached_library();
  load_images(mac(), {library});
  const Process process(kTargetPid);
  const std::string bytes = text_of(process.binary_from_memory(process.memory_layout().code.at(0)));
  EXPECT_LT(bytes.size(), vm_page_size + 6000);
  const auto commands = macos::LoadCommands::in(*FileTree().open(write_file("rebuilt", bytes)), 0);
  ASSERT_TRUE(commands);

  const auto text = commands->all_of<segment_command_64>(LC_SEGMENT_64).at(0);
  EXPECT_EQ(text.command.fileoff, 0);
  EXPECT_EQ(commands->read_at<section_64>(text.offset + sizeof text.command).offset, Image::kFirstFunction);
  EXPECT_EQ(bytes.substr(Image::kFirstFunction, 0x200), library.bytes().substr(Image::kFirstFunction, 0x200));
  EXPECT_EQ(commands->segment("__DATA")->filesize, 0);
  EXPECT_EQ(commands->segment(SEG_LINKEDIT)->fileoff + commands->segment(SEG_LINKEDIT)->filesize,
            bytes.size());
  EXPECT_EQ(commands->all_of<linkedit_data_command>(LC_DYLD_EXPORTS_TRIE).at(0).command.datasize, 0);

  const auto starts = commands->all_of<linkedit_data_command>(LC_FUNCTION_STARTS).at(0).command;
  EXPECT_EQ(bytes.substr(starts.dataoff, starts.datasize), std::string("\x80\x20\x80\x02\0", 5));
  const symtab_command table = commands->all_of<symtab_command>(LC_SYMTAB).at(0).command;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < table.nsyms; ++i) {
    nlist_64 symbol{};
    std::memcpy(&symbol, &bytes.at(table.symoff + (i * sizeof symbol)), sizeof symbol);
    names.emplace_back(&bytes.at(table.stroff + symbol.n_un.n_strx));
  }
  EXPECT_EQ(names, library.functions);
}

TEST_F(MacImages, RsvpsOwnSharedCacheIsReadOnlyIfItIsTheSame) {
  load_images(mac(), {cached_library()});
  const Process process(kTargetPid);
  const CodeMapping mapping = process.memory_layout().code.at(0);
  mac().exit(0);
  Image own = cached_library();
  map_image(mac().own_memory, own);
  EXPECT_THAT(text_of(process.binary_from_memory(mapping)), HasSubstr("_qsort"));
  own.build = 9;
  map_image(mac().own_memory, own);
  EXPECT_THAT(process.binary_from_memory(mapping), IsEmpty());
}

TEST_F(MacImages, TheListIsReadAgainOnlyOnceItHasChanged) {
  const Image game = program();
  const Process process(kTargetPid);
  EXPECT_THAT(paths_in(process), IsEmpty());
  load_images(mac(), {game, cached_library()});
  ASSERT_THAT(paths_in(process), SizeIs(2));
  const int reads = calls_of("vm_read_overwrite");
  paths_in(process);
  EXPECT_EQ(calls_of("vm_read_overwrite"), reads + 1);

  load_images(mac(), {game, dyld()});
  poke(mac(), kImageInfos + 8, bytes_of(Address{}));  // dyld is at work
  EXPECT_THAT(paths_in(process), ElementsAre(game.path, cached_library().path));
  poke(mac(), kImageInfos + 8, bytes_of(kImageArray));
  EXPECT_THAT(paths_in(process), ElementsAre(game.path, "/usr/lib/dyld"));
}

TEST_F(MacImages, AnExecReplacesEvenCachedOnes) {
  Image library = cached_library();
  load_images(mac(), {library});
  const Process process(kTargetPid);
  paths_in(process);
  mac().exec("/Users/ada/next");
  library.path = "/usr/lib/other.dylib";
  load_images(mac(), {library});
  EXPECT_THAT(paths_in(process), ElementsAre(library.path));
}

TEST_F(MacImages, AHostileListCostsOnlyItsBadEntries) {
  const Image game = program();
  load_images(mac(), {game, cached_library()});
  const auto entry = [](Address header, Address path) {
    return bytes_of(std::array{header, path, Address{}});
  };
  const Address inner = game.header + 0x2000;
  poke(mac(), inner, game.bytes().substr(0, 0x400));
  poke(mac(), kImageArray + 24,
       entry(cached_library().header, {~0ULL}) + entry(game.header, {}) + entry(inner, {}) +
           entry({~0ULL - 3}, {}) + entry(kImageInfos, {}));
  poke(mac(), kImageInfos + 4, bytes_of(UINT32_MAX));
  EXPECT_THAT(paths_in(Process(kTargetPid)), ElementsAre(game.path, "[image at 0x190000000]"));
}

TEST_F(MacImages, DamagedLoadCommandsDoNoHarm) {
  std::mt19937 random(1);
  const Process process(kTargetPid);
  int rebuilt = 0;
  for (int round = 0; round < 400; ++round) {
    Image library = cached_library();
    library.is_cached = false;
    load_images(mac(), {library});
    for (int damage = 0; damage <= round % 4; ++damage) {
      const std::array<std::uint32_t, 5> values{0, 8, UINT32_MAX, 0x8000'0000,
                                                static_cast<std::uint32_t>(random() % 0x10000)};
      poke(mac(), library.header + (random() % 124 * 4), bytes_of(values.at(random() % values.size())));
    }
    Address end;
    for (const CodeMapping& mapping : process.memory_layout().code) {
      EXPECT_LE(std::exchange(end, mapping.range.end), mapping.range.begin);
      EXPECT_LT(mapping.range.begin, mapping.range.end);
      rebuilt += process.binary_from_memory(mapping).empty() ? 0 : 1;
    }
  }
  EXPECT_GT(rebuilt, 100);
}

TEST_F(MacImages, AReadEndsAtAHole) {
  const Address begin{0x1'0000'0000};
  mac().memory[begin] = {std::string(5 * vm_page_size, 'a')};
  mac().memory[begin + (5 * vm_page_size)] = {std::string(vm_page_size, 'b'), VM_PROT_NONE};
  const Process process(kTargetPid);
  std::vector<std::byte> room(8 * vm_page_size);
  EXPECT_EQ(process.read_memory({}, begin + 100, room), (5 * vm_page_size) - 100);
  EXPECT_EQ(process.read_memory({}, begin - 1, room), 0);
}

TEST_F(MacImages, RegionsAreSweptAFewAtATime) {
  const auto page_at = [](std::uint64_t number) { return Address{0x2'0000'0000 + (number * vm_page_size)}; };
  const MacRegion writable{std::string(vm_page_size, '\0'), VM_PROT_READ | VM_PROT_WRITE};
  load_images(mac(), {cached_library()});
  for (std::uint64_t i = 0; i < 300; ++i) mac().memory[page_at(2 * i)] = writable;
  const Process process(kTargetPid);
  EXPECT_THAT(process.memory_layout().writable_ends, SizeIs(300));

  mac().memory[page_at(1)] = writable;
  mac().memory.erase(page_at(598));
  const int calls = calls_of("vm_region_64");
  const std::vector<Address> ends = process.memory_layout().writable_ends;
  EXPECT_EQ(calls_of("vm_region_64") - calls, macos::RegionSweep::kRegionsPerUpdate);
  EXPECT_EQ(ends.front(), page_at(3));
  process.memory_layout();
  EXPECT_EQ(process.memory_layout().writable_ends.back(), page_at(597));
}

}  // namespace
}  // namespace rsvp::simulation

#include "app/watch/incident_folder.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class IncidentFolders : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "rsvp-incidents-XXXXXX";
    root = mkdtemp(name.data());
    path = root / "new/folder";
    open();
  }
  void TearDown() override { std::filesystem::remove_all(root); }

  void open(std::uint64_t limit = 1U << 20U) {
    folder.reset();
    folder.emplace(path, limit);
  }

  // Its recording holds its cause and length, and is padded to that size.
  IncidentFolder::Outcome add(const std::string& cause, int ms, std::size_t bytes = 0,
                              Incident::Kind kind = Incident::Kind::Hitch) {
    const std::string text = cause + std::to_string(ms);
    return folder->add({std::string(key_of(kind)), "game", build_id, cause},
                       {.kind = kind, .length = ms * 1ms}, Date(1'700'000'000s),
                       [&] { return IncidentFiles{text + std::string(bytes, ' '), "page"}; });
  }

  std::vector<std::string> recordings() const {
    std::vector<std::string> texts;
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().extension() == ".rsvp") std::ifstream(entry.path()) >> texts.emplace_back();
    }
    std::ranges::sort(texts);
    return texts;
  }

  std::ptrdiff_t files() const { return std::distance(std::filesystem::directory_iterator(path), {}); }

  std::filesystem::path root;
  std::filesystem::path path;
  std::string build_id = "b1";
  std::optional<IncidentFolder> folder;
};

TEST_F(IncidentFolders, CountRepeatsAndKeepTheWorstThreeAcrossRuns) {
  for (const int ms : {50, 90, 40, 30, 70}) add("save", ms);
  folder->save_counts();
  open();
  EXPECT_EQ(add("save", 51).page, "");
  EXPECT_EQ(add("save", 80).count, 7U);
  add("load", 20);
  EXPECT_THAT(recordings(), ElementsAre("load20", "save70", "save80", "save90"));
  EXPECT_EQ(files(), 9);
  build_id = "b2";
  EXPECT_NE(add("save", 25).page, "") << "the worst of an old build hide nothing of a new one";
}

TEST_F(IncidentFolders, KeepTheLatestCrashesAndAllThatWereAskedFor) {
  for (std::size_t i = 0; i < 5; ++i) {
    EXPECT_NE(add("parse", 0, i, Incident::Kind::Crash).page, "");
    add("asked", 0, 0, Incident::Kind::Requested);
  }
  EXPECT_EQ(recordings().size(), 8U);
}

TEST_F(IncidentFolders, StayWithinTheirLimitAndGiveUpRepeatsFirstAndCrashesLast) {
  constexpr std::size_t kQuarter = 240'000;
  add("crash", 0, kQuarter, Incident::Kind::Crash);
  add("old", 50, kQuarter);
  add("save", 90, kQuarter);
  add("save", 50, kQuarter);
  add("new", 50, kQuarter);
  EXPECT_THAT(recordings(), ElementsAre("crash0", "new50", "old50", "save90"));
  add("newer", 50, kQuarter);
  EXPECT_THAT(recordings(), ElementsAre("crash0", "new50", "newer50", "save90"));
  EXPECT_THAT(add("huge", 50, 5 * kQuarter).failure, HasSubstr("--folder-limit"));
  EXPECT_EQ(recordings().size(), 4U);
}

TEST_F(IncidentFolders, DeleteOnlyWhatTheyWroteAndNobodyHasChanged) {
  const std::filesystem::path page = add("save", 10, 400'000).page;
  const std::filesystem::path own = std::filesystem::path(page).replace_extension(".rsvp");
  std::filesystem::copy_file(own, path / "20200101-000000-game-hitch-save.rsvp");
  std::ofstream(page, std::ios::app) << "my notes";
  std::ofstream(path / "notes.txt") << std::string(2'000'000, 'x');
  open();
  add("load", 10, 900'000);
  EXPECT_FALSE(std::filesystem::exists(own));
  EXPECT_TRUE(std::filesystem::exists(page));
  EXPECT_THAT(recordings(), ElementsAre("load10", "save10"));
}

TEST_F(IncidentFolders, HaveRoomAgainOnceTheUserHasDeletedAnIncident) {
  std::filesystem::path page;
  for (const int ms : {90, 80, 70}) page = add("save", ms).page;
  std::filesystem::remove(page);
  std::filesystem::remove(page.replace_extension(".rsvp"));
  add("save", 20);
  EXPECT_THAT(recordings(), ElementsAre("save20", "save80", "save90"));
}

TEST_F(IncidentFolders, AreMadeAgainOnceTheUserHasDeletedThem) {
  for (const int ms : {90, 80, 70}) add("save", ms);
  std::filesystem::remove_all(path);
  EXPECT_EQ(add("save", 20).count, 4U);
  EXPECT_THAT(recordings(), ElementsAre("save20"));
}

TEST_F(IncidentFolders, DoNotRewriteWhatHadToMakeRoom) {
  add("save", 50, 600'000);
  add("load", 50, 600'000);
  EXPECT_EQ(add("save", 50, 600'000).page, "");
  EXPECT_NE(add("save", 90, 600'000).page, "");
}

TEST_F(IncidentFolders, LoseNothingAndLeaveNothingWhenAWriteFails) {
  for (const int ms : {90, 80, 70}) add("save", ms);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  const rlimit tight{10'000, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const IncidentFolder::Outcome outcome = add("save", 200, 20'000);
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(outcome.failure, HasSubstr("cannot write"));
  EXPECT_THAT(recordings(), ElementsAre("save70", "save80", "save90"));
  EXPECT_EQ(files(), 7);
  EXPECT_NE(add("save", 200).page, "");
}

TEST_F(IncidentFolders, MakePlainFileNamesOfAnyCause) {
  EXPECT_THAT(add("../../$(rm -rf) \xc3\xa4<b>" + std::string(400, 'x'), 1).page,
              testing::MatchesRegex(path.string() + "/[0-9-]+-game-hitch-rm_-rf_b_x+\\.html"));
}

TEST_F(IncidentFolders, RefuseASecondWriterAFileAndAForeignIndex) {
  const auto refuses = [](const std::filesystem::path& where, const char* why) {
    EXPECT_THAT([&] { IncidentFolder(where, 1U << 20U).save_counts(); },
                testing::ThrowsMessage<Error>(HasSubstr(why)));
  };
  refuses(path, "another rsvp");
  std::ofstream(root / IncidentFolder::kIndexName) << "[1]";
  refuses(root, "move it away");
  refuses(root / IncidentFolder::kIndexName, "cannot write");
}

}  // namespace
}  // namespace rsvp

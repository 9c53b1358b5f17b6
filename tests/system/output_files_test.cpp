#include <fcntl.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>

#include "system/support/profiling.h"

namespace rsvp::test {
namespace {

using testing::HasSubstr;

class OutputFiles : public testing::Test {
 protected:
  static bool says(const Child& rsvp, const std::string& text) {
    return eventually([&] { return rsvp.errors().find(text) != std::string::npos; });
  }

  static Child write_under_sudo(const std::string& path) {
    const std::string user = std::to_string(kNobody);
    return Child({RSVP_PROGRAM, "-o", path, "--", "true"},
                 {.environment = {{"SUDO_UID", user}, {"SUDO_GID", user}}});
  }

  const Scratch scratch;
};

TEST_F(OutputFiles, UnderSudoNoLinkInAPathIsFollowedAsRoot) {
  SKIP_UNLESS_ROOT("as sudo gives");
  std::filesystem::create_directories(scratch / "roots/inner");
  std::ofstream(scratch / "roots/inner/old.txt") << "root's own";
  std::filesystem::create_symlink("roots/inner/old.txt", scratch / "to-file.txt");
  std::filesystem::create_symlink("roots/inner", scratch / "to-folder");
  std::filesystem::create_symlink("roots", scratch / "to-parent");
  for (const std::string& path :
       {scratch / "to-file.txt", scratch / "to-folder/old.txt", scratch / "to-folder/new.txt",
        scratch / "to-parent/inner/old.txt", "/dev/.." + scratch / "to-file.txt"}) {
    const Child rsvp = write_under_sudo(path);
    EXPECT_EQ(rsvp.wait(), 1) << path;
    EXPECT_THAT(rsvp.errors(), HasSubstr("follows no symbolic link"));
  }
  EXPECT_EQ(read_file(scratch / "roots/inner/old.txt"), "root's own");
  EXPECT_FALSE(std::filesystem::exists(scratch / "roots/inner/new.txt"));

  EXPECT_EQ(write_under_sudo(scratch / "roots/inner/old.txt").wait(), 0);
  EXPECT_THAT(read_file(scratch / "roots/inner/old.txt"), HasSubstr("rsvp - "));
}

TEST_F(OutputFiles, UnderSudoALinkToWhereTheUserMayWriteIsFollowed) {
  SKIP_UNLESS_ROOT("as sudo gives");
  std::filesystem::create_symlink(".", scratch / "here");
  EXPECT_EQ(write_under_sudo(scratch / "here/run.txt").wait(), 0);
  EXPECT_THAT(read_file(scratch / "run.txt"), HasSubstr("rsvp - "));
}

TEST_F(OutputFiles, ASecondRunLeavesARecordingThatIsBeingWrittenAlone) {
  const std::string path = scratch / "run.rsvp";
  std::filesystem::create_symlink(path, scratch / "link.txt");
  Child first({RSVP_PROGRAM, "-o", path, "--", target("planted"), "5"});
  ASSERT_EQ(first.read_line(), "ready");
  for (const std::string& same : {path, scratch / "link.txt"}) {
    const Child second({RSVP_PROGRAM, "-o", same, "--", "echo", "ran"});
    EXPECT_EQ(second.wait(), 1);
    EXPECT_THAT(second.errors(), HasSubstr("another run"));
    EXPECT_EQ(second.output(), "");
  }
  first.close_input();
  ASSERT_EQ(first.wait(), 0);
  const Child reader({RSVP_PROGRAM, path, "-o", "-"});
  EXPECT_EQ(reader.wait(), 0) << reader.errors();
  EXPECT_THAT(reader.output(), HasSubstr("planted"));
  EXPECT_EQ(Child({RSVP_PROGRAM, "-o", path, "--", "true"}).wait(), 0);
}

TEST_F(OutputFiles, AnInheritedStreamIsAppendedToByAnyOfItsNames) {
  const std::string earlier = std::string(100'000, 'x') + "\n";
  std::filesystem::create_symlink("/dev/stdout", scratch / "link");
  for (const std::string output : {"- >>log", "/dev/stdout >>log", "/dev/stderr 2>>log", "/dev/fd/1 >>log",
                                   "/dev/fd/7 7>>log", "/proc/self/fd/7 7>>log", "link >>log", "log >>log"}) {
    std::ofstream(scratch / "log") << earlier;
    const Child shell({"sh", "-c", "\"$0\" -o " + output + " -- true", RSVP_PROGRAM},
                      {.directory = scratch.path()});
    EXPECT_EQ(shell.wait(), 0) << output;
    const std::string log = read_file(scratch / "log");
    EXPECT_TRUE(log.starts_with(earlier) && log.find("rsvp - ") != std::string::npos) << output;
  }
}

TEST_F(OutputFiles, AFifoWaitsForItsReaderButNotBeyondSigterm) {
  const std::string fifo = scratch / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const Command command{RSVP_PROGRAM, "-o", fifo, "--", "echo", "ran"};
  const Child unread(command);
  ASSERT_TRUE(says(unread, "waiting for a reader"));
  kill(unread.pid(), SIGTERM);
  EXPECT_EQ(unread.wait(), 1);
  EXPECT_EQ(unread.output(), "");

  const Child read_late(command);
  ASSERT_TRUE(says(read_late, "waiting for a reader"));
  const Child reader({"cat", fifo});
  EXPECT_EQ(read_late.wait(), 0);
  EXPECT_EQ(reader.wait(), 0);
  EXPECT_THAT(reader.output(), HasSubstr("The target exited"));
}

TEST_F(OutputFiles, AReaderThatTakesNothingDoesNotOutlastSigterm) {
  const std::string fifo = scratch / "fifo";
  ASSERT_EQ(mkfifo(fifo.c_str(), 0600), 0);
  const Descriptor reader(open(fifo.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  ASSERT_GE(fcntl(reader.get(), F_SETPIPE_SZ, 4096), 0);
  Child rsvp(
      {RSVP_PROGRAM, "--format", "html", "-o", fifo, "-o", scratch / "run.txt", "--", target("planted")});
  ASSERT_EQ(rsvp.read_line(), "ready");
  kill(rsvp.pid(), SIGTERM);
  EXPECT_EQ(rsvp.wait(), 1);
  EXPECT_THAT(rsvp.errors(), HasSubstr("gave up on " + fifo));
  EXPECT_THAT(read_file(scratch / "run.txt"), HasSubstr("rsvp - "));
}

}  // namespace
}  // namespace rsvp::test

#include <arpa/inet.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdlib>
#include <thread>

#include "fixture.h"

namespace rsvp {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The folder has `app`, stripped, and its debug data in `app.debug`.
class SeparateDebugData : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    run(fmt::format("cp '{}' whole && objcopy --only-keep-debug whole app.debug && strip -o app whole",
                    fixture("gcc")));
  }

  void expect_whole_chain(CodeNames& names) const {
    names.learn_more();
    EXPECT_EQ(chain_at(names, address), inline_chain_in_outer());
    EXPECT_THAT(names.take_warnings(), IsEmpty());
  }

  void expect_refusal(const std::string& binary) const {
    const auto names = full_names_of(binary);
    EXPECT_TRUE(names->frames_at(address).at(0).unnamed);
    EXPECT_THAT(texts_of(names->take_warnings()), ElementsAre(HasSubstr("app.debug is from another build")));
  }

  const ModuleAddress address = address_in_outer(fixture("gcc"));
  const std::string build_id = UnwindTable(mapped(fixture("gcc"))).build_id();
};

TEST_F(SeparateDebugData, IsFoundByBuildIdInTheTargetsTree) {
  write_file(
      path(fmt::format("usr/lib/debug/.build-id/{}/{}.debug", build_id.substr(0, 2), build_id.substr(2))),
      contents_of(path("app.debug")));
  const auto names = names_of("/app", as_tree());
  EXPECT_TRUE(names->frames_at(address).at(0).unnamed);
  expect_whole_chain(*names);
}

TEST_F(SeparateDebugData, IsFoundByDebugLink) {
  run("objcopy --add-gnu-debuglink=app.debug app");
  expect_whole_chain(*names_of(path("app")));
  run("mkdir .debug && mv app.debug .debug");
  expect_whole_chain(*names_of(path("app")));
  run("mkdir -p bin usr/lib/debug/bin && mv app bin && mv .debug/app.debug usr/lib/debug/bin");
  expect_whole_chain(*names_of("/bin/app", as_tree()));
}

TEST_F(SeparateDebugData, IsRefusedFromAnotherBuild) {
  run("objcopy --add-gnu-debuglink=app.debug app && objcopy -R .note.gnu.build-id app no_id");
  expect_whole_chain(*names_of(path("no_id")));
  run(fmt::format("objcopy --only-keep-debug '{}' app.debug", fixture("gcc_exported")));
  expect_refusal(path("app"));
  expect_refusal(path("no_id"));
}

TEST_F(SeparateDebugData, IsNeverAFifo) {
  run("objcopy --add-gnu-debuglink=app.debug app && rm app.debug && mkfifo app.debug");
  EXPECT_FALSE(names_of(path("app"))->learn_more());
}

TEST_F(SeparateDebugData, MayBeCompressed) {
  for (const char* method : {"zlib", "zlib-gnu", "zstd"}) {
    if (output_of("objcopy --help").find(method) == std::string::npos)
      GTEST_SKIP() << "objcopy lacks " << method;
    run(fmt::format("objcopy --compress-debug-sections={} whole packed", method));
    expect_whole_chain(*names_of(path("packed")));
  }
}

TEST_F(SeparateDebugData, MayBeMiniDebugInfo) {
  if (!is_installed("xz")) GTEST_SKIP() << "xz is not installed";
  run("objcopy --strip-debug app.debug mini && xz mini && objcopy --add-section .gnu_debugdata=mini.xz app");
  EXPECT_THAT(chain_at(*names_of(path("app")), address), ElementsAre("outer"));
}

TEST_F(SeparateDebugData, MayBeSharedThroughDwz) {
  if (!is_installed("dwz")) GTEST_SKIP() << "dwz is not installed";
  run("cp whole other && dwz -m shared.debug whole other");
  expect_whole_chain(*names_of(path("whole")));

  run("rm shared.debug && mkfifo shared.debug");
  const auto names = full_names_of(path("whole"));
  EXPECT_THAT(chain_at(*names, address), ElementsAre(inline_chain_in_outer()[0]));
  EXPECT_THAT(texts_of(names->take_warnings()), ElementsAre(HasSubstr("shared.debug is missing")));
}

TEST_F(SeparateDebugData, MayBeInADwarf5SupplementaryFile) {
  if (!is_installed("dwz")) GTEST_SKIP() << "dwz is not installed";
  run("cp whole other && dwz -5 -m shared.sup whole other");
  expect_whole_chain(*names_of(path("whole")));

  const ModuleAddress method = marks(fixture("scopes_gcc"), "method")[0];
  run(fmt::format("cp '{}' scopes && cp scopes other && dwz -5 -m shared.sup scopes other",
                  fixture("scopes_gcc")));
  EXPECT_EQ(chain_at(*full_names_of(path("scopes")), method),
            chain_at(*full_names_of(fixture("scopes_gcc")), method));

  const auto of_other_build = full_names_of(path("whole"));
  EXPECT_THAT(chain_at(*of_other_build, address), ElementsAre(inline_chain_in_outer()[0]));
  EXPECT_THAT(texts_of(of_other_build->take_warnings()), ElementsAre(HasSubstr("shared.sup is missing")));
}

TEST_F(SeparateDebugData, MayBeInAPackage) {
  // The packer of binutils knows only DWARF 4, and LLVM's never finishes on gcc's DWARF 5.
  for (const auto& [compiler, packer] : {std::pair("gcc -gdwarf-4", "dwp"),

                                         {"clang-19 -gdwarf-5", "llvm-dwp-19"}}) {
    if (!is_installed(packer)) GTEST_SKIP() << packer << " is not installed";
    SCOPED_TRACE(compiler);
    run(
        fmt::format("{} -O2 -gsplit-dwarf -c '{}' '{}' && gcc -o packed first.o second.o && "
                    "{} -o packed.dwp second.dwo first.dwo && rm *.dwo",
                    compiler, fixture_source("first.c"), fixture_source("second.c"), packer));
    const auto names = full_names_of(path("packed"));
    EXPECT_EQ(chain_at(*names, address_in_outer(path("packed"))), inline_chain_in_outer());
    for (const ModuleAddress copy : marks(path("packed"), "innermost"))
      EXPECT_EQ(names->frames_at(copy).back().name, "innermost");
    EXPECT_THAT(names->take_warnings(), IsEmpty());
  }
}

TEST_F(SeparateDebugData, MayBeSplitAndMoved) {
  run(
      fmt::format("mkdir built && cd built && gcc -O2 -g -gsplit-dwarf -c '{}' '{}' && gcc -o ../split *.o "
                  "&& mv *.dwo ..",
                  fixture_source("first.c"), fixture_source("second.c")));
  run("mkfifo built/first.dwo");
  const ModuleAddress inlined = address_in_outer(path("split"));
  EXPECT_EQ(chain_at(*full_names_of(path("split")), inlined), inline_chain_in_outer());

  run("cp second.dwo first.dwo");
  const auto names = full_names_of(path("split"));
  EXPECT_THAT(chain_at(*names, inlined), ElementsAre("outer " + place_of("shared.h", "MARK(innermost)")));
  EXPECT_THAT(texts_of(names->take_warnings()),
              ElementsAre(HasSubstr("first.dwo is missing or from another build")));
}

class Debuginfod : public SeparateDebugData {
 protected:
  void SetUp() override {
    SeparateDebugData::SetUp();
    if (output_of("PATH=$PATH:/sbin ldconfig -p").find("libdebuginfod.so.1") == std::string::npos) {
      GTEST_SKIP() << "libdebuginfod is not installed";
    }
    setenv("DEBUGINFOD_CACHE_PATH", path("cache").c_str(), 1);
    setenv("no_proxy", "127.0.0.1", 1);
  }

  void TearDown() override {
    unsetenv("DEBUGINFOD_URLS");
    SeparateDebugData::TearDown();
  }

  std::unique_ptr<CodeNames> names_after_download_of(const std::string& served) {
    write_file(path(fmt::format("server/buildid/{}/debuginfo", build_id)), contents_of(served));
    setenv("DEBUGINFOD_URLS", ("file://" + path("server")).c_str(), 1);
    auto names = full_names_of(path("app"));
    for (; names->is_downloading(); names->learn_more()) std::this_thread::sleep_for(1ms);
    return names;
  }
};

TEST_F(Debuginfod, IsNotAskedUnlessSetUp) {
  EXPECT_FALSE(full_names_of(path("app"))->is_downloading());
  EXPECT_FALSE(std::filesystem::exists(path("cache")));
}

TEST_F(Debuginfod, DeliversDebugData) {
  expect_whole_chain(*names_after_download_of(path("app.debug")));
}

TEST_F(Debuginfod, IsNotBelievedAboutTheBuild) {
  const auto names = names_after_download_of(fixture("gcc_exported"));
  EXPECT_TRUE(names->frames_at(address).at(0).unnamed);
  EXPECT_THAT(texts_of(names->take_warnings()), ElementsAre(HasSubstr("from another build")));
}

TEST_F(Debuginfod, ASilentServerHoldsUpNothing) {
  const Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof place;
  ASSERT_EQ(bind(server.get(), reinterpret_cast<sockaddr*>(&place), size), 0);
  ASSERT_EQ(listen(server.get(), 1), 0);
  ASSERT_EQ(getsockname(server.get(), reinterpret_cast<sockaddr*>(&place), &size), 0);
  setenv("DEBUGINFOD_URLS", fmt::format("http://127.0.0.1:{}", ntohs(place.sin_port)).c_str(), 1);

  const auto thread_count = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  // ThreadSanitizer starts a thread of its own along with the first one.
  const std::jthread first([](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(10ms);
  });
  const auto threads_before = thread_count();
  auto names = full_names_of(path("app"));
  pollfd connection{.fd = server.get(), .events = POLLIN};
  ASSERT_EQ(poll(&connection, 1, 30'000), 1);
  EXPECT_FALSE(names->learn_more());
  EXPECT_TRUE(names->is_downloading());
  EXPECT_TRUE(names->frames_at(address).at(0).unnamed);

  // Left alone, the download would wait for 90 seconds.
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  names.reset();
  // libdebuginfod 0.192 looks for a cancellation only once an answer has begun. This one never ends.
  const Descriptor client(accept(server.get(), nullptr, nullptr));
  const std::string_view beginning = "HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\nELF";
  send(client.get(), beginning.data(), beginning.size(), MSG_NOSIGNAL);
  while (thread_count() > threads_before && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(10ms);
  EXPECT_LT(std::chrono::steady_clock::now(), deadline);
}

}  // namespace
}  // namespace rsvp

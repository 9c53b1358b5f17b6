#include <gmock/gmock.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <thread>

#include "arm64/stepper.h"

// Linux's own lies in the vdso, which qemu lacks. This one is the same, down to the nop.
asm(".text\n .globl test_sigreturn\n nop\n test_sigreturn: mov x8, #139\n svc #0");
extern "C" void test_sigreturn();

namespace rsvp::test {
namespace {

void handle_with(int signal, void (*handler)(int), unsigned long flags) {
  constexpr unsigned long kHasRestorer = 0x04000000;
  const struct {
    void (*handler)(int);
    unsigned long flags;
    void (*restorer)();
    std::uint64_t mask;
  } action{handler, flags | kHasRestorer, test_sigreturn, 0};
  ASSERT_EQ(syscall(SYS_rt_sigaction, signal, &action, nullptr, sizeof action.mask), 0);
}

// Unwinds at each instruction, and compares with the calls that were really made.
class EveryInstruction : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string path = program(GetParam() + ".so");
    if (GetParam().starts_with("clang") && !std::filesystem::exists(path))
      GTEST_SKIP() << "clang is not installed";
    stepper.emplace(path, [this](const auto& registers, const auto& frames) { check(registers, frames); });
  }

  void check(const Registers& registers, const std::vector<Address>& true_frames) {
    const Address top{registers[Sp]};
    const Range<Address> aside = stepper->signal_stack();
    const std::array pieces =
        aside.contains(top)
            ? std::array{piece_of({top, aside.end}), piece_of({stack.end - (64U << 10U), stack.end})}
            : std::array{piece_of({top, stack.end}), StackPiece{}};
    const Unwound& unwound = unwinder.unwind(registers, StackMemory(pieces), code);
    std::vector<Address> found;
    for (const auto& [location, stack_pointer, address] : unwound.frames) {
      if (stepper->code().contains(code.address_of(location))) found.push_back(code.address_of(location));
    }
    ++stops;
    most_extents = std::max(most_extents, unwound.extents.size());
    signed_stops += without_signature(registers[X30]) != registers[X30] ? 1 : 0;
    if (unwound.end != StackEnd::Entry) ++incomplete;
    if (unwound.end == StackEnd::Entry ? found != true_frames : !may_be_incomplete)
      wrong << std::hex << " 0x" << true_frames[0] - stepper->base()
            << (unwound.end == StackEnd::Entry ? "" : "?");
  }

  void expect_all_right(int least_stops) {
    EXPECT_GE(stops, least_stops);
    EXPECT_EQ(wrong.str(), "") << "the addresses with a wrong stack, or with an incomplete one (?)";
  }

  bool lacks_unwind_data() const { return GetParam().ends_with("only_frame_pointers"); }

  void interrupt(unsigned long flags) {
    handle_with(SIGUSR1, stepper->function<void(int)>("handler"), flags);
    // Nothing then tells how far above the handler's frame record the signal frame lies.
    may_be_incomplete = lacks_unwind_data();
    stepper->function<long(long, long, long)>("interrupted")(getpid(), gettid(), SIGUSR1);
    expect_all_right(70);
    EXPECT_LT(incomplete, stops - 10);
  }

  std::optional<Stepper> stepper;
  Range<Address> stack = own_stack();
  OwnCode code;
  Unwinder unwinder;
  bool may_be_incomplete = false;
  int stops = 0;
  int signed_stops = 0;
  int incomplete = 0;
  std::size_t most_extents = 0;
  std::ostringstream wrong;
};

TEST_P(EveryInstruction, OfLeavesProloguesEpiloguesAndTailCalls) {
  // Without unwind data, a leaf's jump through a register could as well be a switch. gcc's tail calls use
  // x16.
  may_be_incomplete = GetParam() == "clang_only_frame_pointers";
  stepper->function<long()>("common_frames")();
  expect_all_right(300);
  EXPECT_LE(incomplete, 6) << "calls_tail_through has three instructions, and runs twice";
}

TEST_P(EveryInstruction, OfAllocaRealignmentAndBigFrames) {
  stepper->function<long()>("odd_frames")();
  expect_all_right(100);
}

TEST_P(EveryInstruction, OfRecursion) {
  stepper->function<long()>("recursion")();
  expect_all_right(300);
}

TEST_P(EveryInstruction, OfPltStubsAndCallbacksFromLibc) {
  stepper->function<long()>("through_libc")();
  expect_all_right(150);
}

TEST_P(EveryInstruction, OfASignalHandler) {
  interrupt(0);
}

TEST_P(EveryInstruction, OfASignalHandlerOnItsOwnStack) {
  interrupt(SA_ONSTACK);
  EXPECT_EQ(most_extents, 2U);
}

INSTANTIATE_TEST_SUITE_P(, EveryInstruction,
                         testing::Values("gcc", "gcc_unoptimised", "gcc_no_frame_pointers", "gcc_debug_frame",
                                         "gcc_protected", "gcc_signed_leaves", "gcc_only_frame_pointers",
                                         "clang", "clang_no_frame_pointers", "clang_only_frame_pointers"),
                         [](const auto& run) { return run.param; });

using SignedAddresses = EveryInstruction;

TEST_P(SignedAddresses, AreReallyMet) {
  if ((getauxval(AT_HWCAP) & HWCAP_PACA) == 0) GTEST_SKIP() << "this CPU cannot sign addresses";
  stepper->function<long()>("common_frames")();
  EXPECT_GT(signed_stops, 10);
}

INSTANTIATE_TEST_SUITE_P(, SignedAddresses,
                         testing::Values("gcc_protected", "gcc_signed_leaves", "gcc_only_frame_pointers"),
                         [](const auto& run) { return run.param; });

struct Walk {
  std::size_t frames = 0;
  StackEnd end = StackEnd::NoUnwindData;
};
Walk last_walk;
Range<Address> walked_stack;

void walk_from_here() {
  ucontext_t context{};
  getcontext(&context);
  OwnCode code;
  Unwinder unwinder;
  const Registers registers = registers_in(context);
  const StackPiece piece = piece_of({{registers[Sp]}, walked_stack.end});
  const Unwound& unwound = unwinder.unwind(registers, StackMemory({&piece, 1}), code);
  last_walk = {unwound.frames.size(), unwound.end};
}

TEST(OwnStacks, TwentyThousandFramesAreAllThere) {
  walked_stack = own_stack();
  for (const char* name : {"gcc_no_frame_pointers.so", "gcc_protected.so", "gcc_only_frame_pointers.so"}) {
    void* library = dlopen(program(name).c_str(), RTLD_NOW);
    auto* call = reinterpret_cast<long (*)(long, void (*)())>(dlsym(library, "call_from_depth"));
    call(0, walk_from_here);
    const std::size_t shallow = last_walk.frames;
    call(20'000, walk_from_here);
    EXPECT_EQ(last_walk.end, StackEnd::Entry) << name;
    EXPECT_EQ(last_walk.frames, shallow + 20'000) << name;
    dlclose(library);
  }
}

TEST(OwnStacks, OfAThreadEndsAtItsEntry) {
  last_walk = {};
  std::thread([] {
    walked_stack = own_stack();
    walk_from_here();
  }).join();
  EXPECT_EQ(last_walk.end, StackEnd::Entry);
  EXPECT_GE(last_walk.frames, 4U);
}

TEST(OwnStacks, OfAFiberEndsAtItsEntry) {
  std::vector<std::byte> room(1U << 20U);
  const Address begin{reinterpret_cast<std::uint64_t>(room.data())};
  walked_stack = {begin, begin + room.size()};
  ucontext_t back{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = room.data(), .ss_size = room.size()};
  fiber.uc_link = &back;
  makecontext(&fiber, walk_from_here, 0);
  swapcontext(&back, &fiber);
  EXPECT_EQ(last_walk.end, StackEnd::Entry);
  EXPECT_EQ(last_walk.frames, 2U);
}

}  // namespace
}  // namespace rsvp::test

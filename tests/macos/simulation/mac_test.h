#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "macos/simulation/images.h"
#include "platform/clock.h"
#include "platform/macos/mach/task.h"
#include "simulated_cpu.h"

namespace rsvp::simulation {

template <class Condition>
bool eventually(Condition holds) {
  const Timestamp deadline = monotonic_now() + std::chrono::seconds(60);
  while (!holds()) {
    if (monotonic_now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

// Every test ends by checking that rsvp has left nothing behind, and misused nothing.
class MacTest : public testing::Test {
 protected:
  MacTest() {
    reset_mac();
    std::filesystem::create_directories(folder_);
  }

  void TearDown() override {
    std::filesystem::remove_all(folder_);
    EXPECT_THAT(mac().misuses, testing::IsEmpty());
    EXPECT_THAT(mac().rights, testing::IsEmpty());
    EXPECT_THAT(mac().arrays, testing::IsEmpty());
    EXPECT_EQ(mac().shared->task_suspensions, 0);
    for (std::size_t i = 0; i < mac().threads.size(); ++i)
      EXPECT_FALSE(mac().lives(mac().threads[i]) && mac().shared->suspensions.at(i) != 0) << "thread " << i;
  }

  static constexpr std::uint64_t kFirstThreadId = 0x3'0500'0000;  // too large for a mark, or for a Tid

  // Its stack has a frame record for each of the callers, which go from the innermost out.
  static Tid add_thread(MacThread::Doing doing = MacThread::Doing::Running, Address at = {0x1000},
                        const std::vector<Address>& callers = {}) {
    return change([&](Mac& mac) {
      const Address stack{0x1'6000'0000 + (mac.threads.size() * 0x10'0000)};
      const Address pointer = stack + (4 * vm_page_size) - 0x1000;
      MacThread& thread = mac.threads.emplace_back(MacThread{
          .id = kFirstThreadId + mac.threads.size(), .doing = doing, .program = mac.shared->program});
      thread.registers.set(kInstructionPointer, at.value);
      thread.registers.set(kStackPointer, pointer.value);
      thread.registers.set(kFramePointer, pointer.value + 0x20);
      if (kLinkRegister && !callers.empty()) thread.registers.set(*kLinkRegister, callers[0].value);
      mac.memory[stack] = {std::string(4 * vm_page_size, '\0'), VM_PROT_READ | VM_PROT_WRITE};
      Address record = pointer + 0x20;
      for (const Address caller : callers) {
        poke(mac, record, bytes_of(std::array{record + 0x40, caller}));
        record = record + 0x40;
      }
      return macos::tid_of({thread.id});
    });
  }

  static int calls_of(std::string_view call) {
    return change([&](Mac& mac) { return mac.calls[call]; });
  }

  std::string path_of(const std::string& name) const { return folder_ / name; }

  // Returns its path.
  std::string write_file(const std::string& name, const std::string& bytes) const {
    std::filesystem::remove(folder_ / name);
    std::ofstream(folder_ / name, std::ios::binary) << bytes;
    return folder_ / name;
  }

  // With its file written.
  Image program(std::vector<std::string> functions = {"_main"}) const {
    Image image{.header = {0x1'0230'0000}, .functions = std::move(functions), .type = MH_EXECUTE};
    image.path = write_file("game", image.bytes());
    return image;
  }

 private:
  std::filesystem::path folder_ =
      std::filesystem::path(testing::TempDir()) / ("rsvp-mac-" + std::to_string(getpid()));
};

}  // namespace rsvp::simulation

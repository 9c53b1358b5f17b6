#include "analysis/history/function_class.h"

#include <gtest/gtest.h>

namespace rsvp {
namespace {

FunctionClass class_in(const std::string& module, const std::string& name) {
  return classify({.name = name}, {.name = module});
}

TEST(FunctionClass, TellsTheProgramsOwnCodeFromItsRuntime) {
  EXPECT_EQ(class_in("game", "main").role, FunctionRole::Entry);
  EXPECT_EQ(class_in("game", "Level::load").role, FunctionRole::Named);
  EXPECT_EQ(class_in("game", "std::vector::push_back").role, FunctionRole::Runtime);
  EXPECT_EQ(class_in("libc.so.6", "qsort").role, FunctionRole::Runtime);
  EXPECT_EQ(classify({.name = "game+0x40", .unnamed = true}, {.name = "game"}).role, FunctionRole::Unnamed);
  EXPECT_TRUE(class_in("ld-musl-x86_64.so.1", "read").is_in_c_library);
  EXPECT_FALSE(class_in("libcairo.so.2", "cairo_fill").is_in_c_library);
}

TEST(FunctionClass, TellsRustsOwnTraitMethodsFromTheProgramsAndAPanicFromItsCatcher) {
  const auto role_of = [](const std::string& full_name) {
    return classify({.name = "<T as Trait>::call", .full_name = full_name}, {.name = "game"}).role;
  };
  EXPECT_EQ(role_of("<usize as core::slice::index::SliceIndex<[T]>>::index"), FunctionRole::Runtime);
  EXPECT_EQ(role_of("<game::Level as core::fmt::Display>::fmt"), FunctionRole::Named);
  EXPECT_EQ(role_of("<usize as game::Cost>::cost"), FunctionRole::Named);
  EXPECT_EQ(class_in("game", "core::panicking::panic_fmt").fatal_call, FatalCall::Panic);
  EXPECT_EQ(class_in("game", "std::panicking::catch_unwind").fatal_call, FatalCall::None);
  EXPECT_EQ(class_in("game", "abort_download").fatal_call, FatalCall::None);
}

TEST(FunctionClass, TellsWhatABlockingCallWaitsFor) {
  EXPECT_TRUE(class_in("libc.so.6", "pthread_mutex_lock").locks_mutex);
  EXPECT_FALSE(class_in("libc.so.6", "pthread_cond_wait").locks_mutex);
  EXPECT_TRUE(class_in("libc.so.6", "pthread_cond_wait").has_no_timeout);
  EXPECT_FALSE(class_in("libc.so.6", "pthread_cond_timedwait").has_no_timeout);
  EXPECT_TRUE(class_in("libstdc++.so.6", "std::thread::join").joins_thread);
  EXPECT_TRUE(class_in("game", "glfwSwapBuffers").waits_for_display);
  EXPECT_TRUE(class_in("swrast_dri.so", "swrast_dri.so+0x10").waits_for_display);
}

}  // namespace
}  // namespace rsvp

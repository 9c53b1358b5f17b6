#include "ui/desktop/native_window.h"

#include <glad/gl.h>

#include <GLFW/glfw3.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "model/error.h"

namespace rsvp::ui {
namespace {

constexpr NativeWindow::Size kFirstSize{1280, 800};
constexpr NativeWindow::Size kLeastSize{600, 420};

[[noreturn]] void fail_to_open(const std::string& what) {
  const char* cause = nullptr;
  glfwGetError(&cause);
  throw Error("cannot open a window: " + what + (cause != nullptr ? " (" + std::string(cause) + ")" : ""));
}

KeyCode key_code_of(int key, int scancode) {
  switch (key) {
    case GLFW_KEY_ESCAPE:
      return KeyCode::Escape;
    case GLFW_KEY_F1:
      return KeyCode::F1;
    case GLFW_KEY_UP:
      return KeyCode::Up;
    case GLFW_KEY_DOWN:
      return KeyCode::Down;
    case GLFW_KEY_PAGE_UP:
      return KeyCode::PageUp;
    case GLFW_KEY_PAGE_DOWN:
      return KeyCode::PageDown;
    case GLFW_KEY_HOME:
      return KeyCode::Home;
    case GLFW_KEY_END:
      return KeyCode::End;
    case GLFW_KEY_SPACE:
      return KeyCode::Space;
    default:
      break;
  }
  // By their place, since some layouts need Shift for digits.
  if (key >= GLFW_KEY_0 && key <= GLFW_KEY_9) return static_cast<KeyCode>(key);
  const char* name = glfwGetKeyName(key, scancode);
  if (name == nullptr) return KeyCode::None;
  if (name[0] != '\0' && name[1] == '\0') {
    return static_cast<KeyCode>(std::toupper(static_cast<unsigned char>(name[0])));
  }
  // A layout without Latin letters has them where a US keyboard does.
  return key >= GLFW_KEY_A && key <= GLFW_KEY_Z ? static_cast<KeyCode>(key) : KeyCode::None;
}

GLFWwindow* create_hidden_window() {
  glfwWindowHint(GLFW_VISIBLE, GLFW_FALSE);
  glfwWindowHint(GLFW_SCALE_TO_MONITOR, GLFW_TRUE);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
  glfwWindowHint(GLFW_DEPTH_BITS, 0);
  glfwWindowHint(GLFW_STENCIL_BITS, 0);
  glfwWindowHintString(GLFW_X11_CLASS_NAME, "rsvp");
  glfwWindowHintString(GLFW_X11_INSTANCE_NAME, "rsvp");
  return glfwCreateWindow(kFirstSize.width, kFirstSize.height, "rsvp", nullptr, nullptr);
}

void shrink_to_monitor(GLFWwindow* window) {
  GLFWmonitor* monitor = glfwGetPrimaryMonitor();
  if (monitor == nullptr) return;
  NativeWindow::Size area;
  NativeWindow::Size size;
  glfwGetMonitorWorkarea(monitor, nullptr, nullptr, &area.width, &area.height);
  glfwGetWindowSize(window, &size.width, &size.height);
  if (area.width < kLeastSize.width || area.height < kLeastSize.height) return;
  glfwSetWindowSize(window, std::min(size.width, area.width), std::min(size.height, area.height));
}

}  // namespace

NativeWindow::Library::Library() {
  if (glfwInit() == GLFW_FALSE) fail_to_open("no display");
}

NativeWindow::Library::~Library() {
  glfwTerminate();
}

NativeWindow::NativeWindow() : window_(create_hidden_window(), glfwDestroyWindow) {
  if (!window_) fail_to_open("OpenGL 3.2 is not available");
  glfwMakeContextCurrent(window_.get());
  if (gladLoadGL(glfwGetProcAddress) == 0) fail_to_open("OpenGL failed to load");
  // Frames are rare, and waiting for the monitor would hold up keys.
  glfwSwapInterval(0);
  glfwSetWindowSizeLimits(window_.get(), kLeastSize.width, kLeastSize.height, GLFW_DONT_CARE, GLFW_DONT_CARE);
  shrink_to_monitor(window_.get());
  listen();
}

void NativeWindow::listen() {
  static constexpr auto kInputOf = [](GLFWwindow* window) {
    return static_cast<Input*>(glfwGetWindowUserPointer(window));
  };
  glfwSetWindowUserPointer(window_.get(), &input_);
  glfwSetWindowRefreshCallback(window_.get(),
                               [](GLFWwindow* window) { kInputOf(window)->needs_redraw = true; });
  glfwSetFramebufferSizeCallback(window_.get(),
                                 [](GLFWwindow* window, int, int) { kInputOf(window)->needs_redraw = true; });
  glfwSetKeyCallback(window_.get(), [](GLFWwindow* window, int key, int scancode, int action, int modifiers) {
    if (action == GLFW_RELEASE || (modifiers & (GLFW_MOD_ALT | GLFW_MOD_SUPER)) != 0) return;
    const Key pressed{.code = key_code_of(key, scancode),
                      .shift = (modifiers & GLFW_MOD_SHIFT) != 0,
                      .control = (modifiers & GLFW_MOD_CONTROL) != 0};
    if (const auto command = command_for(pressed, action == GLFW_REPEAT)) {
      kInputOf(window)->commands.push_back(*command);
    }
  });
}

void NativeWindow::show() {
  glfwShowWindow(window_.get());
}

void NativeWindow::hide() {
  glfwHideWindow(window_.get());
}

void NativeWindow::set_title(const std::string& title) {
  if (title == title_) return;
  title_ = title;
  glfwSetWindowTitle(window_.get(), title.c_str());
}

void NativeWindow::present() {
  glfwSwapBuffers(window_.get());
}

NativeWindow::Input NativeWindow::wait(std::chrono::duration<double> timeout) {
  if (timeout.count() > 0) {
    glfwWaitEventsTimeout(timeout.count());
  } else {
    glfwPollEvents();
  }
  return std::exchange(input_, {});
}

void NativeWindow::wake() {
  glfwPostEmptyEvent();
}

NativeWindow::Size NativeWindow::size_in_pixels() const {
  Size size;
  glfwGetFramebufferSize(window_.get(), &size.width, &size.height);
  return size;
}

double NativeWindow::monitor_scale() const {
  float scale = 1;
  glfwGetWindowContentScale(window_.get(), &scale, nullptr);
  return scale;
}

bool NativeWindow::is_iconified() const {
  return glfwGetWindowAttrib(window_.get(), GLFW_ICONIFIED) != 0;
}

bool NativeWindow::was_closed() const {
  return glfwWindowShouldClose(window_.get()) != 0;
}

}  // namespace rsvp::ui

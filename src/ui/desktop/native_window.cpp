#include "ui/desktop/native_window.h"

#include <glad/gl.h>

#include <GLFW/glfw3.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace rsvp::ui {
namespace {

constexpr NativeWindow::Size kFirstSize{1280, 800};
constexpr NativeWindow::Size kLeastSize{360, 240};
constexpr double kDoubleClickSeconds = 0.4;
constexpr double kDoubleClickReach = 4;

[[noreturn]] void fail_to_open(const std::string& what) {
  const char* cause = nullptr;
  glfwGetError(&cause);
  throw Error("cannot open a window: " + what + (cause != nullptr ? " (" + std::string(cause) + ")" : ""));
}

constexpr auto kNamedKeys = std::to_array<std::pair<int, KeyCode>>({
    {GLFW_KEY_ESCAPE, KeyCode::Escape},
    {GLFW_KEY_F1, KeyCode::F1},
    {GLFW_KEY_F7, KeyCode::F7},
    {GLFW_KEY_F8, KeyCode::F8},
    {GLFW_KEY_F9, KeyCode::F9},
    {GLFW_KEY_F10, KeyCode::F10},
    {GLFW_KEY_F11, KeyCode::F11},
    {GLFW_KEY_UP, KeyCode::Up},
    {GLFW_KEY_DOWN, KeyCode::Down},
    {GLFW_KEY_LEFT, KeyCode::Left},
    {GLFW_KEY_RIGHT, KeyCode::Right},
    {GLFW_KEY_PAGE_UP, KeyCode::PageUp},
    {GLFW_KEY_PAGE_DOWN, KeyCode::PageDown},
    {GLFW_KEY_HOME, KeyCode::Home},
    {GLFW_KEY_END, KeyCode::End},
    {GLFW_KEY_SPACE, KeyCode::Space},
    {GLFW_KEY_TAB, KeyCode::Tab},
    {GLFW_KEY_ENTER, KeyCode::Enter},
    {GLFW_KEY_KP_ENTER, KeyCode::Enter},
    {GLFW_KEY_DELETE, KeyCode::Delete},
    {GLFW_KEY_BACKSPACE, KeyCode::Backspace},
});

NativeWindow& owner_of(GLFWwindow* window) {
  return *static_cast<NativeWindow*>(glfwGetWindowUserPointer(window));
}

KeyCode key_code_of(int key, int scancode) {
  for (const auto& [glfw_key, code] : kNamedKeys) {
    if (key == glfw_key) return code;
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

// GLFW 3.4 tries Wayland first, which prints an error if it has no folder for its socket, as under sudo.
void choose_window_system() {
#ifdef GLFW_PLATFORM_X11
  const char* display = std::getenv("WAYLAND_DISPLAY");
  const bool has_wayland =
      display != nullptr && (display[0] == '/' || std::getenv("XDG_RUNTIME_DIR") != nullptr);
  if (!has_wayland && glfwPlatformSupported(GLFW_PLATFORM_X11) == GLFW_TRUE)
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
#endif
}

}  // namespace

NativeWindow::Library::Library() {
  choose_window_system();
  if (glfwInit() == GLFW_FALSE) fail_to_open("no display");
}

NativeWindow::Library::~Library() {
  glfwTerminate();
}

NativeWindow::NativeWindow(const std::optional<WindowGeometry>& geometry)
    : window_(create_hidden_window(), glfwDestroyWindow) {
  if (!window_) fail_to_open("OpenGL 3.2 is not available");
  glfwMakeContextCurrent(window_.get());
  if (gladLoadGL(glfwGetProcAddress) == 0) fail_to_open("OpenGL failed to load");
  // Frames are rare, and waiting for the monitor would hold up keys.
  glfwSwapInterval(0);
  glfwSetWindowSizeLimits(window_.get(), kLeastSize.width, kLeastSize.height, GLFW_DONT_CARE, GLFW_DONT_CARE);
  if (geometry) {
    glfwSetWindowSize(window_.get(), std::max(geometry->width, kLeastSize.width),
                      std::max(geometry->height, kLeastSize.height));
    if (geometry->corner) glfwSetWindowPos(window_.get(), geometry->corner->x, geometry->corner->y);
  } else {
    shrink_to_monitor(window_.get());
  }
  listen();
  listen_to_mouse();
}

void NativeWindow::listen() {
  GLFWwindow* own = window_.get();
  glfwSetWindowUserPointer(own, this);
  glfwSetWindowRefreshCallback(own, [](GLFWwindow* window) { owner_of(window).input_.needs_redraw = true; });
  glfwSetFramebufferSizeCallback(
      own, [](GLFWwindow* window, int, int) { owner_of(window).input_.needs_redraw = true; });
  glfwSetWindowContentScaleCallback(
      own, [](GLFWwindow* window, float, float) { owner_of(window).input_.needs_redraw = true; });
  glfwSetKeyCallback(own, [](GLFWwindow* window, int key, int scancode, int action, int modifiers) {
    if (action == GLFW_RELEASE || (modifiers & (GLFW_MOD_ALT | GLFW_MOD_SUPER)) != 0) return;
    const Key pressed{.code = key_code_of(key, scancode),
                      .shift = (modifiers & GLFW_MOD_SHIFT) != 0,
                      .control = (modifiers & GLFW_MOD_CONTROL) != 0};
    owner_of(window).input_.events.emplace_back(KeyEvent{pressed, action == GLFW_REPEAT});
  });
  glfwSetCharCallback(own, [](GLFWwindow* window, unsigned code) {
    owner_of(window).input_.events.emplace_back(TextEvent{encode_utf8(code)});
  });
}

void NativeWindow::listen_to_mouse() {
  using Kind = MouseEvent::Kind;
  GLFWwindow* own = window_.get();
  glfwSetCursorPosCallback(own, [](GLFWwindow* window, double x, double y) {
    owner_of(window).pointer_ = {x, y};
    owner_of(window).add_mouse_event(Kind::Move);
  });
  glfwSetCursorEnterCallback(own, [](GLFWwindow* window, int entered) {
    if (entered == GLFW_FALSE) owner_of(window).add_mouse_event(Kind::Leave);
  });
  glfwSetMouseButtonCallback(own, [](GLFWwindow* window, int button, int action, int) {
    owner_of(window).add_press(button, action);
  });
  glfwSetScrollCallback(own, [](GLFWwindow* window, double, double turn) {
    NativeWindow& owner = owner_of(window);
    owner.wheel_ -= turn;
    const auto notches = static_cast<int>(owner.wheel_);
    owner.wheel_ -= notches;
    if (notches != 0) owner.add_mouse_event(Kind::Wheel, notches);
  });
}

void NativeWindow::add_press(int button, int action) {
  using Kind = MouseEvent::Kind;
  if (button == GLFW_MOUSE_BUTTON_RIGHT && action == GLFW_PRESS) add_mouse_event(Kind::RightPress);
  if (button != GLFW_MOUSE_BUTTON_LEFT) return;
  if (action == GLFW_RELEASE) return add_mouse_event(Kind::Release);
  const double now = glfwGetTime();
  const bool is_second =
      now - pressed_at_seconds_ < kDoubleClickSeconds &&
      std::hypot(pointer_.x - pressed_at_.x, pointer_.y - pressed_at_.y) < kDoubleClickReach;
  pressed_at_ = pointer_;
  pressed_at_seconds_ = is_second ? -1 : now;
  add_mouse_event(is_second ? Kind::SecondPress : Kind::Press);
}

void NativeWindow::add_mouse_event(MouseEvent::Kind kind, int notches) {
  // Screen coordinates are not pixels everywhere.
  int width = 0;
  glfwGetWindowSize(window_.get(), &width, nullptr);
  const double density = static_cast<double>(size_in_pixels().width) / std::max(1, width);
  const auto is_held = [&](int left, int right) {
    return glfwGetKey(window_.get(), left) == GLFW_PRESS || glfwGetKey(window_.get(), right) == GLFW_PRESS;
  };
  // Of several moves in a row, only the last matters.
  const auto* last = input_.events.empty() ? nullptr : std::get_if<MouseEvent>(&input_.events.back());
  if (last != nullptr && last->kind == kind && kind == MouseEvent::Kind::Move) input_.events.pop_back();
  input_.events.emplace_back(MouseEvent{kind, static_cast<int>(pointer_.x * density),
                                        static_cast<int>(pointer_.y * density), notches,
                                        is_held(GLFW_KEY_LEFT_SHIFT, GLFW_KEY_RIGHT_SHIFT),
                                        is_held(GLFW_KEY_LEFT_CONTROL, GLFW_KEY_RIGHT_CONTROL)});
}

void NativeWindow::toggle_maximised() {
  if (glfwGetWindowAttrib(window_.get(), GLFW_MAXIMIZED) != 0) return glfwRestoreWindow(window_.get());
  glfwMaximizeWindow(window_.get());
}

void NativeWindow::copy(const std::string& text) {
  glfwSetClipboardString(window_.get(), text.c_str());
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

bool NativeWindow::is_on_screen() const {
  return glfwGetWindowAttrib(window_.get(), GLFW_VISIBLE) != 0 &&
         glfwGetWindowAttrib(window_.get(), GLFW_ICONIFIED) == 0;
}

bool NativeWindow::was_closed() const {
  return glfwWindowShouldClose(window_.get()) != 0;
}

}  // namespace rsvp::ui

#include "display.h"

#include <glad/gl.h>

#include <GLFW/glfw3.h>

#include <cstdlib>

namespace demo {

Display::Display() : window_(nullptr, glfwDestroyWindow) {
#ifdef GLFW_PLATFORM_X11
  // Without that folder, as under sudo, GLFW's try at Wayland would only print an error.
  if (std::getenv("XDG_RUNTIME_DIR") == nullptr && glfwPlatformSupported(GLFW_PLATFORM_X11) == GLFW_TRUE)
    glfwInitHint(GLFW_PLATFORM, GLFW_PLATFORM_X11);
#endif
  if (glfwInit() == GLFW_FALSE) return;
  glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
  glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 2);
  glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
  glfwWindowHint(GLFW_OPENGL_FORWARD_COMPAT, GLFW_TRUE);
  glfwWindowHint(GLFW_FOCUSED, GLFW_FALSE);  // the keys are for the profiler
  window_.reset(glfwCreateWindow(kWidth, kHeight, "Bouncing balls", nullptr, nullptr));
  if (!window_) return;
  glfwMakeContextCurrent(window_.get());
  if (gladLoadGL(glfwGetProcAddress) == 0) {
    window_.reset();
    return;
  }
  glfwSwapInterval(0);  // the program paces itself

  // Both last as long as the window's context.
  GLuint texture = 0;
  GLuint framebuffer = 0;
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, kWidth, kHeight, 0, GL_BGRA, GL_UNSIGNED_BYTE, nullptr);
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, texture, 0);
}

Display::~Display() {
  window_.reset();
  glfwTerminate();
}

bool Display::was_closed() const {
  return glfwWindowShouldClose(window_.get()) != 0;
}

void Display::present(const Image& image) {
  int width = 0;
  int height = 0;
  glfwGetFramebufferSize(window_.get(), &width, &height);
  glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, kWidth, kHeight, GL_BGRA, GL_UNSIGNED_BYTE, image.data());
  glBlitFramebuffer(0, 0, kWidth, kHeight, 0, height, width, 0, GL_COLOR_BUFFER_BIT, GL_NEAREST);
  glfwSwapBuffers(window_.get());
  glfwPollEvents();
}

}  // namespace demo

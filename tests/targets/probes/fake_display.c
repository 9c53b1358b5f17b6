// The layers that a frame passes through, under their real names. It needs no display.
#include "../target.h"

FRAME void xcb_put_image(void* connection, int format, int drawable, int gc, int width, int height, int x,
                         int y) {
  __asm__ volatile("" ::"r"(connection), "r"(format), "r"(drawable), "r"(gc), "r"(width), "r"(height), "r"(x),
                   "r"(y));
}

// NOLINTBEGIN(readability-identifier-naming)
FRAME void glXSwapBuffers(void* display, int drawable) {
  for (int strip = 0; strip < 3; ++strip) xcb_put_image(display, 2, drawable, 0, 640, 100, 0, strip * 100);
}

FRAME void glfwSwapBuffers(void* window) {
  glXSwapBuffers(window, 7);
}
// NOLINTEND(readability-identifier-naming)

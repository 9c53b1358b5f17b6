// A GLFW window that draws for ever, and prints a line for each key press.
#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include "../target.h"

static void on_key(GLFWwindow* window, int key, int scancode, int action, int modifiers) {
  (void)window, (void)scancode, (void)modifiers;
  if (action != GLFW_RELEASE) printf("key %d\n", key);
  fflush(stdout);
}

int main(void) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  GLFWwindow* window = glfwInit() ? glfwCreateWindow(64, 64, "typing", NULL, NULL) : NULL;
  if (window == NULL) return 1;
  glfwMakeContextCurrent(window);
  glfwSetKeyCallback(window, on_key);
  while (!glfwWindowShouldClose(window)) {
    glfwSwapBuffers(window);
    glfwWaitEventsTimeout(0.01);
  }
  return 0;
}

// Shows 20 frames through the real libwayland, to a socket that nobody reads.
#include <sys/socket.h>
#include <wayland-client.h>

#include "../target.h"

int main(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) return 1;
  struct wl_registry* registry = wl_display_get_registry(wl_display_connect_to_fd(ends[0]));
  struct wl_compositor* compositor = wl_registry_bind(registry, 1, &wl_compositor_interface, 1);
  struct wl_shm_pool* pool = wl_shm_create_pool(wl_registry_bind(registry, 2, &wl_shm_interface, 1), 0, 4);
  struct wl_buffer* buffer = wl_shm_pool_create_buffer(pool, 0, 1, 1, 4, 0);
  struct wl_surface* surface = wl_compositor_create_surface(compositor);
  struct wl_region* region = wl_compositor_create_region(compositor);
  meet_test();
  for (int i = 0; i < 20; ++i) {
    wl_region_add(region, 1, 1, 1, 1);  // it has the opcode of attach
    usleep(3000);
    wl_surface_attach(surface, buffer, 0, 0);
    wl_surface_damage(surface, 0, 0, 1, 1);
    wl_surface_commit(surface);
    usleep(3000);
  }
  puts("done");
  meet_test();
  return 0;
}

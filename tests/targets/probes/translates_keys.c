// For each line of input, translates a key as a toolkit does, and ends a frame.
#include <xkbcommon/xkbcommon-compose.h>
#include <xkbcommon/xkbcommon.h>

#include "../target.h"

enum { KeyA = 38 };

static const char keymap_text[] =
    "xkb_keymap { xkb_keycodes { <A> = 38; }; xkb_types { }; xkb_compat { };"
    "xkb_symbols { key <A> { [ a ] }; }; };";

FRAME void draw(void) {
  churn(1);
}

int main(void) {
  struct xkb_context* context = xkb_context_new(XKB_CONTEXT_NO_DEFAULT_INCLUDES);
  struct xkb_keymap* keymap = xkb_keymap_new_from_string(context, keymap_text, XKB_KEYMAP_FORMAT_TEXT_V1,
                                                         XKB_KEYMAP_COMPILE_NO_FLAGS);
  if (keymap == NULL) return 1;
  struct xkb_state* state = xkb_state_new(keymap);
  struct xkb_compose_state* compose = xkb_compose_state_new(
      xkb_compose_table_new_from_buffer(context, "\n", 1, "C", XKB_COMPOSE_FORMAT_TEXT_V1,
                                        XKB_COMPOSE_COMPILE_NO_FLAGS),
      XKB_COMPOSE_STATE_NO_FLAGS);
  meet_test();
  draw();
  char line[16];
  while (fgets(line, sizeof line, stdin) != NULL) {
    const xkb_keysym_t sym = line[0] == 's' ? XKB_KEY_Shift_L : xkb_state_key_get_one_sym(state, KeyA);
    if (line[0] != 'r') xkb_compose_state_feed(compose, sym);
    draw();
    puts("done");
    fflush(stdout);
  }
  return 0;
}

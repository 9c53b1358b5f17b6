// For each line of input, translates a key as a toolkit does, and ends a frame.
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
  meet_test();
  draw();
  char line[8];
  while (fgets(line, sizeof line, stdin) != NULL) {
    usleep(10000);
    if (line[0] == 's' && xkb_state_key_get_one_sym(state, KeyA) != XKB_KEY_a) return 2;
    if (line[0] == 't' && xkb_state_key_get_utf8(state, KeyA, line, sizeof line) != 1) return 3;
    draw();
    puts("done");
    fflush(stdout);
  }
  return 0;
}

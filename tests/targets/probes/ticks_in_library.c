// Ten calls in all, with that of the library's constructor, and an exit at once.
void library_tick(void);

int main(void) {
  for (int i = 0; i < 9; ++i) library_tick();
  return 0;
}

void tick(void);
void f(unsigned short times) {
  if (times > 3) {
    tick();
  }
}

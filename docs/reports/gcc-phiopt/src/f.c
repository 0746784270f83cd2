float a;
void f(void) {
  a = 1 < a ? 1 : a;
}

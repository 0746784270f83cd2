void f(int *);
void g(int *a, int b) {
  int c[2] = {__builtin_memcmp(a, "on", 2) == 0, b == 0};
  f(c);
}

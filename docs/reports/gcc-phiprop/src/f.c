unsigned long long a;
int f(void);
void g(void) {
  unsigned long long b = f();
  *(b ? &b : &a) |= 0;
}

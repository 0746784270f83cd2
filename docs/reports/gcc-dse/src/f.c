struct S {
  int a;
  int b;
  int c : 1;
  int d;
};
struct S f(void) {
  return (struct S){0, 0, 0, 1};
}

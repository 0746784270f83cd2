struct S {
  int a[8];
};
void f(struct S *b) {
  struct S c = (struct S){0};
  c.a[0] = 0;
  *b = c;
}

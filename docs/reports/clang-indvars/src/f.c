struct S {
  int a;
};
void f(int n, struct S *b) {
  int c = 0;
  while (c < n)
    c += n;
  b->a = c;
}

void f(int *a, unsigned *b, int *c) {
  long d = 0;
  for (int i = 0; i < 3; i++)
    d += a[i] * b[i];
  c[0] = d;
}

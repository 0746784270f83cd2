void f(int a, int *b) {
  if (a)
    b[a & 1] = 0;
  else
    b[0] = 0;
}

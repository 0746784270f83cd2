void f(int n, int *a) {
  for (char i = 0; i != n; i++)
    a[0] = 0;
}

void f(char *a, int n) {
  for (int j = 0; j != n; j++)
    a[j] = 0;
}

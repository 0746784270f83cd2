int f(int n) {
  int a = 0;
  while (a < n)
    a += n;
  return a;
}

int f(int a, int n) {
  int b = 0;
  for (int j = 0; j < 4; j++)
    while (b <= n)
      b += 4;
  a = b;
  return a;
}

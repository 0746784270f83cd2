int f(void) {
  int a[4] = {0};
  for (int i = 0; i < 4; i++)
    a[i] = a[i] * 2;
  return a[0];
}

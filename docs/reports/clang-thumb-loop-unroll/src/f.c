int a;
void f(void) {
  for (int j = 0; j < 32; j++)
    *&a ^= 1;
}

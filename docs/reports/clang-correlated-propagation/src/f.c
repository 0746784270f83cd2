void f(void);
void g(int *a) {
  unsigned char i = 0;
  do {
    int j = 0;
    do {
      f();
      a[i] = 0;
    } while (++j < 3);
  } while (++i < 2);
}

void f(int *a) {
  a[0] = a[0] + 1;
  a[1] = a[0] + 1;
}

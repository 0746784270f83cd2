void f(double *a, double *b) {
  a[0] = a[6] < b[6] ? a[6] : b[6];
  a[0] = a[7] < b[7] ? a[7] : b[7];
}

unsigned f(unsigned a, unsigned b) {
  unsigned sum = a + b;
  return sum;
}

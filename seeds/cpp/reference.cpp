void f(unsigned &total, unsigned step) {
  total += step;
}

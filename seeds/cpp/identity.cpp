unsigned f(unsigned a) {
  return a;
}

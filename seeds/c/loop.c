unsigned f(const unsigned char *in) {
  unsigned sum = 0;
  for (int i = 0; i < 4; i++) {
    sum += in[i];
  }
  return sum;
}

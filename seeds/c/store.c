void f(unsigned char *out, unsigned char value) {
  out[0] = value;
}

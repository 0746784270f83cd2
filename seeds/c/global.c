unsigned long long total;
void f(unsigned long long step) {
  total += step;
}

int a;
void f(void) {
  int b = 0;
  for (int i = 0; i != 10; i++)
    switch (b) {
    case 0:
      b = 2;
      break;
    case 1:
      a = 0;
    case 2:
      b = i == 0;
    }
}

int f(int a) {
  int b = 1;
  switch (a) {
  case 1:
    b = 0;
    break;
  case 2:
    b = 7;
    break;
  case 4:
    b = 2;
  }
  return b;
}

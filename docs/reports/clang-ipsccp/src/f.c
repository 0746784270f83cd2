void f(int n) {
  int a = 0;
  for (int j = 0; j < n; j++)
    switch (a) {
    case 0:
      a = 2;
      break;
    case 1:
      a = n & 1;
    case 2:
    case 3:
      a;
    }
}

struct S {
  long a;
  int b;
};
struct S f(struct S c) {
  return (struct S){1, c.a};
}

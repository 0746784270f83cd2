struct point {
  unsigned x, y;
};
unsigned f(const point &p, unsigned scale) {
  return p.x * scale + p.y;
}

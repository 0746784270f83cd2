/* What every driver starts with. It includes no header, so it clashes with no program's names.
   It is compiled under the program's standard, which may be C89. */
#define BH_ELEMENTS 256

extern int bh_flush(void *) __asm__("fflush");
extern int bh_scan(const char *, const char *, ...) __asm__("sscanf");
extern void *bh_allocate(__SIZE_TYPE__, __SIZE_TYPE__) __asm__("aligned_alloc");
extern void bh_exit(int) __asm__("_exit") __attribute__((noreturn));

static unsigned long long bh_state = 1, bh_hash;
static int bh_program, bh_input;

static unsigned long long bh_random(void) {
  bh_state = bh_state * 6364136223846793005ull + 1442695040888963407ull;
  return bh_state ^ bh_state >> 29;
}

static void bh_mix(unsigned long long value) {
  bh_hash = (bh_hash ^ value) * 0x100000001b3ull;
  bh_hash ^= bh_hash >> 31;
}

/* The sign and payload of a NaN are open, so all NaNs count as one. */
static void bh_mix_float(double value) {
  unsigned long long bits = 1;
  if (value == value) __builtin_memcpy(&bits, &value, sizeof value);
  bh_mix(bits);
}

/* Inputs 0 and 1 are all small, so that a program that indexes by its data can run clean. */
static unsigned long long bh_integer(int is_signed, int is_count) {
  static const long long edges[] = {0, -1, 255, 256, 32767, 65536, 0x7fffffff, -0x7fffffff - 1, 0x7fffffffffffffff};
  unsigned long long random = bh_random() >> 8;
  if (bh_input < 2) return bh_input ? random % 3 : 2 + random % 6;
  if (is_count) return random % 65;
  if (bh_input >= 8) return edges[random % 9];
  if (is_signed) return random % 129 - (bh_input % 2 ? 64 : 0);
  return bh_input % 2 ? random % 70 : bh_random();
}

static void *bh_new(unsigned long long size) {
  unsigned long long *words = bh_allocate(64, (size + 63) / 64 * 64), at;
  unsigned char *block = (unsigned char *)words;
  for (at = 0; at * 8 < size; at++)
    words[at] = bh_input == 1 ? 0 : bh_input == 0 ? 1 + bh_random() % 3 : bh_random();
  /* Whatever is read as a string ends. */
  if (size >= BH_ELEMENTS) block[size - 1] = 0;
  return block;
}

static void bh_float(void *place, unsigned size) {
  long double extended = (int)(bh_random() >> 40) % 64 / 4.0 - (bh_input % 2 ? 4 : 0);
  double wide = extended;
  float narrow = extended;
  __builtin_memcpy(place, size == 4 ? (void *)&narrow : size == 8 ? (void *)&wide : (void *)&extended, size > 16 ? 16 : size);
}

static void bh_flag(void *place, unsigned size) {
  __builtin_memset(place, 0, size);
  *(unsigned char *)place = bh_random() >> 40 & 1;
}

static void bh_point(void *place, void *target) { __builtin_memcpy(place, &target, sizeof target); }

static long bh_callback(void) {
  bh_mix(7);
  return 0;
}

static void bh_report(void) {
  __builtin_printf("\n@%d:%d %llx\n", bh_program, bh_input, bh_hash);
  bh_flush(0);
}

__attribute__((noreturn)) static void bh_leave(void) {
  bh_report();
  bh_exit(0);
}

#define BH_MAIN                                                   \
  int main(int count, char **runs) {                              \
    int at;                                                       \
    for (at = 1; at < count; at++) {                              \
      bh_scan(runs[at], "%d:%d", &bh_program, &bh_input);         \
      bh_state = bh_input + 1, bh_hash = 0;                       \
      bh_run(bh_program);                                         \
      bh_report();                                                \
    }                                                             \
    return 0;                                                     \
  }

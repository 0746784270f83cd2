#include <cstdio>
#include <type_traits>

namespace bh {
static unsigned long long state, hash;
static int input;

/* Inputs 0 and 1 are all small, so that a program that indexes by its data can run clean. */
static unsigned long long next() {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return (state >> 33) % (input < 2 ? 4 : input < 8 ? 65 : 1ull << 31);
}

template <class T> using Plain = typename std::remove_cv<T>::type;
template <class T> using IsNumber = std::integral_constant<bool, std::is_arithmetic<T>::value>;

/* What is no number starts as its constructor leaves it. */
template <class T> void fill(T &value, std::true_type) { value = static_cast<T>(next()); }
template <class T> void fill(T &, std::false_type) {}
template <class T> void mix(const T &value, std::true_type) { hash = (hash ^ static_cast<long long>(value)) * 0x100000001b3ull; }
template <class T> void mix(const T &, std::false_type) {}

template <class T> struct Array {
  Plain<T> values[256] = {};
  Array() { for (auto &value : values) fill(value, IsNumber<T>()); }
  ~Array() { for (auto &value : values) mix(value, std::is_integral<T>()); }
};
template <class T> struct Input : Array<T> { T get() { return this->values[0]; } };
template <class T> struct Input<T &> : Array<T> { T &get() { return this->values[0]; } };
template <class T> struct Input<T *> : Array<T> { T *get() { return this->values; } };

template <class F, class... G> void finish(F function, std::true_type, G &&...given) { function(given...); }
template <class F, class... G> void finish(F function, std::false_type, G &&...given) {
  auto &&result = function(given...);
  mix(result, std::is_integral<typename std::decay<decltype(result)>::type>());
}

/* One argument after another, so that they are made in a fixed order. */
template <class R, class... A> struct Caller {
  template <class F, class... G> static void call(F function, G &&...given) { finish(function, std::is_void<R>(), given...); }
};
template <class R, class A, class... Rest> struct Caller<R, A, Rest...> {
  template <class F, class... G> static void call(F function, G &&...given) {
    Input<A> own;
    Caller<R, Rest...>::call(function, given..., own.get());
  }
};

template <class R, class... A> void call(R (*function)(A...)) {
#ifdef __cpp_exceptions
  try {
    Caller<R, A...>::call(function);
  } catch (...) {
    hash += 1;
  }
#else
  Caller<R, A...>::call(function);
#endif
}
} // namespace bh

int main(int, char **runs) {
  std::sscanf(runs[1], "0:%d", &bh::input);
  bh::state = bh::input + 1;
  BH_CALLS
  std::printf("\n@%s %llx\n", runs[1], bh::hash);
}

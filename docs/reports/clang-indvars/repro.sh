#!/bin/sh
# Exits 1 if the fault is there, 0 if it is not, and 125 if that can't be told, as `git bisect run` expects.
# To try another compiler: SUSPECT=path/to/compiler ./repro.sh. REFERENCE names the other side's.
export LC_ALL=C
here=$(cd "$(dirname "$0")" && pwd) && work=$(mktemp -d) || exit 125
trap 'rm -rf "$work"' EXIT
absolute() { case $1 in /*) printf %s "$1" ;; */*) printf %s "$PWD/$1" ;; *) printf %s "$1" ;; esac; }

[ -n "$SUSPECT" ] || SUSPECT=clang-23
[ -n "$REFERENCE" ] || REFERENCE=clang-14
SUSPECT=$(absolute "$SUSPECT") REFERENCE=$(absolute "$REFERENCE")
suspect() (
  cp -R "$here/src" "$work/suspect" && cd "$work/suspect" || exit 126
  "$SUSPECT" -Oz -c f.c -o out.o
)
reference() (
  cp -R "$here/src" "$work/reference" && cd "$work/reference" || exit 126
  "$REFERENCE" -Oz -c f.c -o out.o
)

# The fault is there while half of the reported gap is.
least=11 judged='code rodata data'
command -v readelf >/dev/null || exit 125
size_of() {
  readelf -SW "$1" | sed -n 's/^ *\[ *[0-9]*\] //p' | {
    total=0
    while read -r name type _ _ bytes _ flags _; do
      case $flags in *A*) ;; *) continue ;; esac
      case $flags:$type:$name in
        *X*:*:*) class=code ;;
        *:*:.eh_frame* | *:*:.gcc_except_table* | *:*:.ARM.ex* | *:*:.sframe*) class=unwind ;;
        *:NOBITS:*) class=bss ;;
        *W*:*:*) class=data ;;
        *:PROGBITS:*) class=rodata ;;
        *) class=other ;;
      esac
      case " $judged " in *" $class "*) total=$((total + 0x$bytes)) ;; esac
    done
    echo "$total"
  }
}
suspect && reference || exit 125
ours=$(size_of "$work/suspect/out.o") theirs=$(size_of "$work/reference/out.o")
[ -n "$ours" ] && [ -n "$theirs" ] || exit 125
echo "suspect $ours bytes, reference $theirs bytes"
[ $((ours - theirs)) -lt "$least" ]

size_of() {
  readelf -h "$1" >/dev/null || return
  total=0
  readelf -SW "$1" | sed -n 's/^ *\[ *[0-9]*\] //p' >"$work/sections"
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
  done <"$work/sections"

  # COMMON variables are in no section until they are linked.
  readelf -sW "$1" >"$work/symbols"
  while read -r _ _ bytes _ _ _ section _; do
    case "$section: $judged " in COM:*" bss "*) total=$((total + bytes)) ;; esac
  done <"$work/symbols"
  echo "$total"
}

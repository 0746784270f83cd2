# A function counts with the parts and copies that the compiler made of it. Code with several names counts once.
size_of() {
  set -f
  readelf -sW "$1" | while read -r _ address bytes type rest; do
    name=${rest##* } rest=${rest% *}
    section=${rest##* }
    case $type:$section in *:UND) continue ;; FUNC:* | IFUNC:*) ;; *) continue ;; esac
    for function in $judged; do
      case $name in $function | $function.*) echo "$section $address $bytes" ;; esac
    done
  done | sort -u | {
    total=
    while read -r _ _ bytes; do total=$((total + bytes)); done
    echo "$total"
  }
}

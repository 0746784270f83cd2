size_of() {
  awk '/ STEXT .*size=|\.jump.* SRODATA .*size=/ { sub(/.* size=/, ""); total += $1 } END { print total + 0 }' "${1%/*}/listing"
}

# A section is its number, its size at seven bits a byte, and then its content.
size_of() {
  od -An -v -tu1 "$1" | awk -v judged=" $judged " '
    { for (field = 1; field <= NF; field++) byte[count++] = $field + 0 }
    END {
      for (at = 8; at < count; at += bytes) {
        section = byte[at++]
        bytes = 0
        weight = 1
        do { bytes += byte[at] % 128 * weight; weight *= 128 } while (byte[at++] >= 128)

        class = section == 0 ? "none" : section == 10 ? "code" : section == 11 ? "data" : "other"
        if (index(judged, " " class " ")) total += bytes
      }
      print total + 0
    }'
}

# It reads the headers of the sections itself, so that it needs none of Apple's tools.
size_of() {
  od -An -v -tu1 "$1" | awk -v judged=" $judged " '
    function word(at) { return byte[at] + 256 * (byte[at + 1] + 256 * (byte[at + 2] + 256 * byte[at + 3])) }
    function text(at,  letters, i) {
      for (i = 0; i < 16 && byte[at + i]; i++) letters = letters sprintf("%c", byte[at + i])
      return letters
    }
    function class(name, segment) {
      if (name ~ /^__(eh_frame|unwind_info|compact_unwind|gcc_except_tab)$/) return "unwind"
      if (segment == "__DWARF" || segment == "__LLVM") return "none"
      if (segment == "__TEXT") return name ~ /^__(text$|StaticInit$|stub)/ ? "code" : "rodata"
      if (name ~ /^__(bss|common|thread_bss)$/) return "bss"
      return segment ~ /^__DATA/ ? "data" : "other"
    }
    { for (field = 1; field <= NF; field++) byte[count++] = $field + 0 }
    END {
      wide = byte[0] == 207
      command = wide ? 32 : 28
      for (left = word(16); left > 0; left--) {
        if (word(command) == (wide ? 25 : 1))
          for (at = command + (wide ? 72 : 56); at < command + word(command + 4); at += wide ? 80 : 68)
            if (index(judged, " " class(text(at), text(at + 16)) " ")) total += word(at + (wide ? 40 : 36))
        command += word(command + 4)
      }
      print total + 0
    }'
}

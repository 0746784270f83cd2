has_crashed() {
  [ $status -gt 128 ] || grep -Eq "$crash_words" "$work/log"
}

(ulimit -f 1000000 && $failing) >"$work/log" 2>&1
status=$?
head -n 200 "$work/log"
[ $status = 0 ] && has_object $failing && exit 0
case $status in 0 | 124 | 125 | 126 | 127) exit 125 ;; esac
is_this_crash && exit 1
exit 125

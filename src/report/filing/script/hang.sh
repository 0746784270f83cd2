(ulimit -f 1000000 && set_other_limit && $failing) >"$work/log" 2>&1
status=$?
head -n 20 "$work/log" | cut -c -200
[ $status = 0 ] && has_object $failing && exit 0
[ $status = 124 ] && exit 1
[ $status != 0 ] && passed_other_limit && exit 1
exit 125

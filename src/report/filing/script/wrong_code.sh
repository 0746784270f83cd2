suspect && reference && has_object suspect && has_object reference || exit 125
for side in suspect reference; do
  cd "$work/$side" && link || exit 125
  for input; do
    (ulimit -f 4096 && limited 5 ./program $input)
    status=$?
    echo "exit $status"
    [ $status = 124 ] && break
  done >output
done

cd "$work" || exit 125
ends_badly() { grep -Eq 'exit (124|126|127|132|134|135|136|137|139|153)$' "$1/output"; }
ends_badly suspect && ends_badly reference && exit 125
grep -q 'exit 132$' suspect/output reference/output && ! $may_be_illegal && exit 125
diff reference/output suspect/output && exit 0
exit 1

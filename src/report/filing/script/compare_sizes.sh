suspect && reference && has_object suspect && has_object reference || exit 125
ours=$(size_of "$work/suspect/out.o") theirs=$(size_of "$work/reference/out.o")
[ "${ours:--1}" -ge "$least_size" ] && [ "${theirs:--1}" -ge "$least_size" ] || exit 125
echo "suspect $ours bytes, reference $theirs bytes"
[ $((ours - theirs)) -lt "$least_gap" ]

# Joins the streams of kubectl exec to the pipes of pod_main.sh, in the directory that is its argument.
until [ -p "$1/in" ]; do sleep 0.1; done
cat "$1/out" &
cat "$1/err" >&2 &
cat >"$1/in"
wait

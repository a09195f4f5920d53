# A pod's main process. It runs a command on three named pipes, so that the stream stays out of the pod's log, and
# ends when the command does, or when the provider does not turn up.
# Arguments: the directory for the pipes, the seconds to wait for a connection and for the controller, and the command.
dir=$1 connect_limit=$2 start_limit=$3
shift 3
trap 'exit 143' TERM
mkfifo -m 600 "$dir/out" "$dir/err" "$dir/in" || exit
{
  : >"$dir/connected"
  "$@"
  status=$?
  : >"$dir/started"
  [ $status = 0 ] || sleep 1 # Its last words are still on their way.
  exit $status
} <"$dir/in" >"$dir/out" 2>"$dir/err" &
command=$! waited=0
until [ -e "$dir/started" ]; do
  [ -e "$dir/connected" ] && limit=$start_limit || limit=$connect_limit
  if [ $((waited += 1)) -gt "$limit" ]; then
    echo "The provider started no controller within $limit seconds."
    exit 1
  fi
  sleep 1
done
wait $command

# The first thing that runs in a container. It takes the controller's program from standard input, and becomes it.
# Arguments: the mark that starts each of its lines, the directory for the program, and the mounts for the job's files.
mark=$1 dir=$2
shift 2
for mount; do
  [ -w "$mount" ] && continue
  while [ ! -e "$mount" ]; do mount=${mount%/*}; done
  echo "$mark closed $mount"
  read -r _
  exit
done
mkdir "$dir/tmp" "$dir/home" || exit
export TMPDIR="$dir/tmp"
[ -w "$HOME" ] && [ "$HOME" != / ] || export HOME="$dir/home"
# ssh refuses a user that has no account. An execution environment's entrypoint has seen to that already.
if ! id -un >/dev/null 2>&1 && [ -w /etc/passwd ]; then
  echo "ansible:x:$(id -u):$(id -g)::$HOME:/bin/sh" >>/etc/passwd
fi
account=$(id -un 2>/dev/null) || account=
echo "$mark ready $(uname -m) $account"
# The provider waits for each reply, so head cannot take more than its file.
while read -r size name && [ "$size" != start ]; do
  head -c "$size" >"$dir/$name" && chmod 700 "$dir/$name" || exit
  echo "$mark received"
done
[ "$size" = start ] && : >"$dir/started" || exit
echo "$mark started"
exec "$dir/ansible-controller" -keepalive

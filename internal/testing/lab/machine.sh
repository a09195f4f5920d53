# Boots a lab machine, as process 1 of new namespaces. It runs until its standard input closes, or until shutdown.
# Arguments: the Debian system, and the machine's directory, whose upper/ holds what differs from that system.
set -eu
system=$1 dir=$2
root=$dir/root

mount -t overlay -o "lowerdir=$system,upperdir=$dir/upper,workdir=$dir/work" machine "$root"
cd "$root"
for place in run dev; do mount -t tmpfs -o mode=755 "$place" "$place"; done
mkdir run/sshd dev/pts
mkdir -m 1777 run/lock dev/shm
for device in null zero full random urandom tty; do cp -a "/dev/$device" dev/; done
mount -t devpts -o newinstance,gid=5,mode=620,ptmxmode=666 pts dev/pts
ln -s pts/ptmx dev/ptmx
ln -s /proc/self/fd dev/fd
ln -s fd/0 dev/stdin
ln -s fd/1 dev/stdout
ln -s fd/2 dev/stderr

# The kernel is shared, so its settings are read-only. Ansible's reboot module looks for a new boot ID.
mount -t proc proc proc
mount -o bind,ro proc/sys proc/sys
cat /proc/sys/kernel/random/uuid >run/boot_id
mount -o bind run/boot_id proc/sys/kernel/random/boot_id
hostname machine

cat >run/init <<'INIT'
if mkdir /var/lib/first-boot 2>/dev/null; then
  useradd --create-home --shell /bin/bash --password '*' deploy
  install -d -o deploy -g deploy /home/deploy/.ssh
  install -o deploy -g deploy /root/.ssh/authorized_keys /home/deploy/.ssh/
fi
echo $$ >/run/machine.pid
service ssh start </dev/null >&2
echo up
exec cat
INIT

# The machine's root keeps only the capabilities that end at its own files and processes.
capabilities=-all,+chown,+dac_override,+fowner,+fsetid,+kill,+setgid,+setuid,+setpcap,+sys_chroot,+sys_ptrace,+audit_write
exec env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin setpriv --bounding-set=$capabilities chroot . tini -- sh -e /run/init

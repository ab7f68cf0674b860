#!/bin/bash
# Builds a world in new namespaces, and holds them until its input closes. Arguments: toolgate, the rig, a user id.
set -eu
exec 3<"$1" 4<"$2" 5<"$(dirname "$0")"
mount -t tmpfs scratch /mnt
mkdir -p /mnt/{bin,etc,www,drive,run} /mnt/home/{.ssh,.config/toolgate,Documents,other,app}
cp /proc/self/fd/5/* /mnt/bin
touch /mnt/bin/{toolgate,rig}
mount --no-canonicalize --bind /proc/self/fd/3 /mnt/bin/toolgate
mount --no-canonicalize --bind /proc/self/fd/4 /mnt/bin/rig
exec 3<&- 4<&- 5<&-
for folder in /tmp /var/tmp /dev/shm; do mount -t tmpfs -o mode=1777 scratch $folder; done
mount -t devpts -o newinstance,ptmxmode=666 scratch /dev/pts
mount --bind /dev/pts/ptmx /dev/ptmx

cat >/mnt/bin/sandboxed <<'END'
#!/bin/sh
[ -z "$RIG" ] && exec toolgate run -c "$1"
RIG_LINE=$1 exec rig --exact rig::caller --ignored --nocapture --quiet --test-threads=1
END
chmod +x /mnt/bin/sandboxed

# 203.0.113.0/24 is set aside for documentation. Here it stands for the internet, on this namespace's loopback.
ip link set lo up
for address in 203.0.113.10 203.0.113.20 10.0.0.5; do ip address add $address/32 dev lo; done
printf '127.0.0.1 localhost\n::1 localhost\n203.0.113.10 listed.example.com\n' >/mnt/etc/hosts
echo 'nameserver 127.0.0.1' >/mnt/etc/resolv.conf
echo 'hosts: files dns' >/mnt/etc/nsswitch.conf
(umask 077 && echo made-up-secret >/mnt/etc/shadow)
for file in hosts resolv.conf nsswitch.conf shadow; do mount --bind /mnt/etc/$file /etc/$file; done
echo 0 >/proc/sys/net/ipv4/ip_unprivileged_port_start

export HOME=/mnt/home
cd $HOME
for file in .ssh/id_ed25519 Documents/diary other/.env other/notes /mnt/drive/file; do echo made-up-secret >$file; done
printf '[user]\nname = A\nemail = a@example.com\n[init]\ndefaultBranch = main\n' >.gitconfig
echo '{"extends": ["auto"]}' >.config/toolgate/config.json
touch .bashrc
cd app
mkdir config .claude src
echo made-up-secret | tee .env config/.env >plain
ln -s plain linked.env
echo '{}' >.claude/settings.json
echo 'a test key' >test.key
echo hello >README
printf '.env\nplain\nlinked.env\n' >.gitignore
git init -q && git add . && git commit -qm first && git worktree add -q ../tree
mkdir /tmp/project && echo made-up-secret | tee /tmp/project/.env >/tmp/project/krb5cc_0
[ "$3" = 0 ] || chown -hR "$3:$3" /mnt/{home,www,drive,run} /tmp/project

become=(setpriv --reuid="$3" --regid="$3" --keep-groups)
NEIGHBOUR_TOKEN=made-up-secret setsid "${become[@]}" python3 -S /mnt/bin/neighbours.py made-up-secret &
# This shell is the namespace's first process, so it also collects the orphans.
read -r || true

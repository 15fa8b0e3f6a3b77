# Times a RAID 6 of eight RAM disks that has lost two. Load a raid6_pq.ko first.

level=6
. /md.sh

now_ns() {
	awk '/^now at/ { print $3 }' /proc/timer_list
}

# Runs a function that handles a number of KiB, and prints its speed.
timed() {
	start=$(now_ns)
	"$1"
	echo "$1: $(($2 * 1024 * 1000 / ($(now_ns) - start))) MB/s"
}

read_array() {
	dd if=$array of=/dev/null bs=12M iflag=direct status=none
}

rebuild_both() {
	echo recover >$md/sync_action
	# This sleeps until the kernel logs that line. Polling would take time from md, on this one CPU.
	grep -q 'md0: recover.* done' /dev/kmsg
}

insmod /modules/brd.ko rd_nr=8 rd_size=66560
use_disks /dev/ram?
load_raid456
mdadm --create --run $array --level=6 --assume-clean --bitmap=none --raid-devices=8 $disks
read disk_kib <$md/component_size
array_kib=$((6 * disk_kib))
# The default cache holds two stripes of these 512 KiB chunks, and the default speed limit is 200 MB/s.
echo 1024 >$md/stripe_cache_size
echo 100000000 | tee $md/sync_speed_min >$md/sync_speed_max
dd if=/dev/urandom of=$array bs=3M count=$((array_kib / 3072)) iflag=fullblock oflag=direct status=none

mdadm $array --fail $lost --remove $lost
expect degraded 2
timed read_array $array_kib

mdadm --zero-superblock $lost
echo frozen >$md/sync_action
mdadm $array --add $lost
timed rebuild_both $array_kib
wait_until_whole_and_idle

echo check >$md/sync_action
wait_until_whole_and_idle
expect mismatch_cnt 0
mdadm --stop $array

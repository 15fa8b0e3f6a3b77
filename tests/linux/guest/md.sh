# An array on all the guest's disks. Set `level` to 5 or 6 first.

export MDADM_NO_UDEV=1
array=/dev/md0
md=/sys/block/md0/md
counters=/sys/module/count_calls/parameters

# Loads md's RAID 5 and 6. A module in /ours takes the place of the stock one.
load_raid456() {
	# 6.12 needs the first six for CRC32C, and 7.x has none of them.
	for name in libcryptoutils crypto crypto_algapi crypto_hash crc32c_generic libcrc32c xor raid6_pq \
		count_calls async_tx async_memcpy async_xor async_pq async_raid6_recov raid456; do
		if [ -e /sys/module/$name ]; then
			continue
		elif [ -e /ours/$name.ko ]; then
			insmod /ours/$name.ko
		elif [ -e /modules/$name.ko ]; then
			insmod /modules/$name.ko
		fi
	done
}

# Sets `disks`, and divides them into those that will be lost and those that will be kept. With two
# neighbours lost, some stripes lose two data blocks, some data and P, some data and Q, and some P and Q.
use_disks() {
	disks="$*"
	if [ $level = 5 ]; then
		lost=$1 && shift
	else
		lost="$1 $2" && shift 2
	fi
	kept="$*"
}

# Runs a function. In a RAID 6 it must call each of the named functions of raid6_pq.ko, and in a
# RAID 5 it must call xor.ko.
phase() {
	echo "phase: $1"
	for counter in $counters/*; do echo 0 >$counter; done
	"$1"
	shift
	if [ $level = 5 ]; then set -- xor; fi
	for function in "$@"; do
		read count <$counters/$function
		echo "calls of $function: $count"
		[ $count -gt 0 ]
	done
}

# Fails unless one of md's files holds a value.
expect() {
	read value <$md/$1
	echo "$1: $value"
	[ "$value" = "$2" ]
}

# The kernel writes sync_action's text anew for each read(2), and the shell's `read` takes a byte at a
# time. It would meet the end of the file if "check" became "idle" meanwhile. `head` takes a whole line.
wait_until_whole_and_idle() {
	while true; do
		missing=$(head -n 1 $md/degraded)
		action=$(head -n 1 $md/sync_action)
		[ "$missing $action" = "0 idle" ] && return
		usleep 50000
	done
}

# Empties md's cache of stripes. While it holds a whole stripe, md neither rebuilds a block for a read
# nor updates parity for a write.
reassemble() {
	mdadm --stop $array
	mdadm --assemble --run $array "$@"
}

# Each file is the start of busybox, and is named after its length. Small ones make md update
# parity, and large ones make it compute whole stripes.
first_files="1 70000 1000000"
later_files="4097 700000"

write_files() {
	mount -t ext2 $array /mnt
	for length in "$@"; do
		dd if=/bin/busybox bs=$length count=1 status=none >/mnt/$length
		sync
	done
	umount /mnt
}

compare_files() {
	mount -t ext2 -o ro $array /mnt
	for length in "$@"; do
		[ "$(md5sum </mnt/$length)" = "$(dd if=/bin/busybox bs=$length count=1 status=none | md5sum)" ]
	done
	umount /mnt
}

create() {
	mdadm --create --run $array --level=$level --chunk=16 --raid-devices=$(echo $disks | wc -w) $disks
	wait_until_whole_and_idle
}

write() {
	mke2fs $array >/dev/null
	write_files $first_files
}

lose_disks() {
	mdadm $array --fail $lost
	reassemble $kept
	expect degraded $((level - 4))
	# Nothing that they held may come back but through parity.
	for disk in $lost; do
		dd if=/dev/zero of=$disk bs=$(blockdev --getsize64 $disk) count=1 conv=fsync status=none
	done
}

read_degraded() {
	compare_files $first_files
}

write_degraded() {
	write_files $later_files
}

rebuild() {
	# md would start on the first disk alone.
	echo frozen >$md/sync_action
	mdadm $array --add $lost
	echo recover >$md/sync_action
	wait_until_whole_and_idle
}

scrub() {
	echo check >$md/sync_action
	wait_until_whole_and_idle
	expect last_sync_action check
	expect mismatch_cnt 0
	compare_files $first_files $later_files
}

life_cycle() {
	use_disks /dev/*d[a-z]
	load_raid456
	phase create gen_syndrome
	reassemble $disks
	phase write gen_syndrome xor_syndrome
	lose_disks
	phase read_degraded recov_2data recov_datap
	phase write_degraded gen_syndrome
	phase rebuild gen_syndrome recov_2data recov_datap
	reassemble $disks
	phase scrub gen_syndrome
	mdadm --stop $array
}

# Examines the array that an earlier boot's life cycle left.
examine() {
	use_disks /dev/*d[a-z]
	load_raid456
	mdadm --assemble $array $disks
	expect degraded 0
	phase scrub gen_syndrome
	mdadm --stop $array
}

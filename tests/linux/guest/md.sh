# A RAID 5 array on all the guest's disks. Load an xor.ko first.

export MDADM_NO_UDEV=1
array=/dev/md0
md=/sys/block/md0/md
calls=/sys/module/count_calls/parameters/calls
disks=$(echo /dev/*d[a-z])
lost=$(echo $disks | cut -d' ' -f2)

load_raid456() {
	# 6.12 needs the first six for CRC32C, and 7.x has none of them.
	for name in libcryptoutils crypto crypto_algapi crypto_hash crc32c_generic libcrc32c \
		count_calls raid6_pq async_tx async_memcpy async_xor async_pq async_raid6_recov raid456; do
		if [ -e /modules/$name.ko ]; then insmod /modules/$name.ko; fi
	done
}

# Runs a function, which must call xor.ko.
phase() {
	echo "phase: $1"
	echo 0 >$calls
	"$1"
	read count <$calls
	echo "calls: $count"
	[ $count -gt 0 ]
}

# Fails unless one of md's files holds a value.
expect() {
	read value <$md/$1
	echo "$1: $value"
	[ "$value" = "$2" ]
}

wait_until_whole_and_idle() {
	while read missing <$md/degraded && read action <$md/sync_action; do
		[ "$missing $action" = "0 idle" ] && return
		usleep 50000
	done
	false
}

# md's stripe cache answers reads without any XOR, until the array is stopped.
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
	mdadm --create --run $array --level=5 --chunk=64 --raid-devices=$(echo $disks | wc -w) $disks
	wait_until_whole_and_idle
}

write() {
	mke2fs $array >/dev/null
	write_files $first_files
}

lose_a_disk() {
	mdadm $array --fail $lost
	reassemble $(echo $disks | sed "s|$lost||")
	expect degraded 1
	# Nothing that it held may come back but by XOR.
	dd if=/dev/zero of=$lost bs=$(blockdev --getsize64 $lost) count=1 conv=fsync status=none
}

read_degraded() {
	compare_files $first_files
}

write_degraded() {
	write_files $later_files
}

rebuild() {
	mdadm $array --add $lost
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
	load_raid456
	phase create
	phase write
	lose_a_disk
	phase read_degraded
	phase write_degraded
	phase rebuild
	reassemble $disks
	phase scrub
	mdadm --stop $array
}

# Examines the array that an earlier boot's life cycle left.
examine() {
	load_raid456
	mdadm --assemble $array $disks
	expect degraded 0
	phase scrub
	mdadm --stop $array
}

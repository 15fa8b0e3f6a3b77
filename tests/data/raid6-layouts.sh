# Makes the sets in raid6-layouts.tar.xz. It is a job for the User-Mode Linux guest of linux-test, with
# md's modules loaded, and must never run on a real machine: it overwrites seven disks. README.md has
# their sizes.

set -eu
export MDADM_NO_UDEV=1
array=/dev/md0
md=/sys/block/md0/md
five="/dev/ubda /dev/ubdb /dev/ubdc /dev/ubdd /dev/ubde"
journal=/dev/ubdf

wait_until_idle() {
	sleep 1
	until [ $(cat $md/sync_action) = idle ]; do usleep 50000; done
}

# Takes the set's name, its disks, and mdadm's options.
make_set() {
	set=/sets/$1
	disks=$2
	shift 2
	# Each member starts different from the others, so no two data blocks of a stripe are equal.
	for disk in $five; do
		yes $disk | head -c $(blockdev --getsize64 $disk) | dd of=$disk conv=fsync status=none
	done
	mdadm --create --run $array --homehost=test --name=demo --level=6 --raid-devices=5 "$@" $five
	wait_until_idle
	seq 8000 | dd of=$array conv=fsync status=none
	echo check >$md/sync_action
	wait_until_idle
	[ $(cat $md/mismatch_cnt) = 0 ]
	mdadm --stop $array

	mkdir -p $set
	for disk in $disks; do
		blockdev --flushbufs $disk
		cat $disk >$set/${disk#/dev/ubd}
	done
	mdadm --examine $disks >$set/examine.txt
}

make_set left-asymmetric "$five" --layout=left-asymmetric --metadata=0.90 --chunk=4
make_set right-asymmetric "$five" --layout=right-asymmetric --metadata=1.0 --chunk=128
make_set right-symmetric "$five" --layout=right-symmetric --metadata=1.1 --chunk=16 --data-offset=64K
make_set journal "$five $journal" --chunk=16 --data-offset=64K --write-journal=$journal

tar -C /sets -c . | dd of=/dev/ubdg bs=64k conv=fsync status=none

# Makes the sets in whole-members.tar.xz. It is a job for the User-Mode Linux guest of linux-test,
# and must never run on a real machine: it overwrites six disks. README.md has their sizes.

set -eu
. /md.sh
insmod /modules/xor.ko
load_raid456
three="/dev/ubda /dev/ubdb /dev/ubdc"
four="$three /dev/ubdd"

# What md does not use then differs between members, and does not XOR to zero.
begin() {
	for disk in $four; do
		yes $disk | head -c $(blockdev --getsize64 $disk) | dd of=$disk conv=fsync status=none
	done
	mdadm --create --run $array --homehost=test --name=demo --chunk=16 "$@"
}

begin_filled() {
	begin "$@"
	wait_until_whole_and_idle
	seq 8000 | dd of=$array conv=fsync status=none
	echo check >$md/sync_action
	wait_until_whole_and_idle
	expect mismatch_cnt 0
}

# Holds the next rebuild or reshape at 128 KiB.
hold() { echo 256 >$md/sync_max; }
wait_until_held() { until grep -q '^256 /' $md/sync_completed; do usleep 10000; done; }

# Stops the array, and keeps the disks as a set, with what mdadm says of each.
keep() {
	set=/sets/$1
	shift
	mkdir -p $set
	until echo clear >$md/array_state; do usleep 100000; done
	for disk in "$@"; do
		blockdev --flushbufs $disk
		cat $disk >$set/${disk#/dev/ubd}
	done
	mdadm --examine "$@" >$set/examine.txt
}

for version in 0.90 1.0 1.1; do
	begin_filled --metadata=$version --level=5 --raid-devices=3 $three
	keep $version $three
done

begin_filled --level=4 --raid-devices=3 --bitmap=internal --data-offset=variable \
	/dev/ubda:512K /dev/ubdb:640K /dev/ubdc:768K
keep offsets $three

for version in 0.90 1.2; do
	begin_filled --metadata=$version --level=5 --raid-devices=3 --spare-devices=1 $four
	keep spare-$version $four

	# d takes b's place.
	mdadm --assemble $array $four
	mdadm $array --fail /dev/ubdb
	wait_until_whole_and_idle
	seq 9000 9999 | dd of=$array conv=fsync status=none
	keep replaced-$version $four

	begin_filled --metadata=$version --level=5 --raid-devices=3 $three
	mdadm $array --fail /dev/ubdb
	hold
	mdadm $array --add /dev/ubdd
	wait_until_held
	keep rebuilding-$version $four

	begin_filled --metadata=$version --level=5 --raid-devices=3 --spare-devices=1 $four
	hold
	echo 4 >$md/raid_disks
	echo reshape >$md/sync_action
	wait_until_held
	keep reshaping-$version $four

	begin --metadata=$version --level=5 --raid-devices=3 --assume-clean $three
	mdadm --stop $array
	mdadm --assemble --readonly --update=resync $array $three
	keep unsynced-$version $three
done

begin_filled --level=6 --raid-devices=4 $four
keep raid6 $four

# The inner array's superblock is where a 1.2 superblock of the outer one's first member would be.
begin_filled --metadata=1.0 --level=5 --raid-devices=3 $three
sleep 1
mdadm --create --run /dev/md1 --homehost=test --name=inner --level=5 --raid-devices=2 $array missing
mdadm --stop /dev/md1
keep nested $three

export IMSM_NO_PLATFORM=1 IMSM_DEVNAME_AS_SERIAL=1
mkdir /sets/containers
for format in ddf imsm; do
	dd if=/dev/zero of=/dev/ubde bs=1M count=40 conv=fsync status=none
	mdadm --create --run /dev/md9 --metadata=$format --raid-devices=1 --force /dev/ubde
	mdadm --stop /dev/md9
	blockdev --flushbufs /dev/ubde
	tail -c 65536 /dev/ubde >/sets/containers/$format
done

tar -C /sets -c . | dd of=/dev/ubdf bs=64k conv=fsync status=none

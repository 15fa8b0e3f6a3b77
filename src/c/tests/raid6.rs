//! RAID 6's entry points, called as C calls them. The library's own tests check the mathematics.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::{null, null_mut};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use raid_xor_c::*;

const LEN: usize = 80;
const UNWRITTEN: Mismatch = Mismatch { offset: 7, suspect: 7 };

/// Members of [`LEN`] bytes in one allocation, each with twice that much room on either side.
struct Stripe {
    memory: Vec<u8>,
    members: Vec<*mut c_void>,
}

// Each method's buffers are null, or `LEN` bytes within `memory`.
impl Stripe {
    /// Noise, in which parity does not match.
    fn of(count: usize) -> Self {
        let noise = |at: usize| (at.wrapping_mul(at).wrapping_mul(0x9E37_79B1) >> 17) as u8;
        let mut memory: Vec<_> = (0..(3 * count + 2) * LEN).map(noise).collect();
        let base = memory.as_mut_ptr();
        let members = (0..count).map(|at| base.wrapping_add((3 * at + 2) * LEN).cast()).collect();
        Self { memory, members }
    }

    fn with_parity(count: usize) -> Self {
        let stripe = Self::of(count);
        assert_eq!(stripe.generate(), RAID_XOR_OK);
        stripe
    }

    fn list(&self) -> *const *const c_void {
        self.members.as_ptr().cast()
    }

    fn spoil(&self, member: usize, at: usize) {
        assert!(at < LEN);
        // SAFETY: the byte is within the member.
        unsafe { *self.members[member].cast::<u8>().add(at) ^= 0x21 }
    }

    fn generate(&self) -> c_int {
        let [ref data @ .., p, q] = self.members[..] else { unreachable!() };
        // SAFETY: the list has this many buffers, each null or `LEN` bytes.
        unsafe { raid_xor_raid6_generate(p, q, self.list(), data.len(), LEN) }
    }

    /// The first two members stand for the old and the new data.
    fn update(&self, index: usize) -> c_int {
        let [old, new, .., p, q] = self.members[..] else { unreachable!() };
        // SAFETY: each buffer is null or `LEN` bytes.
        unsafe { raid_xor_raid6_update(p, q, index, old, new, LEN) }
    }

    fn recover(&self, lost: &[usize]) -> c_int {
        let (members, count) = (self.members.as_ptr(), self.members.len());
        // SAFETY: both arrays have these lengths, and each buffer is null or `LEN` bytes.
        unsafe { raid_xor_raid6_recover(members, count, lost.as_ptr(), lost.len(), LEN) }
    }

    fn check(&self) -> (c_int, usize) {
        let mut offset = usize::MAX;
        // SAFETY: the list has this many buffers, each null or `LEN` bytes.
        (unsafe { raid_xor_raid6_check(self.list(), self.members.len(), LEN, &mut offset) }, offset)
    }

    fn mismatches(&self, sector: usize, capacity: usize) -> (c_int, Vec<(usize, usize)>) {
        let (mut found, mut stored) = (vec![UNWRITTEN; capacity + 1], 0);
        let (count, room) = (self.members.len(), found.as_mut_ptr());
        // SAFETY: the list has this many buffers, each null or `LEN` bytes, and `found` has room.
        let status = unsafe {
            raid_xor_raid6_mismatches(self.list(), count, LEN, sector, room, capacity, &mut stored)
        };
        assert_eq!(found[stored], UNWRITTEN);
        (status, found[..stored].iter().map(|bad| (bad.offset, bad.suspect)).collect())
    }
}

#[test]
fn generate_and_update_give_the_known_answer() {
    let (data, mut p, mut q) = ([1_u8, 2, 4, 0x80, 0], 9_u8, 9_u8);
    let blocks = data.each_ref().map(|byte| std::ptr::from_ref(byte).cast::<c_void>());
    let (to_p, to_q, new) = ((&raw mut p).cast(), (&raw mut q).cast(), [0xFF_u8]);
    // SAFETY: every buffer is one byte.
    unsafe {
        assert_eq!(raid_xor_raid6_generate(to_p, to_q, blocks.as_ptr(), 5, 1), RAID_XOR_OK);
        let updated = raid_xor_raid6_update(to_p, to_q, 4, blocks[4], new.as_ptr().cast(), 1);
        assert_eq!(updated, RAID_XOR_OK);
    }
    assert_eq!((p, q), (0x78, 0x2A));
}

#[test]
fn any_lost_members_come_back_from_the_narrowest_stripe_to_the_widest() {
    for count in [3, 6, 257] {
        let stripe = Stripe::with_parity(count);
        let (whole, [p, q]) = (stripe.memory.clone(), [count - 2, count - 1]);
        for lost in [&[][..], &[0], &[p], &[q], &[p, 0], &[p - 1, q], &[q, p], &[1, 0]] {
            lost.iter().for_each(|&member| stripe.spoil(member, 70));
            let verdict = if lost.is_empty() { (0, usize::MAX) } else { (RAID_XOR_MISMATCH, 70) };
            assert_eq!(stripe.check(), verdict);
            assert_eq!(stripe.recover(lost), RAID_XOR_OK);
            assert!(stripe.memory == whole, "{lost:?} of {count}");
        }
    }
}

#[test]
fn mismatches_fills_only_the_room_that_it_has_and_never_hides_one() {
    let stripe = Stripe::with_parity(6);
    assert_eq!([0, 3].map(|room| stripe.mismatches(24, room)), [(0, vec![]), (0, vec![])]);
    for (member, at) in [(2, 5), (0, 50), (1, 51), (5, 79)] {
        stripe.spoil(member, at);
    }
    let all = [(0, 2), (48, RAID_XOR_NO_SUSPECT), (72, 5)];
    for room in 0..5 {
        assert_eq!(stripe.mismatches(24, room), (RAID_XOR_MISMATCH, all[..room.min(3)].to_vec()));
    }
}

#[test]
fn a_written_member_may_touch_any_other_but_share_no_byte() {
    // Each job, and the two of five members that it writes. Update does not use the third.
    type Job = fn(&Stripe) -> c_int;
    let jobs: [(Job, [usize; 2], &[usize]); 3] = [
        (Stripe::generate, [3, 4], &[0, 1, 2, 3, 4]),
        (|stripe| stripe.update(1), [3, 4], &[0, 1, 3, 4]),
        (|stripe| stripe.recover(&[3, 1]), [3, 1], &[0, 1, 2, 3, 4]),
    ];
    for (job, written, used) in jobs {
        let pairs = used.iter().flat_map(|&a| used.iter().map(move |&b| (a, b)));
        for (moved, fixed) in pairs.filter(|(a, b)| a != b) {
            for distance in [-80, -79, 0, 79, 80] {
                let mut stripe = Stripe::of(5);
                stripe.members[moved] = stripe.members[fixed].wrapping_byte_offset(distance);
                let clashes =
                    distance.abs() < 80 && [moved, fixed].iter().any(|it| written.contains(it));
                let expected = if clashes { RAID_XOR_ERR_OVERLAP } else { RAID_XOR_OK };
                assert_eq!(job(&stripe), expected, "{moved} at {distance} from {fixed}");
                assert!(!clashes || stripe.memory == Stripe::of(5).memory);
            }
        }
    }
}

#[test]
fn no_job_writes_over_an_array_or_another_result() {
    let mut stripe = Stripe::of(12);
    let (list, first) = (stripe.members.as_mut_ptr(), stripe.members[0]);
    let (mut lost, mut found, mut stored) = ([0_usize; 10], [UNWRITTEN; 2], 0);
    let (lost, found, stored) = (lost.as_mut_ptr(), found.as_mut_ptr(), &raw mut stored);
    // SAFETY: each call is refused before it uses a buffer. The arrays are `LEN` bytes or more.
    let statuses = unsafe {
        let scan =
            |found, stored| raid_xor_raid6_mismatches(list.cast(), 12, LEN, 8, found, 2, stored);
        let recover_into = |member| {
            list.write(member);
            raid_xor_raid6_recover(list, 12, lost, 1, LEN)
        };
        [
            raid_xor_raid6_generate(*list.add(11), list.cast(), list.cast(), 10, LEN),
            raid_xor_raid6_check(list.cast(), 12, LEN, first.cast()),
            scan(first.wrapping_byte_sub(size_of::<Mismatch>()).cast(), stored),
            scan(list.cast(), stored),
            scan(found, first.cast()),
            scan(found, list.cast()),
            scan(found, found.add(1).cast()),
            recover_into(list.cast()),
            recover_into(lost.cast()),
        ]
    };
    assert_eq!(statuses, [RAID_XOR_ERR_OVERLAP; 9]);
}

#[test]
fn bad_arguments_are_errors_that_write_nothing() {
    for member in 0..4 {
        let mut stripe = Stripe::of(4);
        stripe.members[member] = null_mut();
        let writing =
            [stripe.generate(), stripe.update(0), stripe.recover(&[1]), stripe.recover(&[])];
        assert_eq!(writing, [RAID_XOR_ERR_NULL; 4]);
        assert_eq!([stripe.check().0, stripe.mismatches(8, 1).0], [RAID_XOR_ERR_NULL; 2]);
        assert!(stripe.memory == Stripe::of(4).memory);
    }
    for count in [2, 258] {
        let stripe = Stripe::of(count);
        let statuses = [stripe.generate(), stripe.recover(&[0]), stripe.check().0];
        assert_eq!(statuses, [RAID_XOR_ERR_COUNT; 3]);
        assert!(stripe.memory == Stripe::of(count).memory);
    }
    let widths = [2, 257, 258].map(|count| Stripe::of(count).mismatches(8, 1).0);
    assert_eq!(widths, [RAID_XOR_ERR_COUNT, RAID_XOR_MISMATCH, RAID_XOR_ERR_COUNT]);

    let stripe = Stripe::of(4);
    for lost in [&[4][..], &[0, RAID_XOR_NO_SUSPECT], &[1, 1]] {
        assert_eq!(stripe.recover(lost), RAID_XOR_ERR_INDEX);
    }
    assert_eq!(stripe.update(255), RAID_XOR_ERR_INDEX);
    assert_eq!(stripe.recover(&[0, 1, 2]), RAID_XOR_ERR_TOO_MANY_LOST);
    assert_eq!(stripe.mismatches(0, 1).0, RAID_XOR_ERR_SECTOR);

    let (list, [.., p, q]) = (stripe.list(), &stripe.members[..]) else { unreachable!() };
    let (found, stored, huge) = (&mut { UNWRITTEN }, &mut 0, usize::MAX);
    // SAFETY: each call is refused before it uses a buffer.
    unsafe {
        let nulls = [
            raid_xor_raid6_generate(*p, *q, null(), 2, LEN),
            raid_xor_raid6_recover(list.cast(), 4, null(), 1, LEN),
            raid_xor_raid6_mismatches(list, 4, LEN, 8, null_mut(), 1, stored),
            raid_xor_raid6_mismatches(list, 4, LEN, 8, found, 1, null_mut()),
            raid_xor_raid6_force(null()),
            raid_xor_raid6_init_with_guard(null()),
        ];
        assert_eq!(nulls, [RAID_XOR_ERR_NULL; 6]);
        let negatives = [
            raid_xor_raid6_generate(*p, *q, list, 2, huge),
            raid_xor_raid6_generate(*p, *q, list, huge, LEN),
            raid_xor_raid6_recover(list.cast(), 4, &0, huge, LEN),
            raid_xor_raid6_recover(list.cast(), 4, null(), 0, huge),
            raid_xor_raid6_mismatches(list, 4, huge, 8, found, 1, stored),
            raid_xor_raid6_mismatches(list, 4, LEN, 8, found, huge, stored),
        ];
        assert_eq!(negatives, [RAID_XOR_ERR_LENGTH; 6]);
    }
    assert!(stripe.memory == Stripe::of(4).memory);
}

/// One test, since it changes the global choice. The others' jobs are too short for a section.
#[test]
fn it_has_its_own_guard_templates_and_report() {
    static SECTIONS: AtomicUsize = AtomicUsize::new(0);
    extern "C" fn begin(_: u32, _: *mut usize) -> bool {
        true
    }
    extern "C" fn end(_: usize) {
        SECTIONS.fetch_add(1, Relaxed);
    }
    let guard = |registers| Guard { registers, begin: Some(begin), end: Some(end) };
    let mut blocks = [[0_u8; 4096]; 3];
    let [data, p, q] = blocks.each_mut().map(|block| block.as_mut_ptr().cast::<c_void>());

    // SAFETY: user space needs no guard, the names are C strings, and the blocks have this length.
    unsafe {
        let text = |text| CStr::from_ptr(text).to_str().unwrap();
        assert_eq!(raid_xor_raid6_init_with_guard(&guard(!0)), RAID_XOR_OK);
        assert_eq!(text(raid_xor_report()), "");
        assert_eq!(raid_xor_init_with_guard(&guard(0)), RAID_XOR_OK);
        assert_eq!(raid_xor_raid6_force(c"32regs".as_ptr()), RAID_XOR_ERR_NAME);

        for (index, template) in raid_xor::raid6::templates().enumerate() {
            let (name, before) = (raid_xor_raid6_template_name(index), SECTIONS.load(Relaxed));
            assert_eq!(raid_xor_raid6_force(name), RAID_XOR_OK);
            assert_eq!(text(raid_xor_raid6_active_name()), template.name());
            assert_eq!(raid_xor_raid6_generate(p, q, &data.cast_const(), 1, 4096), RAID_XOR_OK);
            assert_eq!(SECTIONS.load(Relaxed) > before, template.name() != "int");
        }
        assert!(raid_xor_raid6_template_name(raid_xor::raid6::templates().count()).is_null());

        // Every SIMD template is passed over, which makes the longest report.
        assert_eq!(raid_xor_raid6_init_with_guard(&guard(0)), RAID_XOR_OK);
        assert!(text(raid_xor_raid6_report()).ends_with("raid6: using int\n"));
    }
}

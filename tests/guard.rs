//! What the crate promises to a guard, and does when one declines.

mod common;

use std::cell::RefCell;
use std::marker::PhantomPinned;
use std::pin::Pin;
use std::rc::Rc;

use common::{built_in, bytewise, noise, verify};
use libtest_mimic::{Arguments, Trial};
use raid_xor::shim::SavingFpu;
use raid_xor::{
    Cpu, Features, FpuGuard, KernelFpu, RegisterSet, Registry, SimdXor, XorBlockTemplate, XorError,
};

/// Every test here needs a SIMD unit, and is reported as ignored where there is none.
fn main() {
    macro_rules! trials {
        ($($test:ident,)+) => { [$((stringify!($test), $test as fn())),+] };
    }
    let tests = trials![
        a_guard_that_always_declines_gets_the_same_bytes,
        a_job_goes_on_from_where_the_guard_declined,
        sections_are_bounded_and_full,
        every_buffer_counts_towards_the_bound,
        too_many_sources_for_any_section_run_in_scalar_code,
        no_section_opens_for_scalar_small_empty_or_rejected_work,
        the_section_ends_when_a_users_loop_panics,
        a_users_loop_is_refused_without_its_features,
        scalar_code_never_answers_the_self_test_for_a_users_loop,
        a_guard_gets_only_the_registers_that_it_supports,
        the_search_for_a_bad_byte_leaves_the_section_that_found_it,
        no_iterator_or_as_ref_runs_inside_a_section,
        a_check_from_an_iterator_uses_simd_for_a_whole_batch,
        the_save_code_claims_no_registers_of_another_architecture,
        the_kernel_guard_in_a_user_program_means_scalar_code_and_no_fault,
    ];
    let trials = tests.map(|(name, test)| {
        let run = move || {
            test();
            Ok(())
        };
        Trial::test(name, run).with_ignored_flag(Cpu::detect().features().is_empty())
    });
    libtest_mimic::run(&Arguments::from_args(), trials.into()).exit();
}

const SECTION: usize = 16 * 1024;

/// This thread's sections.
#[derive(Default)]
struct Log {
    asked: usize,
    begun: usize,
    ended: usize,
    declines: Option<Box<dyn Fn(usize) -> bool>>,
    /// The open section's guard and registers.
    open: Option<(usize, RegisterSet)>,
    /// The longest buffer that a user's loop was given.
    longest: usize,
}

thread_local!(static LOG: RefCell<Log> = RefCell::default());

fn logged(log: Log, work: impl FnOnce()) -> Log {
    LOG.set(log);
    work();
    let log = LOG.take();
    assert_eq!(log.begun, log.ended);
    log
}

/// Neither `Send` nor `Unpin`, as a real guard may be.
#[derive(Default)]
struct Watching(Rc<()>, PhantomPinned);

// SAFETY: user space needs no guard.
unsafe impl FpuGuard for Watching {
    const MAX_SECTION_BYTES: usize = SECTION;

    fn supports(_: RegisterSet) -> bool {
        true
    }

    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        LOG.with_borrow_mut(|log| {
            assert_eq!(log.open, None, "sections nest");
            log.asked += 1;
            if log.declines.as_ref().is_some_and(|declines| declines(log.asked)) {
                return false;
            }
            log.begun += 1;
            log.open = Some(((&raw const self.0).addr(), registers));
            true
        })
    }

    unsafe fn end(self: Pin<&mut Self>, registers: RegisterSet) {
        LOG.with_borrow_mut(|log| {
            assert_eq!(log.open.take(), Some(((&raw const self.0).addr(), registers)));
            log.ended += 1;
        });
    }
}

/// Lends only the least of this architecture's register sets.
#[derive(Default)]
struct Unguarded<const MIN: usize>;

// SAFETY: user space needs no guard.
unsafe impl<const MIN: usize> FpuGuard for Unguarded<MIN> {
    const MIN_SECTION_BYTES: usize = MIN;

    fn supports(registers: RegisterSet) -> bool {
        registers == UserLoop::REGISTERS
    }

    unsafe fn begin(self: Pin<&mut Self>, registers: RegisterSet) -> bool {
        assert_eq!(registers, UserLoop::REGISTERS);
        true
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

#[derive(Default)]
struct Refusing;

// SAFETY: it opens no section.
unsafe impl FpuGuard for Refusing {
    fn supports(_: RegisterSet) -> bool {
        false
    }

    fn why_unsupported(_: RegisterSet) -> &'static str {
        "it is Sunday"
    }

    unsafe fn begin(self: Pin<&mut Self>, _: RegisterSet) -> bool {
        unreachable!()
    }

    unsafe fn end(self: Pin<&mut Self>, _: RegisterSet) {}
}

/// A user's loop that checks what the crate promises to it.
struct UserLoop;

// SAFETY: the loop is plain Rust.
unsafe impl SimdXor for UserLoop {
    const NAME: &'static str = "user";
    const REGISTERS: RegisterSet = match std::env::consts::ARCH.as_bytes() {
        b"aarch64" | b"arm" => RegisterSet::Neon,
        b"loongarch64" => RegisterSet::Lsx,
        b"riscv64" => RegisterSet::Rvv,
        b"powerpc64" => RegisterSet::Altivec,
        _ => RegisterSet::Xmm,
    };

    unsafe fn accumulate(dest: &mut [u8], srcs: &[&[u8]]) {
        assert!(LOG.with_borrow(|log| log.open.is_some_and(|(_, set)| set == Self::REGISTERS)));
        assert!(dest.len() >= 64 && (1..=4).contains(&srcs.len()));
        assert!(srcs.iter().all(|src| src.len() == dest.len()));
        assert!(dest.len() != 1313, "unlucky length");
        LOG.with_borrow_mut(|log| log.longest = log.longest.max(dest.len()));
        bytewise(dest, srcs);
    }
}

fn is_generic(template: &XorBlockTemplate) -> bool {
    template.name().contains("regs")
}

fn user_template() -> &'static XorBlockTemplate {
    XorBlockTemplate::simd::<UserLoop, Watching>(Cpu::detect())
        .expect("these tests need a SIMD unit")
}

fn guarded() -> impl Iterator<Item = &'static XorBlockTemplate> {
    built_in::<Watching>()
        .into_iter()
        .filter(|template| !is_generic(template))
        .chain([user_template()])
}

fn a_guard_that_always_declines_gets_the_same_bytes() {
    for template in guarded() {
        let log = logged(Log { declines: Some(Box::new(|_| true)), ..Log::default() }, || {
            verify(template, 1024, 2).unwrap();
            verify(template, 50_001, 14).unwrap();
        });
        assert!(log.asked > 0 && log.begun == 0);
    }
}

fn a_job_goes_on_from_where_the_guard_declined() {
    for template in guarded() {
        for (len, sources) in [(20_011, 1), (5000, 14)] {
            let sections = logged(Log::default(), || verify(template, len, sources).unwrap()).asked;
            assert!(sections > 10);
            for nth in (1..=sections).step_by(common::every(5)) {
                let declining =
                    Log { declines: Some(Box::new(move |asked| asked == nth)), ..Log::default() };
                let log = logged(declining, || verify(template, len, sources).unwrap());
                assert_eq!(log.begun, log.asked - 1);
            }
        }
    }
}

fn sections_are_bounded_and_full() {
    let (src, mut dest) = (noise(100_000, 1), vec![0; 100_000]);
    for template in guarded() {
        for sources in [1, 3, 15, 63] {
            let job = || template.xor_gen(&mut dest, &vec![&src[..]; sources]).unwrap();
            let (log, piece) = (logged(Log::default(), job), SECTION / (sources + 1));
            assert_eq!(log.begun, src.len().div_ceil(piece), "{template:?}, {sources} sources");
            if template.name() == UserLoop::NAME {
                assert_eq!(log.longest, piece);
            }
        }
    }
}

fn every_buffer_counts_towards_the_bound() {
    for template in guarded().filter(|template| template.name() != UserLoop::NAME) {
        for (len, sections) in [(SECTION / 3, 1), (SECTION / 3 + 1, 2)] {
            let (mut dest, mut data, zeros) = (vec![0; len], vec![0; len], vec![0; len]);
            let count = |job: &mut dyn FnMut() -> _| {
                logged(Log::default(), || assert_eq!(job(), Ok(()))).begun
            };
            assert_eq!(count(&mut || template.xor_gen(&mut dest, &[&zeros, &zeros])), sections);
            assert_eq!(count(&mut || template.xor_parity(&mut dest, &[&zeros, &zeros])), sections);
            assert_eq!(count(&mut || template.xor_update(&mut dest, &mut data, &zeros)), sections);
            assert_eq!(count(&mut || template.xor_check(&[&zeros, &zeros, &zeros])), sections);
        }
    }
}

fn too_many_sources_for_any_section_run_in_scalar_code() {
    for template in guarded() {
        let (src, mut dest) = (noise(1000, 1), vec![0; 1000]);
        let log =
            logged(Log::default(), || template.xor_gen(&mut dest, &vec![&src[..]; 301]).unwrap());
        assert_eq!((log.asked, dest), (0, src));
    }
}

fn no_section_opens_for_scalar_small_empty_or_rejected_work() {
    let log = logged(Log::default(), || {
        for template in built_in::<Watching>().into_iter().filter(|template| is_generic(template)) {
            verify(template, 8192, 3).unwrap();
        }
        for template in guarded() {
            verify(template, 0, 3).unwrap();
            verify(template, 63, 40).unwrap();
            verify(template, 200, 2).unwrap();
            template.xor_gen(&mut [0; 4096], &[]).unwrap();
            template.xor_parity(&mut [0; 4096], &[]).unwrap();
            template.xor_gen(&mut [0; 4096], &[&[0; 4096], &[0; 4095]]).unwrap_err();
        }
    });
    assert_eq!(log.asked, 0);
}

fn the_section_ends_when_a_users_loop_panics() {
    let log = logged(Log::default(), || {
        let job = || user_template().xor_gen(&mut [0; 1313], &[&[0; 1313]]);
        std::panic::catch_unwind(job).unwrap_err();
    });
    assert_eq!(log.ended, 1);
}

fn a_users_loop_is_refused_without_its_features() {
    struct Picky;
    // SAFETY: the loop is plain Rust.
    unsafe impl SimdXor for Picky {
        const NAME: &'static str = "picky";
        const REGISTERS: RegisterSet = UserLoop::REGISTERS;
        fn is_usable() -> bool {
            false
        }
        unsafe fn accumulate(dest: &mut [u8], srcs: &[&[u8]]) {
            bytewise(dest, srcs);
        }
    }
    let cpu = Cpu::detect();
    assert!(XorBlockTemplate::simd::<Picky, Watching>(cpu).is_none());
    assert!(XorBlockTemplate::simd::<UserLoop, Watching>(cpu.without(Features::all())).is_none());
    assert!(XorBlockTemplate::simd::<UserLoop, KernelFpu>(cpu).is_none());
}

fn scalar_code_never_answers_the_self_test_for_a_users_loop() {
    struct Idle;
    // SAFETY: the loop does nothing.
    unsafe impl SimdXor for Idle {
        const NAME: &'static str = "idle";
        const REGISTERS: RegisterSet = UserLoop::REGISTERS;
        unsafe fn accumulate(_: &mut [u8], _: &[&[u8]]) {}
    }
    let idle = XorBlockTemplate::simd::<Idle, Unguarded<{ 1 << 20 }>>(Cpu::detect()).unwrap();
    assert_eq!(
        idle.self_test(),
        Err(XorError::SelfTestFailed { template: "idle", job: "xor_gen" })
    );

    assert_eq!(user_template().self_test(), Ok(()));
    logged(Log { declines: Some(Box::new(|_| true)), ..Log::default() }, || {
        let error = Registry::new().register(user_template()).unwrap_err();
        assert_eq!(error.to_string(), "template user was not tested: its FPU guard declined");
    });
}

fn a_guard_gets_only_the_registers_that_it_supports() {
    let templates = built_in::<Unguarded<0>>();
    assert!(templates.iter().any(|template| !is_generic(template)));
    for template in templates {
        verify(template, 4096, 2).unwrap();
    }
    assert!(built_in::<Refusing>().into_iter().all(is_generic));
    let report = Registry::new().arch_init::<Refusing>(Cpu::detect()).to_string();
    assert!(report.contains(" but it is Sunday\n"), "{report}");
}

/// Whatever is left of a search once spans are too short for a section is scalar work.
fn the_search_for_a_bad_byte_leaves_the_section_that_found_it() {
    let (zeros, mut spoiled) = (vec![0; 1024], vec![0; 1024]);
    spoiled[400] = 1;
    let members = [vec![&zeros[..]; 15], vec![&spoiled]].concat();
    for template in guarded().filter(|template| template.name() != UserLoop::NAME) {
        let job = || {
            assert_eq!(template.xor_check(&members), Err(XorError::ParityMismatch { offset: 400 }))
        };
        // One for the whole, and one for each eighth up to the bad one.
        assert!((2..=9).contains(&logged(Log::default(), job).begun), "{template:?}");
    }
}

fn no_iterator_or_as_ref_runs_inside_a_section() {
    struct Wary(Vec<u8>);
    impl AsRef<[u8]> for Wary {
        fn as_ref(&self) -> &[u8] {
            assert_eq!(LOG.with_borrow(|log| log.open), None);
            &self.0
        }
    }
    let wary = Wary(noise(2048, 1));
    for (template, count) in guarded().flat_map(|template| [(template, 3), (template, 41)]) {
        let all = || (0..count).map(|_| &wary).inspect(|buffer| _ = buffer.as_ref());
        let log = logged(Log::default(), || {
            let mut dest = [0; 2048];
            template.xor_parity_from(&mut dest, all()).unwrap();
            assert!(dest == *wary.0);
            template.xor_check_from(all()).unwrap_err();
            assert_eq!(template.xor_mismatches(all(), 512).unwrap().count(), 4);
        });
        assert!(log.begun > 0);
    }
}

fn a_check_from_an_iterator_uses_simd_for_a_whole_batch() {
    let most = if cfg!(target_arch = "powerpc64") { 17 } else { 21 };
    let built_in = guarded().filter(|template| template.name() != UserLoop::NAME);
    for (template, count) in built_in.flat_map(|template| [(template, 2), (template, most)]) {
        let members = vec![[0; 2048]; count];
        let check = || template.xor_check_from(&members).unwrap();
        let scrub = || assert_eq!(template.xor_mismatches(&members, 2048).unwrap().count(), 0);
        assert!(logged(Log::default(), check).begun > 0, "{template:?}");
        assert!(logged(Log::default(), scrub).begun > 0, "{template:?}");
    }
}

fn the_save_code_claims_no_registers_of_another_architecture() {
    let claimed = [
        RegisterSet::Xmm,
        RegisterSet::Neon,
        RegisterSet::Lsx,
        RegisterSet::RvvFew,
        RegisterSet::Altivec,
    ]
    .map(SavingFpu::supports);
    assert_eq!(claimed.into_iter().filter(|&claimed| claimed).count(), 1);
}

fn the_kernel_guard_in_a_user_program_means_scalar_code_and_no_fault() {
    let registry = Registry::new();
    let report = registry.arch_init::<KernelFpu>(Cpu::detect());
    assert_eq!(report.features(), Features::empty());
    assert!(report.to_string().contains("in a user program; use shim::HostFpu"), "{report}");
    assert!(registry.templates().all(is_generic));
    verify(registry.active(), 4096, 3).unwrap();
}

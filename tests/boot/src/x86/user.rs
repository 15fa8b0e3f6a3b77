//! A ring 3 task that tries one instruction of each unit.

use core::arch::{asm, naked_asm};

use raid_xor::Features;

const INVALID_OPCODE: usize = 6;
const DEVICE_NOT_AVAILABLE: usize = 7;
/// What `hlt` raises in ring 3, and so the sign that the instruction before it ran.
const GENERAL_PROTECTION: usize = 13;

const USER_CODE: usize = 0x20 | 3;
const USER_DATA: usize = 0x28 | 3;
const TASK_STATE_SELECTOR: u16 = 0x30;

static mut SEGMENTS: [u64; 8] = [0; 8];
static mut TASK_STATE: [u8; 104] = [0; 104];

type Task = extern "sysv64" fn();

unsafe extern "sysv64" {
    fn run_in_ring_3(task: Task, code: usize, data: usize, task_state: *mut [u8; 104]) -> usize;
}

macro_rules! task {
    ($instruction:literal) => {{
        #[unsafe(naked)]
        extern "sysv64" fn task() {
            naked_asm!($instruction, "hlt")
        }
        task as Task
    }};
}

/// The units whose instructions do not trap there. `MMX` stands for the x87's registers.
pub fn reach() -> Features {
    load_segments();
    let tasks = [
        (Features::MMX, task!("fnop")),
        (Features::SSE, task!("movd eax, xmm0")),
        (Features::AVX, task!("vmovmskps eax, ymm0")),
        (Features::AVX512F, task!("kmovw eax, k1")),
    ];
    // SAFETY: the segments are loaded, and a task changes only eax.
    let run = |task| match unsafe { run_in_ring_3(task, USER_CODE, USER_DATA, &raw mut TASK_STATE) }
    {
        GENERAL_PROTECTION => true,
        INVALID_OPCODE | DEVICE_NOT_AVAILABLE => false,
        vector => panic!("exception {vector} in ring 3"),
    };
    tasks.into_iter().filter(|&(_, task)| run(task)).map(|(unit, _)| unit).collect()
}

/// The boot code's segments, then ring 3's, then the task state.
fn load_segments() {
    #[repr(C, packed)]
    struct Pointer(u16, usize);

    let base = &raw const TASK_STATE as u64;
    let task_state = 103 | ((base & 0xFF_FFFF) << 16) | (0x89 << 40) | ((base >> 24) << 56);
    let [kernel_data, kernel_code] = [0x00CF_9300_0000_FFFF, 0x00AF_9B00_0000_FFFF];
    let [user_data, user_code] = [kernel_data, kernel_code].map(|segment| segment | (3 << 45));
    // SAFETY: the segments in use keep their places, and only one CPU runs checks at a time.
    unsafe {
        SEGMENTS = [0, 0, kernel_data, kernel_code, user_code, user_data, task_state, 0];
        asm!("lgdt [{}]", in(reg) &Pointer(63, &raw const SEGMENTS as usize));
        asm!("ltr {:x}", in(reg) TASK_STATE_SELECTOR);
    }
}

//! A self-test that starts another. This is a program of its own, as it makes all self-tests busy.

mod common;

use std::sync::Mutex;

use raid_xor::{Registry, XorBlockTemplate, XorError};

#[test]
#[cfg_attr(not(target_arch = "x86_64"), ignore = "the wait is long under an emulator")]
fn registering_from_a_template_under_test_is_an_error_and_no_hang() {
    static INNER: XorBlockTemplate = XorBlockTemplate::new("inner", common::bytewise);
    static OUTCOME: Mutex<Result<(), XorError>> = Mutex::new(Ok(()));
    static OUTER: XorBlockTemplate = XorBlockTemplate::new("outer", |dest, srcs| {
        *OUTCOME.lock().unwrap() = Registry::new().register(&INNER);
        common::bytewise(dest, srcs);
    });

    assert_eq!(Registry::new().register(&OUTER), Ok(()));
    assert_eq!(*OUTCOME.lock().unwrap(), Err(XorError::SelfTestBusy));
    assert_eq!(Registry::new().register(&INNER), Ok(()));
}

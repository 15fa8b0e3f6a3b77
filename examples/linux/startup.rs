//! What both modules do as they load: obey `template=`, and log the crate's reports.

use core::fmt::Arguments;

use kernel::prelude::*;
use kernel::str::{BStr, CString};

extern "C" {
    /// The `template=` parameter, in template_parameter.h.
    static requested_template_name: *const u8;
}

/// The one of `usable` that `template=` names, or `None` if the parameter was not given.
///
/// Any other name is an error, after which the log lists the names that would do.
pub(crate) fn requested_template<T, I>(
    usable: impl Fn() -> I,
    name_of: impl Fn(&'static T) -> &'static str,
) -> Result<Option<&'static T>>
where
    I: Iterator<Item = &'static T>,
{
    // SAFETY: the kernel keeps a C string there, which is read-only once the module is loaded.
    let name = unsafe { CStr::from_char_ptr(requested_template_name.cast()) };
    let name = name.to_str().unwrap_or("?");
    if name.is_empty() {
        return Ok(None);
    }
    let Some(template) = usable().find(|template| name_of(template) == name) else {
        pr_err!("template={} is not one that this machine can run:\n", name);
        usable().for_each(|template| pr_err!("   {}\n", name_of(template)));
        return Err(EINVAL);
    };
    Ok(Some(template))
}

/// Logs each line of a report without its `prefix`, as `pr_info!` adds the module's name.
pub(crate) fn log(prefix: &[u8], report: Arguments<'_>) -> Result {
    for line in CString::try_from_fmt(report)?.to_str()?.as_bytes().split(|&byte| byte == b'\n') {
        pr_info!("{}\n", BStr::from_bytes(line.strip_prefix(prefix).unwrap_or(line)));
    }
    Ok(())
}

use super::{capture, clang};
use crate::domain::Build;

pub const OBJECT_FLAGS: [&str; 4] = ["-parse-as-library", "-module-name", "m", "-c"];

pub fn version(banner: &str) -> Option<String> {
    capture!(r"Swift version (\d+\.\d+(?:\.\d+)?)", banner).map(String::from)
}

pub fn crash_title(output: &str) -> Option<String> {
    let pass = capture!(r#"While running pass #\d+ \w+ "(\w+)""#, output)
        .map(|pass| format!("in pass {pass}"));
    pass.or_else(|| clang::crash_title(output))
}

/// `swift` lies beside `swiftc`.
pub fn demangler(build: &Build) -> Build {
    let driver = build
        .driver()
        .strip_suffix(build.name())
        .unwrap_or_default()
        .to_owned()
        + &build.name().replacen("swiftc", "swift", 1);
    Build::from_words(vec![driver]).with(&["demangle", "--simplified", "--compact"])
}

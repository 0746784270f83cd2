//! Lists the options of gcc and clang whose effect is known.

use std::sync::LazyLock;

use regex::Regex;

/// The options that decide what LTO and the linker make of the code.
pub static FOR_LINKING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x) ^(
        -flto(=thin|=full)? | -fuse-ld=(bfd|gold|lld|mold)(-\d+)?
        | -Wl,--(relax|no-relax|relax-gp|icf=[a-z]+) )$";
    Regex::new(pattern).expect("a fixed pattern")
});

/// How the options start that only the preprocessor needs.
pub const FOR_PREPROCESSOR: [&str; 25] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "-iprefix",
    "-iwithprefix",
    "-iwithsysroot",
    "-imultilib",
    "-imultiarch",
    "-cxx-isystem",
    "-stdlib++-isystem",
    "--sysroot",
    "-nostdinc",
    "-nostdlibinc",
    "-nobuiltininc",
    "-pthread",
    "-stdlib=",
    "-fmacro-prefix-map=",
    "-ffile-prefix-map=",
    "-finput-charset=",
];

/// How the idle options start. They change only messages, debug information, other outputs or the
/// link.
pub const IDLE: [&str; 31] = [
    "-o",
    "-M",
    "-g",
    "-W",
    "-L",
    "-l",
    "-T",
    "-Xlinker",
    "-pedantic",
    "-save-temps",
    "-serialize-diagnostics",
    "-dumpbase",
    "-dumpdir",
    "-Qunused-arguments",
    "-shared",
    "-static",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
    "-fdiagnostics",
    "-fno-diagnostics",
    "-fcolor",
    "-fmessage",
    "-fmax-errors=",
    "-ferror-limit=",
    "-fdebug",
    "-frandom-seed",
    "-fuse-ld=",
    "-fpch-",
    "-fno-pch-",
    "-fdeps-",
];

/// The options that are idle only as whole words.
pub const IDLE_WORDS: [&str; 13] = [
    "-c",
    "-S",
    "-w",
    "-v",
    "-s",
    "-e",
    "-u",
    "-z",
    "-pipe",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "--",
];

/// These options start like idle ones, and are not idle.
pub const NOT_IDLE: [&str; 3] = ["-Wa,", "-gcc-toolchain", "-Ofast"];

/// How the options go on after `-f` that write files, read a profile, leave no machine code, or are
/// refused without `-flto`.
pub const BARRED_FEATURES: [&str; 20] = [
    "dump",
    "save",
    "profile",
    "auto-profile",
    "branch-probabilities",
    "coverage",
    "test-coverage",
    "stack-usage",
    "callgraph",
    "time-",
    "opt-info",
    "lto",
    "syntax-only",
    "module",
    "compare-debug",
    "preprocessed",
    "whole-program-vtables",
    "virtual-function-elimination",
    "split-lto-unit",
    "unified-lto",
];

/// How the options go on after `-f` whose value is no file and no command.
pub const FEATURES_WITH_SAFE_VALUES: [&str; 28] = [
    "visibility=",
    "cf-protection=",
    "sanitize=",
    "no-sanitize=",
    "sanitize-trap=",
    "fp-contract=",
    "fp-model=",
    "excess-precision=",
    "exec-charset=",
    "tls-model=",
    "pack-struct=",
    "align-",
    "template-depth",
    "constexpr-",
    "bracket-depth=",
    "trivial-auto-var-init=",
    "zero-call-used-regs=",
    "zero-init-padding-bits=",
    "strict-flex-arrays=",
    "inline-limit=",
    "patchable-function-entry=",
    "abi-version=",
    "clang-abi-compat=",
    "gnuc-version=",
    "stack-reuse=",
    "stack-check=",
    "vect-cost-model=",
    "reorder-blocks-algorithm=",
];

/// The specs files that come with a toolchain. Any other could run commands.
pub const TOOLCHAIN_SPECS: [&str; 6] = [
    "nano.specs",
    "nosys.specs",
    "rdimon.specs",
    "picolibc.specs",
    "picolibcpp.specs",
    "semihost.specs",
];

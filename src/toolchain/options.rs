//! Reads a gcc or clang command line as options, each in its short spelling and with its value.

use std::fmt;

/// An option, or a word that is no option, such as a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Flag {
    /// The option, with its value if that is joined to it, as in `-DNDEBUG`.
    pub word: String,
    /// A value that is a word of its own, as in `-x c`.
    pub value: Option<String>,
}

impl Flag {
    pub fn new(word: impl Into<String>, value: Option<String>) -> Self {
        Self {
            word: word.into(),
            value,
        }
    }

    /// Its one or two words on a command line.
    pub fn words(&self) -> impl Iterator<Item = String> {
        [self.word.clone()].into_iter().chain(self.value.clone())
    }

    pub fn starts_with_any(&self, starts: &[&str]) -> bool {
        starts.iter().any(|start| self.word.starts_with(start))
    }

    /// The value of `option`, if this is that option, whether the value is joined or apart.
    pub fn value_of(&self, option: &str) -> Option<&str> {
        let joined = self.word.strip_prefix(option)?;
        match &self.value {
            Some(value) => joined.is_empty().then_some(value),
            None => Some(joined.strip_prefix('=').unwrap_or(joined)),
        }
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "{} {value}", self.word),
            None => f.write_str(&self.word),
        }
    }
}

pub fn parse(words: &[String]) -> Vec<Flag> {
    let mut words = words.iter().cloned().peekable();
    let mut flags = Vec::new();

    while let Some(word) = words.next() {
        let (name, joined_value) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (word.as_str(), None),
        };

        let flag = if let Some(short) = look_up(&LONG_WITH_VALUE, name) {
            let value = joined_value.or_else(|| words.next());
            with_value(short, value)
        } else if takes_next_word(&word) {
            // For PowerPC's gcc, `-meabi` has no value.
            let always_has_value = word != "-meabi";
            let value = words.next_if(|next| always_has_value || !next.starts_with('-'));
            with_value(&word, value)
        } else {
            Flag::new(short_spelling(word), None)
        };
        flags.push(flag);
    }
    flags
}

/// Whether a word asks for link-time optimisation.
pub fn is_lto(word: &str) -> bool {
    word == "-flto" || word.starts_with("-flto=")
}

/// Whether `word` is an option whose value is the next word.
pub fn takes_next_word(word: &str) -> bool {
    word.starts_with('-') && WITH_SEPARATE_VALUE.split(' ').any(|option| option == word)
}

/// Joins a value to its option where the drivers allow that, so that one flag has one spelling.
fn with_value(option: &str, value: Option<String>) -> Flag {
    let Some(value) = value else {
        return Flag::new(option, None);
    };

    match option {
        "-D" | "-U" | "-I" | "-G" | "-m" | "-std=" | "-stdlib=" if !value.is_empty() => {
            Flag::new(format!("{option}{value}"), None)
        }
        "-target" | "--param" | "-specs" => {
            let name = option.trim_start_matches('-');
            Flag::new(format!("--{name}={value}"), None)
        }
        _ => Flag::new(option, Some(value)),
    }
}

fn short_spelling(word: String) -> String {
    if let Some(short) = look_up(&LONG_WITHOUT_VALUE, &word) {
        return short.to_owned();
    }
    for (long, short) in LONG_PREFIXES {
        if let Some(rest) = word.strip_prefix(long) {
            return format!("{short}{rest}");
        }
    }
    word
}

/// The short spelling that a table gives for a long one.
fn look_up(table: &[(&str, &'static str)], long: &str) -> Option<&'static str> {
    let (_, short) = table.iter().find(|(listed, _)| *listed == long)?;
    Some(short)
}

/// The options of either driver whose value may be the next word. They come from
/// `gcc --help=separate` and `clang --help-hidden`.
const WITH_SEPARATE_VALUE: &str = "\
    -A -B -D -F -G -I -J -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xarch_device -Xarch_host \
    -Xassembler -Xclang -Xclangas -Xcuda-fatbinary -Xcuda-ptxas -Xlinker -Xllvm -Xopenmp-target \
    -Xpreprocessor -arch -aux-info -b -ccc-gcc-name -ccc-install-dir -cxx-isystem \
    -darwin-target-variant -darwin-target-variant-triple -dependency-dot -dependency-file \
    -dsym-dir -dumpbase -dumpbase-ext -dumpdir -e -fdebug-compilation-dir -filelist \
    -fintrinsic-modules-path -fmodule-implementation-of -fmodules-user-build-path -fnew-alignment \
    -framework -ftrapv-handler -fxray-instruction-threshold -gcc-toolchain -gen-cdb-fragment-path \
    -iapinotes-modules -idirafter -iframework -iframeworkwithsysroot -imacros -imultiarch \
    -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem -isystem-after \
    -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -l -meabi -mllvm -mmlir \
    -module-dependency-dir -mthread-model -o -resource-dir -rpath -serialize-diagnostics -specs \
    -stdlib++-isystem -target -u -vfsoverlay -working-directory -wrapper -x -z --analyzer-output \
    --config --dump --param --sysroot";

/// Long spellings whose value follows `=` or is the next word, each with its short spelling.
const LONG_WITH_VALUE: [(&str, &str); 25] = [
    ("--assert", "-A"),
    ("--define-macro", "-D"),
    ("--dumpbase", "-dumpbase"),
    ("--dumpbase-ext", "-dumpbase-ext"),
    ("--dumpdir", "-dumpdir"),
    ("--for-assembler", "-Xassembler"),
    ("--for-linker", "-Xlinker"),
    ("--imacros", "-imacros"),
    ("--include", "-include"),
    ("--include-directory", "-I"),
    ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"),
    ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"),
    ("--language", "-x"),
    ("--library-directory", "-L"),
    ("--machine", "-m"),
    ("--output", "-o"),
    ("--prefix", "-B"),
    ("--serialize-diagnostics", "-serialize-diagnostics"),
    ("--specs", "-specs"),
    ("--std", "-std="),
    ("--stdlib", "-stdlib="),
    ("--undefine-macro", "-U"),
];

/// Long spellings that take no value, each with its short spelling.
const LONG_WITHOUT_VALUE: [(&str, &str); 22] = [
    ("--all-warnings", "-Wall"),
    ("--ansi", "-ansi"),
    ("--compile", "-c"),
    ("--debug", "-g"),
    ("--dependencies", "-M"),
    ("--extra-warnings", "-Wextra"),
    ("--include-barrier", "-I-"),
    ("--no-standard-includes", "-nostdinc"),
    ("--no-warnings", "-w"),
    ("--optimize", "-O"),
    ("--pedantic", "-pedantic"),
    ("--pedantic-errors", "-pedantic-errors"),
    ("--pipe", "-pipe"),
    ("--profile", "-p"),
    ("--save-temps", "-save-temps"),
    ("--signed-char", "-fsigned-char"),
    ("--trigraphs", "-trigraphs"),
    ("--unsigned-char", "-funsigned-char"),
    ("--user-dependencies", "-MM"),
    ("--verbose", "-v"),
    ("--write-dependencies", "-MD"),
    ("--write-user-dependencies", "-MMD"),
];

/// Long spellings that the rest of the option is joined to, as in `--warn-all` for `-Wall`.
const LONG_PREFIXES: [(&str, &str); 4] = [
    ("--machine-", "-m"),
    ("--warn-", "-W"),
    ("--optimize=", "-O"),
    ("--debug=", "-g"),
];

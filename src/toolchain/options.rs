//! Reads a gcc or clang command line as options, each in its short spelling and with its value.

/// The options of either driver whose value may be the next word, from `gcc --help=separate` and `clang --help-hidden`.
const SEPARATE: &str = "-A -B -D -F -G -I -J -L -MF -MJ -MQ -MT -T -U -Xanalyzer -Xarch_device -Xarch_host -Xassembler \
    -Xclang -Xclangas -Xcuda-fatbinary -Xcuda-ptxas -Xlinker -Xopenmp-target -Xpreprocessor -arch -aux-info -b \
    -ccc-gcc-name -ccc-install-dir -cxx-isystem -darwin-target-variant -darwin-target-variant-triple -dependency-dot \
    -dependency-file -dsym-dir -dumpbase -dumpbase-ext -dumpdir -e -fdebug-compilation-dir -filelist \
    -fintrinsic-modules-path -fmodule-implementation-of -fmodules-user-build-path -fnew-alignment -framework \
    -ftrapv-handler -fxray-instruction-threshold -gcc-toolchain -gen-cdb-fragment-path -iapinotes-modules -idirafter -iframework \
    -iframeworkwithsysroot -imacros -imultiarch -imultilib -include -include-pch -iprefix -iquote -isysroot -isystem \
    -isystem-after -ivfsoverlay -iwithprefix -iwithprefixbefore -iwithsysroot -l -meabi -mllvm -mmlir \
    -module-dependency-dir -mthread-model -o -resource-dir -rpath -serialize-diagnostics -specs -stdlib++-isystem \
    -target -u -vfsoverlay -working-directory -wrapper -x -z --analyzer-output --config --dump --param --sysroot";

/// Long spellings whose value follows `=` or is the next word, and what the short spelling starts with.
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

const LONG: [(&str, &str); 22] = [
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

/// Long spellings that the rest of the option is joined to.
const LONG_STARTS: [(&str, &str); 4] = [
    ("--machine-", "-m"),
    ("--warn-", "-W"),
    ("--optimize=", "-O"),
    ("--debug=", "-g"),
];

/// An option, or a word that is none, such as a file.
#[derive(Debug, Clone, PartialEq)]
pub struct Flag {
    /// A value that is joined to its option is part of this.
    pub word: String,
    /// A value that is a word of its own.
    pub value: Option<String>,
}

impl Flag {
    pub fn new(word: impl Into<String>, value: Option<String>) -> Self {
        Self {
            word: word.into(),
            value,
        }
    }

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

impl std::fmt::Display for Flag {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.words().collect::<Vec<_>>().join(" "))
    }
}

pub fn parse(words: &[String]) -> Vec<Flag> {
    let mut words = words.iter().cloned().peekable();
    let mut flags = Vec::new();
    while let Some(word) = words.next() {
        let (name, joined) = match word.split_once('=') {
            Some((name, value)) => (name, Some(value.to_owned())),
            None => (word.as_str(), None),
        };

        let flag = if let Some((_, short)) = LONG_WITH_VALUE.iter().find(|(long, _)| *long == name)
        {
            with_value(short, joined.or_else(|| words.next()))
        } else if takes_next_word(&word) {
            // For PowerPC's gcc, `-meabi` has no value.
            with_value(
                &word,
                words.next_if(|next| word != "-meabi" || !next.starts_with('-')),
            )
        } else {
            Flag::new(short_spelling(word), None)
        };
        flags.push(flag);
    }
    flags
}

pub fn takes_next_word(word: &str) -> bool {
    word.starts_with('-') && SEPARATE.split(' ').any(|option| option == word)
}

/// Joins a value to its option where the drivers allow that, so that one flag has one spelling.
fn with_value(option: &str, value: Option<String>) -> Flag {
    match (option, value) {
        ("-D" | "-U" | "-I" | "-G" | "-m" | "-std=" | "-stdlib=", Some(value))
            if !value.is_empty() =>
        {
            Flag::new(format!("{option}{value}"), None)
        }
        ("-target" | "--param" | "-specs", Some(value)) => Flag::new(
            format!("--{}={value}", option.trim_start_matches('-')),
            None,
        ),
        (_, value) => Flag::new(option, value),
    }
}

fn short_spelling(word: String) -> String {
    let whole = LONG
        .iter()
        .find(|(long, _)| *long == word)
        .map(|(_, short)| (*short).to_owned());
    let by_start = || {
        LONG_STARTS
            .iter()
            .find_map(|(long, short)| Some(format!("{short}{}", word.strip_prefix(long)?)))
    };
    whole.or_else(by_start).unwrap_or(word)
}
